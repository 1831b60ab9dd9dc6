pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl)

sendium_library(smpp-socket
    SOURCES connection.c dial.c listener.c proxy.c tls.c
    PUBLIC smpp PkgConfig::libuv
    PRIVATE net PkgConfig::openssl)
