sendium_library(base
    SOURCES arena.c bucket.c buffer.c bytes.c clock.c error.c failure_point.c file.c log.c
            memory.c notify.c random.c reader.c utf8.c
    PUBLIC xxhash)
