pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)

sendium_library(json SOURCES append.c text.c PUBLIC base PkgConfig::jansson)
