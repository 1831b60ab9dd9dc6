#include "receipts/outbox/endpoints.h"

enum {
    MOST_ENDPOINTS = 4096, /* as every step looks at each, and senders choose their hosts */
    ASSURED_ENDPOINTS = 8, /* for each party, however many the others have */
    LONGEST_SCHEME = 8,
    LONGEST_HOST = 255,
};

static const char *const use_names[] = {
    [USE_WEB] = "web",         [USE_BINDS] = "binds",
    [USE_INBOUND] = "inbound", [USE_ASSEMBLING] = "assembling",
    [USE_PARTS] = "parts",     [USE_EXHAUSTED] = "exhausted",
};

/* Names */

static enum endpoint_use use_of(struct bytes name)
{
    enum endpoint_use use = 0;
    while (use < USE_FORMER && !bytes_starts_with(name, bytes_of(use_names[use])))
        use++;
    return use;
}

struct bytes endpoint_party(struct bytes name)
{
    struct bytes place;
    if (use_of(name) == USE_FORMER)
        return (struct bytes){0};
    bytes_split(&name, BYTES("/"), &place);
    return name;
}

struct bytes endpoint_owner_name(const struct outbox_endpoint *endpoint)
{
    struct bytes name = endpoint_party(endpoint->name), kind;
    bytes_split(&name, BYTES(":"), &kind);
    return name;
}

struct bytes endpoint_name(struct arena *arena, enum endpoint_use use, struct bytes party)
{
    return bytes_of(arena_format(arena, "%s/%.*s", use_names[use], BYTES_ARGUMENTS(party)));
}

/* The authority of what follows a URL's scheme, without any user and password. */
static struct bytes host_of(struct bytes rest)
{
    size_t start = 0, end = 0;
    for (; end < rest.size && strchr("/?#", rest.data[end]) == NULL; end++) {
        if (rest.data[end] == '@')
            start = end + 1;
    }
    return bytes_head(bytes_skip(bytes_head(rest, end), start), LONGEST_HOST);
}

static struct endpoint_owner *find_owner(const struct outbox *outbox, struct bytes party)
{
    struct endpoint_owner *owner;
    HASH_FIND(hh, outbox->owners, party.data, party.size, owner);
    return owner;
}

/* A party may have as many as are left, so whatever it does some are left. */
static bool may_have_another(const struct outbox *outbox, struct bytes party)
{
    const struct endpoint_owner *owner = find_owner(outbox, party);
    return owner == NULL || owner->endpoints < ASSURED_ENDPOINTS ||
           owner->endpoints + HASH_COUNT(outbox->by_name) < MOST_ENDPOINTS;
}

struct bytes endpoint_name_for_url(const struct outbox *outbox, struct arena *arena,
                                   struct bytes party, struct bytes url)
{
    struct bytes scheme = {0};
    bytes_split(&url, BYTES("://"), &scheme);
    scheme = bytes_head(scheme, LONGEST_SCHEME);
    struct bytes host = host_of(url);
    struct bytes name = bytes_of(arena_format(arena, "%s:%.*s:%.*s/%.*s", use_names[USE_WEB],
                                              BYTES_ARGUMENTS(scheme), BYTES_ARGUMENTS(host),
                                              BYTES_ARGUMENTS(party)));
    if (outbox_find_endpoint(outbox, name) != NULL || may_have_another(outbox, party))
        return name;
    return endpoint_name(arena, USE_WEB, party);
}

/* The table */

static struct bytes copy_of(struct bytes name)
{
    return bytes_at(bytes_to_string(name), name.size);
}

static void owner_free(struct endpoint_owner *owner)
{
    free((void *)owner->party.data);
    free(owner);
}

static void endpoint_free(struct outbox_endpoint *endpoint)
{
    tally_free(&endpoint->depth);
    free((void *)endpoint->name.data);
    free(endpoint);
}

void outbox_free_endpoints(struct outbox *outbox)
{
    HASH_RELEASE(outbox->by_name, endpoint_free);
    HASH_RELEASE(outbox->owners, owner_free);
}

static struct endpoint_owner *join_owner(struct outbox *outbox, struct bytes party)
{
    struct endpoint_owner *owner = find_owner(outbox, party);
    if (owner == NULL) {
        owner = NEW(struct endpoint_owner);
        owner->party = copy_of(party);
        HASH_ADD_KEYPTR(hh, outbox->owners, owner->party.data, party.size, owner);
    }
    owner->endpoints++;
    return owner;
}

struct outbox_endpoint *outbox_find_endpoint(const struct outbox *outbox, struct bytes name)
{
    struct outbox_endpoint *endpoint = NULL;
    if (name.data != NULL)
        HASH_FIND(hh, outbox->by_name, name.data, name.size, endpoint);
    return endpoint;
}

struct outbox_endpoint *outbox_obtain_endpoint(struct outbox *outbox, struct bytes name)
{
    struct outbox_endpoint *endpoint = outbox_find_endpoint(outbox, name);
    if (endpoint != NULL)
        return endpoint;
    endpoint = NEW(struct outbox_endpoint);
    endpoint->name = copy_of(name);
    endpoint->use = use_of(name);
    struct bytes party = endpoint_party(name);
    if (party.data != NULL)
        endpoint->owner = join_owner(outbox, party);
    tally_init(&endpoint->depth, STAGE_RECEIPTS, LEDGER_OUTBOX "\t%.*s", BYTES_ARGUMENTS(name));
    HASH_ADD_KEYPTR(hh, outbox->by_name, endpoint->name.data, name.size, endpoint);
    DL_APPEND(outbox->by_use[endpoint->use], endpoint);
    return endpoint;
}

bool outbox_tidy_endpoint(struct outbox *outbox, struct outbox_endpoint *endpoint)
{
    if (!tally_is_idle(&endpoint->depth) || endpoint->claimed > 0)
        return false;
    if (endpoint->owner != NULL && --endpoint->owner->endpoints == 0)
        HASH_DISCARD(outbox->owners, endpoint->owner, owner_free);
    DL_DELETE(outbox->by_use[endpoint->use], endpoint);
    HASH_DISCARD(outbox->by_name, endpoint, endpoint_free);
    return true;
}

int64_t outbox_depth_of(const struct outbox *outbox, struct bytes endpoint)
{
    const struct outbox_endpoint *found = outbox_find_endpoint(outbox, endpoint);
    return found != NULL ? found->depth.value : 0;
}

int64_t outbox_depth_of_use(const struct outbox *outbox, enum endpoint_use use)
{
    int64_t depth = 0;
    const struct outbox_endpoint *endpoint;
    DL_FOREACH(outbox->by_use[use], endpoint)
        depth += endpoint->depth.value;
    return depth;
}
