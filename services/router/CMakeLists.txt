sendium_library(router SOURCES batch.c provider_news.c router.c selector.c tally.c
                PUBLIC protocol routing rpc service)

add_executable(sendium-router main.c)
target_link_libraries(sendium-router PRIVATE router)
