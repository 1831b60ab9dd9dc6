file(GLOB sources CONFIGURE_DEPENDS *.c)

sendium_library(queries SOURCES ${sources} PUBLIC stages PRIVATE history)
