pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.87)

sendium_library(callback SOURCES guard.c literal.c policy.c
                PUBLIC config message PRIVATE PkgConfig::curl)
