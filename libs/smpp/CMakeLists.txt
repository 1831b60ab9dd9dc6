# The protocol does no I/O. What carries it over TCP and TLS is a target of its own, in socket/.
sendium_library(smpp
    SOURCES describe.c link.c pdu.c protocol.c provider_id.c receipt.c timestamp.c tlv.c window.c
    PUBLIC base)

add_subdirectory(socket)
