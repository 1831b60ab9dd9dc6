pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)
# Criterion talks to its workers through nanomsg, whose symbols NNG exports too. On NNG's it hangs
# now and then, so nanomsg must be loaded first.
set(nanomsg_first -Wl,--push-state,--no-as-needed -lnanomsg -Wl,--pop-state)

# sendium_test(NAME LIBRARY...): one Criterion program from every C file in the current folder.
function(sendium_test name)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
        list(APPEND sources ${PROJECT_SOURCE_DIR}/tests/support/criterion_arena.c)
    endif()
    add_executable(test-${name} ${sources})
    set_target_properties(test-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                          ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(test-${name} PRIVATE ${nanomsg_first} ${ARGN} PkgConfig::criterion)
    # Criterion's macros expand to code that these warnings dislike.
    target_compile_options(test-${name} PRIVATE -Wno-conversion -Wno-shadow -Wno-format-nonliteral
                           -Wno-missing-prototypes -Wno-write-strings -Wno-discarded-qualifiers
                           -Wno-unknown-warning-option)
    add_test(NAME ${name} COMMAND test-${name} --timeout 120)
    # A worker's leaks and races show in its exit status, when Criterion has passed the test.
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "SUMMARY: [A-Za-z]+Sanitizer")
endfunction()

# The script reads the options that GCC records in the debugging information.
if(CMAKE_BUILD_TYPE STREQUAL RelWithDebInfo AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_test(NAME hardening
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hardening.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

sendium_add_folders(unit)
sendium_add_folders(.)
