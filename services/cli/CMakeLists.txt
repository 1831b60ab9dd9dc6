add_subdirectory(kannel)

# A folder for each group of commands. A group calls the files beside this one, and no other group.
sendium_library(cli
    SOURCES configuration.c store.c
            gateway/drain.c gateway/outbox.c gateway/provider.c gateway/status.c
            messages/export.c messages/message.c messages/route.c messages/sample.c messages/send.c
            programs/delegated.c programs/run.c programs/sibling.c programs/supervisor.c
            queues/change.c queues/job.c queues/list.c queues/queue.c
            setup/check.c setup/hash_password.c setup/import_kannel.c setup/init.c
    PUBLIC base command
    PRIVATE accounts kannel operator routing rpc sms)

add_executable(sendium main.c)
target_link_libraries(sendium PRIVATE cli)
