sendium_library(command
    SOURCES command.c confirm.c interruption.c progress.c report.c table.c
    PUBLIC base json
    PRIVATE config)
