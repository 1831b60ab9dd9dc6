sendium_library(coordinator
    SOURCES admission.c backlog.c claims.c completion.c coordinator.c dispatch.c doubts.c finished.c
            handoff.c holdings.c idempotency.c inbound.c inspection.c joining.c key_count.c links.c
            lookup.c multipart.c notes.c outbox.c outbox_claims.c receipts.c records.c recovery.c
            routing.c sealed.c selection.c sessions.c sources.c statuses.c storage.c sweeps.c
            tally.c unmatched.c walk.c
    PUBLIC backends config observe protocol
    PRIVATE history)
