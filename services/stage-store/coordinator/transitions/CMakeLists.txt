file(GLOB sources CONFIGURE_DEPENDS *.c support/*.c)

sendium_library(transitions SOURCES ${sources} PUBLIC queries)
