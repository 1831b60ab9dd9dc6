file(GLOB sources CONFIGURE_DEPENDS *.c)

sendium_library(routed_work SOURCES ${sources} PUBLIC common)
