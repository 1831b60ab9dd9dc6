add_library(test-slow-resolver MODULE slow_resolver.c)
set_target_properties(test-slow-resolver PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_compile_options(test-slow-resolver PRIVATE -fno-sanitize=all)
target_link_options(test-slow-resolver PRIVATE -fno-sanitize=all)
target_link_libraries(test-slow-resolver PRIVATE ${CMAKE_DL_LIBS})
