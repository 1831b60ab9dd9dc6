add_subdirectory(webhooks)

sendium_library(dispatcher
    SOURCES backlog.c begun.c binds.c breaker.c delivery.c dialect.c inbound.c isolation.c jam.c
            outcome.c pacer.c parties.c policy.c provider.c receipts.c retry.c roster.c sender.c
            statistics.c submits.c triage.c work.c
    PUBLIC base config message observe protocol routing rpc service smpp sms)

add_executable(sendium-dispatcher main.c)
target_link_libraries(sendium-dispatcher PRIVATE dispatcher webhooks)
