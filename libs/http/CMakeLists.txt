pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls) # which libmicrohttpd brings

# `http` is what both sides share. Each side is a target of its own, so that a program links only
# the library that it uses.
sendium_library(http SOURCES form.c media_type.c PUBLIC base)

sendium_library(http-server SOURCES exchange.c head.c listener.c route.c server.c
                PUBLIC http PkgConfig::uv PRIVATE net PkgConfig::gnutls PkgConfig::microhttpd)

pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)
sendium_library(http-client SOURCES client.c PUBLIC http config PkgConfig::uv PRIVATE PkgConfig::curl)
