sendium_library(kannel
    SOURCES addresses.c conf.c draft.c filters.c gateway.c import.c includes.c logins.c misplaced.c
            pools.c prefixes.c providers.c routes.c setting.c
    PUBLIC base config
    PRIVATE accounts routing)
