# What an operator asks of a running gateway. Each module builds requests for the stage-store and
# reads its responses. The caller makes the calls, so it may be a command that blocks or a handler
# on a loop, and nothing here prints, waits or reads a clock.
sendium_library(operator
    SOURCES csv.c diagnosis.c drain.c export.c message.c names.c queue_depths.c queue_walk.c status.c
    PUBLIC config history json protocol)
