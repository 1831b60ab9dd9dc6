sendium_library(simulator SOURCES mailbox.c options.c smsc.c PUBLIC command smpp-socket)

add_executable(sendium-simulator main.c)
target_link_libraries(sendium-simulator PRIVATE simulator)
