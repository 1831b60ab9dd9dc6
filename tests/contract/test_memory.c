/* What only the memory backend promises. */
#include "fixture.h"

#include "config/settings.h"

Test(memory, admission_stops_at_the_byte_limit_and_resumes_as_messages_complete)
{
    struct settings settings = {.sms.pending_memory_limit = 64 * 1024};
    struct error error;
    const struct backend_type *type = backend_type_find("memory");
    struct fixture *f = &(struct fixture){.backend = type->open(&settings, &error)};
    type->begin(f->backend);
    unsigned count = 0;
    while (count < 10000 && type->room(f->backend) >= 200)
        admit(f, ++count, 10, 900);
    cr_assert(count > 200 && count < 1000, "%u fitted", count);

    WRITE(pending, complete, id_of(1));
    cr_assert(type->room(f->backend) >= 200);
    type->close(f->backend);
}
