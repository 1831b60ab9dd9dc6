find_package(Threads REQUIRED)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
find_library(SENDIUM_NNG nng REQUIRED)

sendium_library(rpc
    SOURCES batch.c channel.c client.c frame.c mailbox.c peer_clock.c server.c session.c transport.c
    PUBLIC config protocol PkgConfig::uv
    PRIVATE net ${SENDIUM_NNG} Threads::Threads)
