file(GLOB sources CONFIGURE_DEPENDS *.c)

sendium_library(server SOURCES ${sources} PUBLIC coordinator guard rpc service)
