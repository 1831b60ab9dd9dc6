pkg_check_modules(libuv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(openssl REQUIRED IMPORTED_TARGET openssl)

sendium_library(smpp
    SOURCES connection.c describe.c dial.c link.c listener.c pdu.c protocol.c provider_id.c
            proxy.c receipt.c timestamp.c tls.c tlv.c window.c
    PUBLIC base PkgConfig::libuv
    PRIVATE net PkgConfig::openssl)
