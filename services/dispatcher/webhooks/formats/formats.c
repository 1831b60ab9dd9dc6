#include "formats/formats.h"

#include "formats/format.h"

static const struct format {
    enum origin origin;
    enum forward_format forward_format; /* tells only the formats of inbound messages apart */
    format_writer *write;
} formats[] = {
    {ORIGIN_SENDSMS, .write = receipt_url_write},
    {ORIGIN_KANNEL, .write = receipt_url_write},
    {ORIGIN_JSON, .write = receipt_json_write},
    {ORIGIN_PROVIDER, FORWARD_JSON, inbound_json_write},
    {ORIGIN_PROVIDER, FORWARD_FORM, inbound_form_write},
};

/* An origin that has no format of its own gets the first. */
static const struct format *format_for(const struct notice *notice)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (format->origin == notice->envelope->origin &&
            (format->origin != ORIGIN_PROVIDER || format->forward_format == notice->forward_format))
            return format;
    return formats;
}

void formats_write(const struct notice *notice, struct draft *draft)
{
    draft_clear(draft);
    format_for(notice)->write(notice, draft);
}
