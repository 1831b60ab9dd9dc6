/* An inbound message as a POST of JSON. */
#include "formats/format.h"
#include "formats/inbound.h"

#include <jansson.h>

void inbound_json_write(const struct notice *notice, struct draft *draft)
{
    struct inbound_fields fields = inbound_begin(notice, draft);
    json_t *object = json_object();
    for (size_t i = 0; i < INBOUND_FIELD_COUNT; i++)
        draft_set_string(draft, object, fields.items[i].json_name, fields.items[i].value);
    json_object_set_new(object, "dataCoding", json_integer(notice->envelope->data_coding));
    if (fields.octets.size > 0)
        draft_set_string(draft, object, "octets", fields.octets);
    if (notice->item->event.incomplete)
        json_object_set_new(object, "incomplete", json_true());
    draft_post_json(draft, object);
}
