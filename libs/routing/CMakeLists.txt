pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)

sendium_library(routing
                SOURCES attribute.c condition.c decide.c instances.c load.c pattern.c pool.c
                        reject.c review.c rewrite.c rule.c target.c typo.c
                PUBLIC base config message
                PRIVATE sms PkgConfig::pcre2 m)
