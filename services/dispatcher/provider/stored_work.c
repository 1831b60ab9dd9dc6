#include "provider/stored_work.h"

#include "base/reader.h"

enum {
    FORMAT = 1
};

/* The store keeps one number of attempts for us. X(field of struct tries, first bit, bits) */
#define PACKED_TRIES(X) \
    X(refusals, 0, 16)  \
    X(waits, 16, 3)     \
    X(excused, 19, 4)   \
    X(suspect, 23, 1)   \
    X(losses, 24, 8)

static uint32_t pack_tries(struct tries tries)
{
    uint32_t packed = 0;
#define X(field, shift, bits) packed |= MIN((uint32_t)tries.field, (1U << (bits)) - 1) << (shift);
    PACKED_TRIES(X)
#undef X
    return packed;
}

static struct tries unpack_tries(uint32_t packed)
{
#define X(field, shift, bits) .field = packed >> (shift) & ((1U << (bits)) - 1),
    return (struct tries){PACKED_TRIES(X)};
#undef X
}

/* The content of Begun.split. It is stored, so a change of its layout needs a new FORMAT. */
struct recipe {
    struct split_options options;
    uint8_t part_count;
    uint64_t digest;
    struct bytes envelope;
};

static void append_coding(struct buffer *out, struct wanted_coding coding)
{
    buffer_append_u8(out, coding.given);
    buffer_append_u8(out, coding.data_coding);
    buffer_append_u8(out, coding.alphabet);
}

static struct wanted_coding read_coding(struct reader *reader)
{
    struct wanted_coding coding = {.given = reader_u8(reader)};
    coding.data_coding = reader_u8(reader);
    coding.alphabet = reader_u8(reader);
    return coding;
}

static struct bytes write_recipe(const struct work *work, struct arena *arena)
{
    struct buffer out = {0};
    buffer_append_u8(&out, FORMAT);
    buffer_append_u8(&out, (uint8_t)work->split.default_alphabet);
    append_coding(&out, work->split.text);
    append_coding(&out, work->split.unicode);
    append_coding(&out, work->split.binary);
    buffer_append_u8(&out, (uint8_t)work->split.method);
    buffer_append_u8(&out, work->split.wide_reference);
    buffer_append_u16(&out, work->split.reference);
    buffer_append_u8(&out, (uint8_t)work->part_count);
    buffer_append_u64(&out, work->digest);
    if (work->filtered)
        buffer_append(&out, work->encoded);
    struct bytes written = arena_copy(arena, buffer_bytes(&out));
    buffer_free(&out);
    return written;
}

static bool read_recipe(const struct rpc_begun *begun, struct recipe *recipe)
{
    struct reader reader = reader_of(begun->split);
    if (begun->parts.count == 0 || reader_u8(&reader) != FORMAT)
        return false;
    recipe->options.default_alphabet = (enum alphabet)reader_u8(&reader);
    recipe->options.text = read_coding(&reader);
    recipe->options.unicode = read_coding(&reader);
    recipe->options.binary = read_coding(&reader);
    recipe->options.method = (enum split_method)reader_u8(&reader);
    recipe->options.wide_reference = reader_u8(&reader);
    recipe->options.reference = reader_u16(&reader);
    recipe->part_count = reader_u8(&reader);
    recipe->digest = reader_u64(&reader);
    recipe->envelope = reader.rest;
    EACH(part, begun->parts)
        if (part->number == 0 || part->number > recipe->part_count)
            return false;
    return !reader.failed;
}

/* Empty if no part has been accepted. */
static struct rpc_begun begun_of(const struct work *work, struct arena *arena)
{
    if (work->accepted == 0)
        return (struct rpc_begun){0};
    struct rpc_begun begun = {
        .sent_at = work->sent_at,
        .split = write_recipe(work, arena),
        .recipient = work->envelope.to.text,
    };
    for (size_t i = 0; i < work->part_count; i++) {
        const struct part *part = &work->parts[i];
        if (part->state == PART_ACCEPTED)
            *ARRAY_ADD(arena, begun.parts) = (struct rpc_part){
                .number = (uint32_t)i + 1,
                .provider_id = bytes_at(part->provider_id, part->provider_id_size),
                .correlation = part->correlation,
            };
    }
    return begun;
}

static void restore_parts(struct work *work, const struct rpc_begun *begun, struct recipe recipe)
{
    work->split = recipe.options;
    work->digest = recipe.digest;
    work->sent_at = begun->sent_at;
    work_set_parts(work, recipe.part_count);
    EACH(stored, begun->parts) {
        struct part *part = &work->parts[stored->number - 1];
        work->accepted += part->state != PART_ACCEPTED;
        part->state = PART_ACCEPTED;
        part->correlation = stored->correlation;
        part_set_provider_id(part, stored->provider_id);
    }
    work->committed = work->accepted;
}

struct work *stored_work_take(const struct rpc_work *claimed, int64_t now)
{
    struct recipe recipe;
    bool has_begun = read_recipe(&claimed->begun, &recipe);
    bool filtered = has_begun && recipe.envelope.size > 0;
    struct work *work = work_create(claimed, filtered ? recipe.envelope : claimed->envelope, now);
    work->filtered = filtered;
    work->tries = unpack_tries(claimed->attempts);
    work->claimed_in_doubt = claimed->in_doubt || work->tries.losses > 0;
    if (has_begun)
        restore_parts(work, &claimed->begun, recipe);
    return work;
}

struct rpc_returned stored_work_return(const struct work *work, struct arena *arena, int64_t now)
{
    return (struct rpc_returned){
        .id = work->key.id,
        .generation = work->key.generation,
        .delay = work->waits_here ? 0 : MAX(work->due_at - now, 0),
        .attempts = pack_tries(work->tries),
        .reroute = work->reroute && work->accepted == 0,
        .begun = begun_of(work, arena),
        .in_doubt = work_is_in_doubt(work),
    };
}

uint64_t stored_work_digest(const struct sms_parts *content)
{
    uint64_t digest = content->count;
    EACH(part, *content)
        digest =
            bytes_hash(part->tlvs, bytes_hash(part->short_message, digest + part->data_coding));
    return digest;
}
