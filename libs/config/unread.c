#include "config/unread.h"

#include "config/instance_types.h"
#include "config/restriction.h"

/* Parts of those of Sendium's keys that only sound like restrictions, as variables spell them. */
static const char *const harmless[] = {
    "_ALERT_",       "_KPI_",        "_STATS_",          "_PRINT",           "_JMX_",
    "_CHARMAPPER",   "_SUSPENSION_", "_SRV_DEFAULT",     "_THREAD",          "_MAXRETRIES",
    "_TLS_KEYSTORE", "_PAUSE_SLEEP", "_FILTERS_AFTERDO", "_REGISTERED_TLVS",
};

/* Sendium's framework would serve HTTPS with these. */
static const char *const https_prefixes[] = {"QUARKUS_HTTP_SSL_CERTIFICATE",
                                             "QUARKUS_TLS_KEY_STORE"};

static void report(struct source *source, struct property *line, bool lets_more_pass,
                   const char *subject, const char *advice)
{
    line->taken = true;
    (lets_more_pass ? problems_error : problems_warning)(
        source->problems, line->place, "%.200s has no effect here%s%s", subject,
        lets_more_pass ? ", so more would pass than it says" : "", advice);
}

bool unread_may_restrict(struct source *source, const struct property *line)
{
    if (line->value[0] == '\0' || !name_suggests_restriction(line->key))
        return false;
    const char *variable = source_variable_name(source, line->key);
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        if (strstr(variable, harmless[i]) != NULL)
            return false;
    }
    return true;
}

static const struct key *guess(struct source *source, enum instance_type type, const char *name)
{
    const struct key *nearest = source_guess(source, instance_common_keys, name, TYPO_MOST_EDITS);
    return nearest ? nearest
                   : source_guess(source, instance_types[type].keys, name, TYPO_MOST_EDITS);
}

static const char *suggest(struct source *source, const struct key *nearest)
{
    return nearest ? arena_format(source->arena, "; did you mean %s?", nearest->name) : "";
}

/* `name` is the line's key without its prefix, in which an instance's own name would mislead. */
static bool restricts(struct source *source, const struct property *line, const char *name,
                      const struct key *nearest)
{
    if (nearest != NULL && nearest->restricts && line->value[0] != '\0')
        return true;
    return unread_may_restrict(source, &(struct property){name - 1, .value = line->value});
}

void unread_report_instance(struct source *source, const struct instance *instance,
                            const char *prefix)
{
    bool is_filter = instance->type == INSTANCE_REWRITE || instance->type == INSTANCE_REJECT;
    struct properties lines = properties_under(&source->properties, prefix);
    EACH(line, lines) {
        if (line->taken)
            continue;
        const char *name = line->key + strlen(prefix);
        if (instance->type == INSTANCE_SMPP_SERVER && strcmp(name, "tps") == 0) {
            report(source, line, false, line->key, "; conf.maxRate.default limits what binds send");
            continue;
        }
        const struct key *nearest = guess(source, instance->type, name);
        report(source, line,
               instance->enabled && (is_filter || restricts(source, line, name, nearest)),
               line->key, suggest(source, nearest));
    }
}

/* A default is no mistake just because no instance of its type exists yet. */
static void report_defaults(struct source *source)
{
    const char *const prefixes[] = {INSTANCE_DEFAULT_PREFIX, NULL};
    EACH(key, instance_common_keys)
        source_find_first(source, prefixes, key->name, true);
    for (enum instance_type type = 0; type < INSTANCE_TYPE_COUNT; type++) {
        EACH(key, instance_types[type].keys)
            source_find_first(source, prefixes, key->name, true);
    }

    struct properties lines = properties_under(&source->properties, INSTANCE_DEFAULT_PREFIX);
    EACH(line, lines) {
        if (line->taken)
            continue;
        const char *name = line->key + strlen(INSTANCE_DEFAULT_PREFIX);
        const struct key *nearest = NULL;
        for (enum instance_type type = 0; nearest == NULL && type < INSTANCE_TYPE_COUNT; type++)
            nearest = guess(source, type, name);
        report(source, line, restricts(source, line, name, nearest), line->key,
               suggest(source, nearest));
    }
}

/* For the keys of Sendium's framework that have a counterpart. `name` may be a variable's. */
static const char *advice_on(struct source *source, const char *name)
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
    struct bytes variable = bytes_of(source_variable_name(source, name));
    for (size_t i = 0; i < COUNT_OF(counterparts); i++) {
        if (bytes_starts_with(variable, bytes_of(counterparts[i].variable_prefix)))
            return counterparts[i].advice;
    }
    return "";
}

/* Of a line or a variable that belongs to no instance, perhaps as its prefix is misspelt. */
static bool stray_restricts(struct source *source, const struct settings *settings,
                            const struct property *stray)
{
    struct bytes variable = bytes_of(source_variable_name(source, stray->key));
    for (size_t i = 0; i < COUNT_OF(https_prefixes); i++) {
        if (bytes_starts_with(variable, bytes_of(https_prefixes[i])))
            return stray->value[0] != '\0' && settings->http.tls.cert == NULL;
    }
    char start[sizeof("outSms")] = "";
    memcpy(start, stray->key, strnlen(stray->key, sizeof(start) - 1));
    return name_is_near(start, "outSms") && unread_may_restrict(source, stray);
}

static void report_lines(struct source *source, const struct settings *settings)
{
    EACH(line, source->properties) {
        if (line->taken)
            continue;
        /* A line that is one word may be a stray piece of a secret, so it is not repeated. */
        if (strchr(line->key, '.') == NULL && line->value[0] == '\0') {
            problems_warning(source->problems, line->place,
                             "this line is not key=value, and has no effect");
            continue;
        }
        report(source, line, stray_restricts(source, settings, line), line->key,
               advice_on(source, line->key));
    }
}

static void report_variables(struct source *source, const struct settings *settings)
{
    static const char *const prefixes[] = {"OUTSMS_", "QUARKUS_", "SENDIUM_DLR_POSTGRESQL_"};
    EACH(variable, source->environment) {
        for (size_t i = 0; !variable->taken && i < COUNT_OF(prefixes); i++) {
            if (bytes_starts_with(bytes_of(source_variable_name(source, variable->key)),
                                  bytes_of(prefixes[i])))
                report(source, variable, stray_restricts(source, settings, variable),
                       "this variable", advice_on(source, variable->key));
        }
    }
}

void unread_report_rest(struct source *source, const struct settings *settings)
{
    report_defaults(source);
    report_lines(source, settings);
    report_variables(source, settings);
}
