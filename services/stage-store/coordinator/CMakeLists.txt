file(GLOB sources CONFIGURE_DEPENDS *.c)

sendium_library(coordinator SOURCES ${sources}
                PUBLIC backends config observe protocol
                PRIVATE history)
