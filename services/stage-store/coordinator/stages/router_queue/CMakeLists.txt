file(GLOB sources CONFIGURE_DEPENDS *.c)

sendium_library(router_queue SOURCES ${sources} PUBLIC common)
