# How an operator writes files and values, whatever they configure.
pkg_check_modules(syntax_needs REQUIRED IMPORTED_TARGET libpcre2-8 yaml-0.1)

sendium_library(syntax
    SOURCES cidr.c key.c problems.c properties.c restriction.c text_file.c values.c yaml_tree.c
    PUBLIC base
    PRIVATE PkgConfig::syntax_needs)
