pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)

# Only the one header is on this target's include path, so its users cannot see any transport.
set(root ${PROJECT_BINARY_DIR}/include/transport)
file(MAKE_DIRECTORY ${root}/transports)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/transport.h ${root}/transports/transport.h SYMBOLIC)
add_library(transport INTERFACE)
target_include_directories(transport INTERFACE ${root})
target_link_libraries(transport INTERFACE config protocol sms PkgConfig::libuv)

add_subdirectory(smpp)
