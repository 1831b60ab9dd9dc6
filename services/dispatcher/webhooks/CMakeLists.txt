add_subdirectory(formats)

sendium_library(webhooks
    SOURCES endpoint_queue.c providers.c request.c webhooks.c
    PUBLIC accounts config formats http-client message protocol rpc
    PRIVATE callback observe)
