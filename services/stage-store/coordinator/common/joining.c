#include "common/joining.h"

enum {
    LONGEST_BODY = MESSAGE_MOST_PARTS * 256,
};

void joining_append_group(struct buffer *key, struct bytes owner, const struct envelope *part)
{
    const struct bytes names[] = {owner, part->from.text, part->to.text};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        buffer_append_u16(key, (uint16_t)names[i].size);
        buffer_append(key, names[i]);
    }
    buffer_append_u16(key, part->concatenation.reference);
    buffer_append_u8(key, part->concatenation.total);
}

bool joining_is_repeat(const struct envelope *a, const struct envelope *b)
{
    return a->data_coding == b->data_coding && bytes_equal(a->body, b->body) &&
           bytes_equal(a->udh, b->udh);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(((const struct envelope *)a)->concatenation.number,
                   ((const struct envelope *)b)->concatenation.number);
}

struct bytes joining_join(struct parts parts, struct arena *arena, struct envelope *joined)
{
    qsort(parts.items, parts.count, sizeof(*parts.items), compare_numbers);
    *joined = parts.items[0];
    joined->concatenation.number = 0;

    struct buffer body = {0}, segments = {0}, encoded = {0};
    bool alike = true;
    EACH(part, parts) {
        alike &= part->alphabet == joined->alphabet && part->data_coding == joined->data_coding;
        buffer_append(&body, part->body);
        segment_append(&segments, &(struct segment){.id = part->id,
                                                    .body_size = (uint32_t)part->body.size,
                                                    .udh = part->udh,
                                                    .receipt_events = part->receipt_events});
        joined->receipt_events |= part->receipt_events;
        if (joined->receipt_mask == 0)
            joined->receipt_mask = part->receipt_mask;
    }

    struct bytes result = {0};
    if (alike && body.size <= LONGEST_BODY) {
        joined->body = arena_copy(arena, buffer_bytes(&body));
        joined->segments = arena_copy(arena, buffer_bytes(&segments));
        envelope_encode(joined, &encoded);
        result = arena_copy(arena, buffer_bytes(&encoded));
    }
    buffer_free(&body);
    buffer_free(&segments);
    buffer_free(&encoded);
    return result;
}
