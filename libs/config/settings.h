/*
 * Our own settings, the `sendium.*` keys, which are declared in the table in settings.c.
 *
 * Durations are milliseconds. A text with no default is NULL until it is set. A relative path is
 * relative to the working directory. Port 0 asks the kernel for a free port.
 */
#pragma once

#include "base/log.h"
#include "config/profile.h"
#include "syntax/cidr.h"
#include "syntax/values.h"

enum log_format {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON,
};

/* Paths of PEM files. */
struct tls_settings {
    const char *cert;
    const char *key;
    const char *ca;
};

enum {
    SETTINGS_MOST = 96,
};

/* Of each value as it was written, for a reload to tell which have changed. */
struct settings_fingerprints {
    uint64_t of_key[SETTINGS_MOST];
};

struct settings {
    struct settings_fingerprints fingerprints;
    struct profile_request requested_profile;
    struct profile profile; /* validated */

    struct {
        enum log_level level;
        enum log_format format;
    } log;

    struct {
        const char *path; /* the data directory, made absolute */
        int64_t reserve;  /* bytes of free space at which admission stops */
        bool must_exist;  /* no key: with it, opening an absent store is ERROR_NOT_FOUND */
        struct {
            const char *url;
            const char *password;
            const char *schema;
        } postgresql;
    } storage;

    struct {
        int64_t pending_capacity;
        int64_t pending_memory_limit; /* bytes */
        int64_t router_queue_capacity;
        int64_t routed_work_capacity;
        int64_t idempotency_capacity; /* messages whose answers are kept under a key */
        int64_t max_age;
    } sms;

    struct {
        int64_t capacity;
        int64_t timeout;
        int64_t retention;
        int64_t unmatched_timeout;
    } dlr;

    struct {
        const char *host;
        uint16_t port;
        struct tls_settings tls;
        struct tlv_list tlvs; /* that meta-data may name */
    } http;

    struct rpc_settings {
        const char *url;   /* never NULL: by default a socket in the data directory */
        const char *token; /* set whenever the URL is not ipc:// */
        struct tls_settings tls;
        int64_t lease; /* how long a claim outlives its last renewal */
    } rpc;

    struct {
        const char *host;
        uint16_t ingress_port;
        uint16_t stage_store_port;
        uint16_t router_port;
        uint16_t dispatcher_port;
    } admin;

    struct callback_settings {
        struct cidr_list deny;
        bool deny_is_written; /* and so is not the default */
        struct cidr_list allow;
        const char *authorities; /* a PEM file, or NULL for the system's */
        int64_t timeout;
        int64_t retry_first;
        int64_t retry_longest;
        uint32_t attempts;
        uint32_t concurrency;
    } callbacks;

    struct string_list dispatcher_providers; /* empty: all of them */
    int64_t shutdown_timeout;
};

/* Warns of each key that is read only at start and no longer has the value that it had then. */
void settings_log_awaiting_restart(const struct settings_fingerprints *at_start,
                                   const struct settings *now);
