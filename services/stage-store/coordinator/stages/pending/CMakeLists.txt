file(GLOB sources CONFIGURE_DEPENDS *.c)

sendium_library(pending SOURCES ${sources} PUBLIC common)
