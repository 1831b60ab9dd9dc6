add_subdirectory(transports)
add_subdirectory(provider)
add_subdirectory(webhooks)

sendium_library(dispatcher SOURCES roster.c PUBLIC provider service PRIVATE smpp-transport)

add_executable(sendium-dispatcher main.c)
target_link_libraries(sendium-dispatcher PRIVATE dispatcher webhooks)
