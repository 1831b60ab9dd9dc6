#include "coordinator/state.h"

#include <stdarg.h>
#include <stdio.h>

void tally_init(struct tally *tally, enum stage stage, const char *name_format, ...)
{
    *tally = (struct tally){.stage = stage};
    va_list arguments;
    va_start(arguments, name_format);
    if (vasprintf(&tally->name, name_format, arguments) < 0)
        memory_exhausted();
    va_end(arguments);
}

void tally_free(struct tally *tally)
{
    free(tally->name);
}

void tally_add(struct coordinator *coordinator, struct tally *tally, int64_t amount)
{
    if (amount == 0)
        return;
    if (!tally->changed) {
        tally->changed = true;
        tally->stored = tally->value;
        LL_PREPEND2(coordinator->step.changed_tallies, tally, next_changed);
    }
    tally->value = MAX(tally->value + amount, 0);
}

void tally_clear(struct coordinator *coordinator, struct tally *tally)
{
    tally_add(coordinator, tally, -tally->value);
}

void tallies_write(struct coordinator *coordinator)
{
    struct tally *tally;
    LL_FOREACH2(coordinator->step.changed_tallies, tally, next_changed) {
        tally->changed = false;
        if (tally->value == tally->stored)
            continue;
        ledger_write(coordinator, tally->stage,
                     &(struct ledger_entry){.name = bytes_of(tally->name), .number = tally->value});
    }
    coordinator->step.changed_tallies = NULL;
}

void ledger_write(struct coordinator *coordinator, enum stage stage,
                  const struct ledger_entry *entry)
{
    struct backend *backend = coordinator->storage.backends[stage];
    if (entry->number == 0 && entry->data.size == 0)
        backend->type->ledger->erase(backend, entry->name);
    else
        backend->type->ledger->write(backend, entry);
}
