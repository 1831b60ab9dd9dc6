#include "routing/pool.h"

#include "base/clock.h"

#include <math.h>

enum {
    HEAVIEST = 1000000,
};

/* "provider" or "provider:weight". */
static bool parse_member(const struct routing *routing, struct instance_list instances,
                         const struct pool *pool, struct bytes text, bool weighted,
                         struct member *member, struct error *error)
{
    struct bytes name;
    int64_t weight = 1;
    bytes_split(&text, BYTES(":"), &name);
    name = bytes_trim(name);
    if (text.data != NULL && !weighted)
        return FAIL(error, ERROR_INVALID, "fallbacks are tried in order and take no weight");
    if (text.data != NULL &&
        (!bytes_to_integer(bytes_trim(text), &weight) || weight < 1 || weight > HEAVIEST))
        return FAIL(error, ERROR_INVALID, "the weight of %.*s must be a whole number from 1 to %d",
                    BYTES_ARGUMENTS(name), HEAVIEST);

    *member = (struct member){target_find_instance(routing, instances, name), (uint32_t)weight};
    if (member->provider == NULL || member->provider->kind != TARGET_PROVIDER)
        return FAIL(error, ERROR_INVALID, "no smppclient instance is named \"%.*s\"",
                    BYTES_ARGUMENTS(name));
    if (member->provider->listed_in == pool)
        return FAIL(error, ERROR_INVALID, "%s is listed twice", member->provider->name);
    member->provider->listed_in = pool;
    return true;
}

void pool_init(struct routing *routing, const struct instance *instance,
               struct instance_list instances, struct problems *problems)
{
    struct pool *pool = &target_find(routing->instances, bytes_of(instance->name))->pool;
    struct member member;
    struct error error;

    pool->evacuate_after = instance->pool.evacuate_after;
    if (instance->pool.members.count == 0)
        problems_error(problems, instance->place,
                       "pool %s has no members; list its providers in outSms.instance.%s.members",
                       instance->name, instance->name);
    EACH(text, instance->pool.members) {
        if (parse_member(routing, instances, pool, bytes_of(*text), true, &member, &error))
            *ARRAY_ADD(&routing->arena, pool->members) = member;
        else
            problems_error(problems, instance->place, "pool %s: %s", instance->name, error.text);
    }
    EACH(text, instance->pool.fallback) {
        if (parse_member(routing, instances, pool, bytes_of(*text), false, &member, &error))
            *ARRAY_ADD(&routing->arena, pool->fallbacks) = member;
        else
            problems_error(problems, instance->place, "pool %s: %s", instance->name, error.text);
    }
}

static bool is_lone_part(const struct envelope *envelope)
{
    return envelope->concatenation.total > 0 && envelope->concatenation.number > 0;
}

static uint64_t message_hash(const struct envelope *envelope)
{
    if (!is_lone_part(envelope))
        return bytes_hash(message_id_bytes(&envelope->id), 0);
    uint64_t hash =
        (uint64_t)envelope->concatenation.reference << 8 | envelope->concatenation.total;
    hash = bytes_hash(envelope->login, hash);
    hash = bytes_hash(envelope->from.text, hash);
    return bytes_hash(envelope->to.text, hash);
}

/* The finishing time in a race of exponential clocks, which each member wins by its weight. */
static double member_rank(const struct member *member, uint64_t hash)
{
    uint64_t draw = bytes_hash(bytes_of(member->provider->name), hash) >> 11;
    return -log(((double)draw + 1) * 0x1p-53) / member->weight;
}

static bool is_up(const struct target *provider)
{
    return target_obstacle(provider) == NULL && provider->provider.bound &&
           !provider->provider.paused;
}

/* How good a provider must be, from the best choice to the last resort. */
enum standard {
    UP_AND_WELCOME,
    UP,
    ENABLED,
    STANDARD_COUNT,
};

static bool meets(const struct target *provider, enum standard standard,
                  const struct pool_query *query)
{
    if (provider->used_in >= query->first_pass)
        return false;
    if (standard == ENABLED)
        return target_obstacle(provider) == NULL;
    /* A part that comes back stays with the rest of its group. */
    return is_up(provider) &&
           (standard == UP || provider != query->unwelcome || is_lone_part(query->envelope));
}

static struct target *choose(const struct pool *pool, enum standard standard,
                             const struct pool_query *query)
{
    uint64_t hash = message_hash(query->envelope);
    struct target *best = NULL;
    double best_rank = INFINITY;
    EACH(member, pool->members) {
        if (!meets(member->provider, standard, query))
            continue;
        double rank = member_rank(member, hash);
        if (rank < best_rank) {
            best = member->provider;
            best_rank = rank;
        }
    }
    EACH(fallback, pool->fallbacks)
        if (best == NULL && meets(fallback->provider, standard, query))
            best = fallback->provider;
    return best;
}

struct target *pool_choose(const struct pool *pool, const struct pool_query *query)
{
    struct target *provider = NULL;
    for (enum standard standard = 0; provider == NULL && standard < STANDARD_COUNT; standard++)
        provider = choose(pool, standard, query);
    return provider;
}

uint64_t pool_queue_size(const struct pool *pool)
{
    uint64_t size = 0;
    EACH(member, pool->members)
        size += member->provider->provider.queue_size;
    return size;
}

static bool has_provider_up(const struct pool *pool)
{
    EACH(member, pool->members)
        if (is_up(member->provider))
            return true;
    EACH(fallback, pool->fallbacks)
        if (is_up(fallback->provider))
            return true;
    return false;
}

int64_t routing_time_to_evacuation(const struct routing *routing, struct bytes provider_name,
                                   struct bytes pool_name)
{
    const struct target *provider = target_find(routing->instances, provider_name);
    const struct target *pool = target_find(routing->instances, pool_name);
    if (provider == NULL || provider->kind != TARGET_PROVIDER || !provider->enabled)
        return 0;
    if (pool_name.size == 0 || provider->provider.bound || provider->provider.paused)
        return NEVER;
    /* With its pool gone, nothing says that this provider is worth waiting for. */
    if (target_obstacle(pool) != NULL || pool->kind != TARGET_POOL)
        return 0;
    if (!has_provider_up(&pool->pool))
        return NEVER;
    return MAX(pool->pool.evacuate_after - provider->provider.down_for, 0);
}
