sendium_library(smpp-transport
    SOURCES binds.c deliveries.c dialect.c isolation.c policy.c smpp_transport.c submits.c
    PUBLIC routing smpp-socket transport)
