pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)

sendium_library(net SOURCES acceptor.c PUBLIC base PkgConfig::libuv)
