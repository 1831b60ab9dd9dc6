add_subdirectory(kannel)

sendium_library(cli
    SOURCES check.c configuration.c csv.c delegated.c diagnosis.c drain.c export.c hash_password.c
            import_kannel.c
            init.c message.c outbox.c provider.c queue.c queue_change.c queue_list.c route.c run.c
            sample.c send.c sibling.c status.c store.c supervisor.c
    PUBLIC base command
    PRIVATE accounts config history json kannel message protocol routing rpc sms)

add_executable(sendium main.c)
target_link_libraries(sendium PRIVATE cli)
