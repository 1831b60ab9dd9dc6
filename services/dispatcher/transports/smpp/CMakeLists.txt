sendium_library(smpp-transport
    SOURCES binds.c deliver_sm.c dialect.c isolation.c policy.c smpp_transport.c submits.c
    PUBLIC routing smpp-socket transport)
