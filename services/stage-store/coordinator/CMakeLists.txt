sendium_library(coordinator
    SOURCES admission.c backlog.c claims.c completion.c coordinator.c dispatch.c doubts.c
            finished.c handoff.c idempotency.c inbound.c inspection.c joining.c key_count.c links.c
            lookup.c multipart.c notes.c outbox.c receipts.c records.c recovery.c routing.c sealed.c
            selection.c sessions.c sources.c statuses.c storage.c sweeps.c tally.c walk.c
            holdings.c unmatched.c
    PUBLIC backends config observe protocol
    PRIVATE history)
