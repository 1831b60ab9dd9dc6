# The Debian package: `cpack` in the build directory.

# These expect the package's user and paths, so `cmake --install` leaves them out.
set(packaged COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES sendium.service DESTINATION lib/systemd/system ${packaged})
install(PROGRAMS sendiumctl.sh RENAME sendiumctl DESTINATION bin ${packaged})
install(FILES ../completion/_sendium DESTINATION share/zsh/vendor-completions ${packaged})
file(CREATE_LINK sendium ${CMAKE_CURRENT_BINARY_DIR}/sendiumctl SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sendiumctl DESTINATION share/bash-completion/completions
        ${packaged})

foreach(script IN ITEMS postinst prerm postrm)
    configure_file(${script}.sh ${script} COPYONLY)
    list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/${script})
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified debian docs)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_PACKAGE_CONTACT
    "Sendiumc maintainers <maintainers@users.noreply.sendiumc.example>"
    CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "SMS gateway that keeps what it acknowledges")
set(CPACK_PACKAGE_DESCRIPTION
"Applications send by HTTP or SMPP. The gateway syncs each message to disk or
commits it to PostgreSQL, routes it to SMPP providers, and brings receipts and
replies back. It reads Sendium's configuration and serves Kannel's clients.")
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "postgresql, sqlite3")
include(CPack)
