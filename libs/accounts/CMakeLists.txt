# Logins: who may send, from where and how much.
pkg_check_modules(accounts_needs REQUIRED IMPORTED_TARGET libcrypto libxcrypt)

sendium_library(accounts
    SOURCES callback_secret.c credentials.c credentials_file.c password.c
    PUBLIC syntax
    PRIVATE PkgConfig::accounts_needs)
