#include "common/tally.h"

#include "common/step.h"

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

void tally_add(struct step *step, struct tally *tally, int64_t amount)
{
    if (amount == 0)
        return;
    if (!tally->changed) {
        tally->changed = true;
        tally->stored = tally->value;
        LL_PREPEND2(step->changed_tallies, tally, next_changed);
    }
    tally->value = MAX(tally->value + amount, 0);
}

void tally_clear(struct step *step, struct tally *tally)
{
    tally_add(step, tally, -tally->value);
}

void tallies_write(struct step *step)
{
    struct tally *tally;
    LL_FOREACH2(step->changed_tallies, tally, next_changed) {
        tally->changed = false;
        if (tally->value == tally->stored)
            continue;
        ledger_write(step, tally->stage,
                     &(struct ledger_entry){.name = bytes_of(tally->name), .number = tally->value});
    }
    step->changed_tallies = NULL;
}

void ledger_write(struct step *step, enum stage stage, const struct ledger_entry *entry)
{
    struct backend *backend = step->storage.backends[stage];
    if (entry->number == 0 && entry->data.size == 0)
        backend->type->ledger->erase(backend, entry->name);
    else
        backend->type->ledger->write(backend, entry);
}

void tally_restore(const struct step *step, struct tally *tally, const struct backend *backend,
                   const struct ledger_entry *entry)
{
    if (backend == step->storage.backends[tally->stage] && bytes_is(entry->name, tally->name))
        tally->value = entry->number;
}

struct ledger_entries ledger_read(struct step *step, enum stage stage)
{
    struct backend *backend = step->storage.backends[stage];
    struct ledger_entries entries = {0};
    backend->type->ledger->read_all(backend, &step->arena, &entries);
    return entries;
}

struct bytes ledger_next_field(struct bytes *rest)
{
    struct bytes field = {0};
    bytes_split(rest, BYTES("\t"), &field);
    return field;
}
