file(GLOB sources CONFIGURE_DEPENDS *.c)

sendium_library(common SOURCES ${sources} PUBLIC backends config observe protocol)
