/* An inbound message as a POST of a form, which leaves out the fields that are empty. */
#include "formats/format.h"
#include "formats/inbound.h"
#include "formats/url.h"

static void append_form_field(struct buffer *form, const char *name, struct bytes value)
{
    if (value.size == 0)
        return;
    buffer_format(form, "%s%s=", form->size > 0 ? "&" : "", name);
    url_append_value(form, value);
}

void inbound_form_write(const struct notice *notice, struct draft *draft)
{
    struct inbound_fields fields = inbound_begin(notice, draft);
    for (size_t i = 0; i < INBOUND_FIELD_COUNT; i++)
        append_form_field(&draft->body, fields.items[i].form_name, fields.items[i].value);
    append_form_field(&draft->body, "octets", fields.octets);
    if (notice->item->event.incomplete)
        append_form_field(&draft->body, "incomplete", BYTES("true"));
    draft->content_type = "application/x-www-form-urlencoded; charset=UTF-8";
}
