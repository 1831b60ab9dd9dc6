#include "kannel/addresses.h"

enum {
    RANGES_MOST_EXAMINED = 50000,
    STEPS_PER_RANGE = 25, /* besides one for each pattern */
};

/* The addresses that have `bits` wherever `mask` is set. */
struct pattern {
    uint32_t bits, mask;
};

struct patterns {
    struct pattern *items;
    size_t count;
};

struct search {
    struct draft *draft;
    struct place place;
    struct patterns allowed, denied;
    struct string_list *ranges;
    size_t examined;
};

enum reading {
    READ_EXACTLY,
    READ_LOOSELY, /* a star beside digits was taken for a star alone */
    READ_NOTHING,
};

static enum reading read_pattern(const char *text, struct pattern *pattern)
{
    enum reading reading = READ_EXACTLY;
    struct bytes rest = bytes_of(text), octet;
    *pattern = (struct pattern){0};
    if (text[strspn(text, "0123456789.*")] != '\0')
        return READ_NOTHING;
    for (int shift = 24; shift >= 0; shift -= 8) {
        int64_t number;
        if (!bytes_split(&rest, BYTES("."), &octet) || octet.size == 0)
            return READ_NOTHING;
        if (memchr(octet.data, '*', octet.size) != NULL) {
            reading = octet.size > 1 ? READ_LOOSELY : reading;
            continue;
        }
        /* Kannel compares text, so 010 is not 10. */
        if (!bytes_to_integer(octet, &number) || number > UINT8_MAX ||
            (octet.size > 1 && octet.data[0] == '0'))
            return READ_NOTHING;
        pattern->bits |= (uint32_t)number << shift;
        pattern->mask |= (uint32_t)UINT8_MAX << shift;
    }
    return rest.data == NULL ? reading : READ_NOTHING;
}

static struct patterns read_patterns(struct kannel_conf *conf, struct kannel_setting *setting,
                                     bool denies)
{
    struct string_list entries = setting_list(conf, setting);
    struct patterns patterns = {0};
    EACH(entry, entries) {
        struct pattern pattern;
        enum reading reading = read_pattern(*entry, &pattern);
        if (reading == READ_EXACTLY || (reading == READ_LOOSELY && denies))
            *ARRAY_ADD(&conf->arena, patterns) = pattern;
        if (reading == READ_LOOSELY)
            setting_remark(conf, setting, FATE_CHANGED, "an entry with a star beside digits %s",
                           denies ? "denies any number in that place" : "is left out");
        if (reading == READ_NOTHING && **entry != '\0')
            setting_remark(conf, setting, FATE_CHANGED,
                           "an entry that is not four numbers or stars, without blanks, is left "
                           "out, as Kannel matches no address with it");
    }
    return patterns;
}

enum overlap {
    OVERLAP_NONE,
    OVERLAP_SOME,
    OVERLAP_ALL,
};

static enum overlap overlap_of(struct patterns patterns, struct pattern range)
{
    enum overlap overlap = OVERLAP_NONE;
    EACH(pattern, patterns) {
        if (((pattern->bits ^ range.bits) & pattern->mask & range.mask) != 0)
            continue;
        if ((pattern->mask & ~range.mask) == 0)
            return OVERLAP_ALL;
        overlap = OVERLAP_SOME;
    }
    return overlap;
}

/* Halves the range until each piece is wholly admitted or wholly refused. */
static bool collect(struct search *search, uint32_t bits, unsigned length)
{
    uint64_t steps = STEPS_PER_RANGE + search->allowed.count + search->denied.count;
    if (++search->examined > RANGES_MOST_EXAMINED ||
        !draft_afford(search->draft, steps, search->place))
        return false;
    struct pattern range = {bits, (uint32_t)(UINT64_MAX << (32 - length))};
    enum overlap allowed = overlap_of(search->allowed, range);
    enum overlap denied = overlap_of(search->denied, range);
    if (allowed == OVERLAP_ALL || denied == OVERLAP_NONE) {
        *ARRAY_ADD(search->draft->arena, *search->ranges) =
            arena_format(search->draft->arena, "%u.%u.%u.%u/%u", bits >> 24, bits >> 16 & UINT8_MAX,
                         bits >> 8 & UINT8_MAX, bits & UINT8_MAX, length);
        return true;
    }
    if (allowed == OVERLAP_NONE && denied == OVERLAP_ALL)
        return true;
    ENSURE(length < 32);
    return collect(search, bits, length + 1) &&
           collect(search, bits | 1U << (31 - length), length + 1);
}

bool addresses_admitted(struct draft *draft, struct kannel_setting *allow,
                        struct kannel_setting *deny, struct string_list *ranges)
{
    *ranges = (struct string_list){0};
    struct search search = {
        .draft = draft,
        .place = deny->place,
        .allowed = read_patterns(draft->conf, allow, false),
        .denied = read_patterns(draft->conf, deny, true),
        .ranges = ranges,
    };
    return collect(&search, 0, 0);
}
