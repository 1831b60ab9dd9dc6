pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto)

sendium_library(webhooks
    SOURCES line.c providers.c request.c signature.c url.c webhooks.c
    PUBLIC accounts config http-client message protocol rpc
    PRIVATE callback json observe sms smpp PkgConfig::libcrypto)
