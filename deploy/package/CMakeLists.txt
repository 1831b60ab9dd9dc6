include(GNUInstallDirs)

set(companions sendium-ingress sendium-stage-store sendium-router sendium-dispatcher sendium-store
               sendium-simulator)

# All in one directory, because `sendium` finds the others beside itself.
install(TARGETS sendium ${companions})

install(FILES completion/bash.sh RENAME sendium
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in site-functions only below /usr/local, so the package takes another copy.
install(FILES completion/_sendium DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
        COMPONENT local)

add_subdirectory(manual)

# The pages and what they lead to, laid out as in the source so that their links and paths hold.
# The Debian package has them, and so does `cmake --install --component docs`.
set(source ${PROJECT_SOURCE_DIR})
set(docs COMPONENT docs EXCLUDE_FROM_ALL)
install(FILES ${source}/README.md ${source}/CHANGELOG.md ${source}/CONTRIBUTING.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR} ${docs})
install(DIRECTORY ${source}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR} ${docs})
install(DIRECTORY ${source}/proto DESTINATION ${CMAKE_INSTALL_DOCDIR} ${docs}
        FILES_MATCHING PATTERN *.proto)
install(DIRECTORY ${source}/deploy/prometheus ${source}/deploy/grafana
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy ${docs})

# The tests' build has failure points, so it is never packaged.
if(NOT SENDIUM_TESTS)
    add_subdirectory(debian)
endif()
