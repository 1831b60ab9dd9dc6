pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto)

sendium_library(formats
    SOURCES draft.c formats.c inbound.c inbound_form.c inbound_json.c receipt_json.c receipt_url.c
            signature.c url.c
    PUBLIC accounts config message protocol
    PRIVATE json sms smpp PkgConfig::libcrypto)
