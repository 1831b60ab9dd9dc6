sendium_library(service SOURCES admin.c file_watch.c process.c service.c watched_file.c
                PUBLIC config http-server observe PRIVATE command routing)
