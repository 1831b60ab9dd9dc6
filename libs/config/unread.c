#include "config/unread.h"

#include "config/instance_types.h"
#include "syntax/restriction.h"

/* Parts of those of Sendium's keys that only sound like restrictions, as variables spell them. */
static const char *const harmless[] = {
    "_ALERT_",       "_KPI_",        "_STATS_",          "_PRINT",           "_JMX_",
    "_CHARMAPPER",   "_SUSPENSION_", "_SRV_DEFAULT",     "_THREAD",          "_MAXRETRIES",
    "_TLS_KEYSTORE", "_PAUSE_SLEEP", "_FILTERS_AFTERDO", "_REGISTERED_TLVS",
};

/* Sendium's framework would serve HTTPS with these. */
static const char *const https_prefixes[] = {"QUARKUS_HTTP_SSL_CERTIFICATE",
                                             "QUARKUS_TLS_KEY_STORE"};

static void report(struct lookup *lookup, struct property *line, bool lets_more_pass,
                   const char *subject, const char *advice)
{
    line->taken = true;
    (lets_more_pass ? problems_error : problems_warning)(
        lookup->problems, line->place, "%.200s has no effect here%s%s", subject,
        lets_more_pass ? ", so more would pass than it says" : "", advice);
}

bool unread_may_restrict(struct lookup *lookup, const struct property *line)
{
    if (line->value[0] == '\0' || !name_suggests_restriction(line->key))
        return false;
    const char *variable = lookup_variable_name(lookup, line->key);
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        if (strstr(variable, harmless[i]) != NULL)
            return false;
    }
    return true;
}

static const struct key *guess(struct lookup *lookup, enum instance_type type, const char *name)
{
    const struct key *nearest = lookup_guess(lookup, instance_common_keys, name, TYPO_MOST_EDITS);
    return nearest ? nearest
                   : lookup_guess(lookup, instance_types[type].keys, name, TYPO_MOST_EDITS);
}

static const char *suggest(struct lookup *lookup, const struct key *nearest)
{
    return nearest ? arena_format(lookup->arena, "; did you mean %s?", nearest->name) : "";
}

/* `name` is the line's key without its prefix, in which an instance's own name would mislead. */
static bool restricts(struct lookup *lookup, const struct property *line, const char *name,
                      const struct key *nearest)
{
    if (nearest != NULL && nearest->restricts && line->value[0] != '\0')
        return true;
    return unread_may_restrict(lookup, &(struct property){name - 1, .value = line->value});
}

void unread_report_instance(struct lookup *lookup, const struct instance *instance,
                            const char *prefix)
{
    bool is_filter = instance->type == INSTANCE_REWRITE || instance->type == INSTANCE_REJECT;
    struct properties lines = properties_under(&lookup->properties, prefix);
    EACH(line, lines) {
        if (line->taken)
            continue;
        const char *name = line->key + strlen(prefix);
        if (instance->type == INSTANCE_SMPP_SERVER && strcmp(name, "tps") == 0) {
            report(lookup, line, false, line->key, "; conf.maxRate.default limits what binds send");
            continue;
        }
        const struct key *nearest = guess(lookup, instance->type, name);
        report(lookup, line,
               instance->enabled && (is_filter || restricts(lookup, line, name, nearest)),
               line->key, suggest(lookup, nearest));
    }
}

/* A default is no mistake just because no instance of its type exists yet. */
static void report_defaults(struct lookup *lookup)
{
    const char *const prefixes[] = {INSTANCE_DEFAULT_PREFIX, NULL};
    EACH(key, instance_common_keys)
        lookup_find_first(lookup, prefixes, key->name, true);
    for (enum instance_type type = 0; type < INSTANCE_TYPE_COUNT; type++) {
        EACH(key, instance_types[type].keys)
            lookup_find_first(lookup, prefixes, key->name, true);
    }

    struct properties lines = properties_under(&lookup->properties, INSTANCE_DEFAULT_PREFIX);
    EACH(line, lines) {
        if (line->taken)
            continue;
        const char *name = line->key + strlen(INSTANCE_DEFAULT_PREFIX);
        const struct key *nearest = NULL;
        for (enum instance_type type = 0; nearest == NULL && type < INSTANCE_TYPE_COUNT; type++)
            nearest = guess(lookup, type, name);
        report(lookup, line, restricts(lookup, line, name, nearest), line->key,
               suggest(lookup, nearest));
    }
}

/* For the keys of Sendium's framework that have a counterpart. `name` may be a variable's. */
static const char *advice_on(struct lookup *lookup, const char *name)
{
    static const struct {
        const char *variable_prefix;
        const char *advice;
    } counterparts[] = {
        {"QUARKUS_HTTP_PORT", "; use sendium.http.port"},
        {"QUARKUS_HTTP_HOST", "; use sendium.http.host"},
        {"QUARKUS_HTTP_SSL", "; for HTTPS give PEM files to sendium.http.tls.cert and .key"},
        {"QUARKUS_TLS", "; for HTTPS give PEM files to sendium.http.tls.cert and .key"},
        {"QUARKUS_LOG_LEVEL", "; use sendium.log.level"},
        {"QUARKUS_DATASOURCE", "; use sendium.storage.postgresql.url"},
    };
    struct bytes variable = bytes_of(lookup_variable_name(lookup, name));
    for (size_t i = 0; i < COUNT_OF(counterparts); i++) {
        if (bytes_starts_with(variable, bytes_of(counterparts[i].variable_prefix)))
            return counterparts[i].advice;
    }
    return "";
}

/* Of a line or a variable that belongs to no instance, perhaps as its prefix is misspelt. */
static bool stray_restricts(struct lookup *lookup, const struct settings *settings,
                            const struct property *stray)
{
    struct bytes variable = bytes_of(lookup_variable_name(lookup, stray->key));
    for (size_t i = 0; i < COUNT_OF(https_prefixes); i++) {
        if (bytes_starts_with(variable, bytes_of(https_prefixes[i])))
            return stray->value[0] != '\0' && settings->http.tls.cert == NULL;
    }
    char start[sizeof("outSms")] = "";
    memcpy(start, stray->key, strnlen(stray->key, sizeof(start) - 1));
    return name_is_near(start, "outSms") && unread_may_restrict(lookup, stray);
}

static void report_lines(struct lookup *lookup, const struct settings *settings)
{
    EACH(line, lookup->properties) {
        if (line->taken)
            continue;
        /* A line that is one word may be a stray piece of a secret, so it is not repeated. */
        if (strchr(line->key, '.') == NULL && line->value[0] == '\0') {
            problems_warning(lookup->problems, line->place,
                             "this line is not key=value, and has no effect");
            continue;
        }
        report(lookup, line, stray_restricts(lookup, settings, line), line->key,
               advice_on(lookup, line->key));
    }
}

static void report_variables(struct lookup *lookup, const struct settings *settings)
{
    static const char *const prefixes[] = {"OUTSMS_", "QUARKUS_", "SENDIUM_DLR_POSTGRESQL_"};
    EACH(variable, lookup->environment) {
        for (size_t i = 0; !variable->taken && i < COUNT_OF(prefixes); i++) {
            if (bytes_starts_with(bytes_of(lookup_variable_name(lookup, variable->key)),
                                  bytes_of(prefixes[i])))
                report(lookup, variable, stray_restricts(lookup, settings, variable),
                       "this variable", advice_on(lookup, variable->key));
        }
    }
}

void unread_report_rest(struct lookup *lookup, const struct settings *settings)
{
    report_defaults(lookup);
    report_lines(lookup, settings);
    report_variables(lookup, settings);
}
