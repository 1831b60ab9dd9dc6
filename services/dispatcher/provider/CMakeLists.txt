add_subdirectory(health)

sendium_library(provider
    SOURCES stored_work.c acknowledgement.c inbound.c outcome.c pacer.c placement.c provider.c receipts.c
            retry.c schedule.c statistics.c submitter.c work.c
    PUBLIC health observe routing rpc transport)
