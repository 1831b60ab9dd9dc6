file(GLOB sources CONFIGURE_DEPENDS *.c outbox/*.c)

sendium_library(receipts SOURCES ${sources} PUBLIC common)
