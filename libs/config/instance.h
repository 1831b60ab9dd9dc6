/*
 * Instances: the `outSms.instance.<name>.*` keys, as typed settings. Each type's keys are declared
 * in a table in instance_types.c, which is also where a new type goes.
 *
 * Durations are milliseconds, whatever the unit of the key. A text with no default is NULL until it
 * is set. A limit of 0 is no limit.
 */
#pragma once

#include "base/arena.h"
#include "syntax/cidr.h"
#include "syntax/problems.h"
#include "syntax/values.h"

enum instance_type {
    INSTANCE_SMPP_SERVER,
    INSTANCE_SMPP_CLIENT,
    INSTANCE_POOL,
    INSTANCE_REWRITE,
    INSTANCE_REJECT,
    INSTANCE_TYPE_COUNT,
    INSTANCE_UNKNOWN = INSTANCE_TYPE_COUNT, /* only with enable=false; it has no settings */
};

enum listener_kind {
    LISTENER_PLAIN,
    LISTENER_TLS,
    LISTENER_PROXY,
    LISTENER_KIND_COUNT,
};

struct listener_settings {
    bool enabled;
    const char *host;
    uint16_t port;
    bool proxied; /* connections begin with a PROXY header; LISTENER_PROXY's always do */
};

/* conf.X.<account>, or else conf.X.default. */
struct account_settings {
    const char *name;
    uint32_t most_connections;
    uint32_t window;  /* of the requests that we send */
    double most_rate; /* submissions a second on each bind */
    int64_t response_timeout;
    int64_t write_timeout;
};

/* smppserver: where our SMPP clients bind. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there are few; grouped by topic. */
struct server_settings {
    struct listener_settings listeners[LISTENER_KIND_COUNT];
    const char *tls_certificate;
    const char *tls_key;
    bool tls_reload;                  /* follow the two files without being told */
    struct cidr_list trusted_proxies; /* empty: any */

    const char *system_id;
    int64_t bind_timeout;
    int64_t inactivity_timeout;
    uint32_t most_connections;
    uint32_t most_connections_per_ip;
    struct account_settings any_account;
    ARRAY(struct account_settings) accounts;

    const char *receiver_pattern; /* a regular expression for the whole destination address */
    bool forward_receipts;
    bool reverse_receipt_addresses;
    const char *charset_gsm; /* what data_coding 0 and 1 hold */
    const char *charset_latin1;
    const char *charset_ucs2;
    int64_t reassembly_timeout;

    bool log_pdus;
    bool log_bytes;
    struct integer_list unlogged_commands;
};

/* msg.id.type: how a provider writes the same id in its response and in its receipt. */
enum provider_id_type {
    PROVIDER_ID_LITERAL = 0,
    PROVIDER_ID_HEX_THEN_DECIMAL = 1,
    PROVIDER_ID_DECIMAL_THEN_HEX = 2,
};

/* status.default: what follows an error status that no list names. */
enum status_action {
    STATUS_ACTION_UNSET, /* passing conditions are retried and the rest fail */
    STATUS_ACTION_RETRY_WORKER,
    STATUS_ACTION_RETRY_ROUTER,
    STATUS_ACTION_FAIL,
};

/* fail.action.worker.type: how a refused part is tried again. */
enum retry_action {
    RETRY_ACTION_REQUEUE,
    RETRY_ACTION_SLEEP, /* the whole provider waits */
    RETRY_ACTION_DELAY,
    RETRY_ACTION_REROUTE,
};

enum forward_format {
    FORWARD_JSON,
    FORWARD_FORM,
};

/* ccat.method: how the provider is told that parts belong together. */
enum concatenation_method {
    CONCATENATE_UDH,
    CONCATENATE_SAR,
    CONCATENATE_PAYLOAD,
};

/* dlr.parts: the parts of a long message on which the provider reports. */
enum receipt_parts {
    RECEIPT_PARTS_ALL,
    RECEIPT_PARTS_FIRST,
    RECEIPT_PARTS_LAST,
};

/* smppclient: a provider. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there are few; grouped by topic. */
struct provider_settings {
    const char *host;
    uint16_t port;
    const char *system_id; /* username */
    const char *password;
    const char *system_type; /* never NULL */
    uint8_t interface_version;
    const char *address_range; /* never NULL */
    uint8_t address_range_ton;
    uint8_t address_range_npi;
    uint32_t transceivers; /* these three are for each host */
    uint32_t transmitters;
    uint32_t receivers;
    const char *local_host; /* to connect from */
    struct endpoint_list extra_hosts;
    struct endpoint_list backup_hosts;
    uint32_t window;
    double tps;
    bool tls; /* ssl */
    bool tls_trust_all;
    const char *tls_authorities; /* a PEM file; NULL for the system's */

    int64_t connect_timeout;
    int64_t request_timeout;
    int64_t enquire_interval;
    uint32_t enquire_tries;     /* unanswered in a row, after which the bind is dead */
    bool enquire_when_idle;     /* and not at every interval */
    int64_t reconnect_interval; /* the longest wait between tries */
    int64_t stable_after;       /* a bind that lasted this long is dialled again at once */
    int64_t unbind_timeout;
    int64_t skip_after; /* how long it may be down before routing skips it; -1: for ever */

    uint8_t source_ton;
    uint8_t source_npi;
    bool source_autodetect;
    uint8_t destination_ton;
    uint8_t destination_npi;
    uint8_t esm_class;
    bool esm_class_override;
    const char *service_type;       /* service: a value, or "MESSAGE:" and a routing attribute */
    const char *priority_flag;      /* priority: likewise */
    bool short_reference;           /* ccat.8bit */
    struct pair_list charsets;      /* dcs.charset.map: data_coding to charset */
    struct pair_list more_charsets; /* dcs.charset.ext, which beats the map */
    struct pair_list codings;       /* msgType.dcs.map: the attribute `type` to data_coding */
    const char *receipt_charset;    /* dlr.charset.fixed */
    bool always_ask_receipt;        /* dlr.always */
    enum concatenation_method concatenation;

    struct integer_list retry_statuses;   /* status.retry.worker */
    struct integer_list reroute_statuses; /* status.retry.router */
    struct integer_list fail_statuses;
    enum status_action default_action;
    int64_t retry_first; /* the back-off after a status that is retried */
    int64_t retry_longest;
    uint32_t most_attempts; /* maxRetries: then the router chooses again */
    enum retry_action retry_action;
    int64_t retry_sleep; /* these three replace the back-off, unless they are 0 */
    int64_t retry_delay;
    int64_t reroute_sleep;
    uint32_t most_resends; /* of a part that was sent and never answered */
    enum receipt_parts receipt_parts;
    bool accepted_is_final;           /* an ACCEPTD receipt means delivered */
    struct pair_list receipt_errors;  /* dlr.errcodes: their code to ours */
    struct pair_list response_errors; /* resp.errcodes: a command_status to our code */
    enum provider_id_type id_type;
    const char *id_group; /* msg.hash.prefix, or else the name: who shares the provider's ids */

    const char *forward_url; /* of inbound messages */
    enum forward_format forward_format;
    int64_t reassembly_timeout;

    bool log_pdus;
    bool log_bytes;
    struct integer_list unlogged_commands;
};

/* pool, rewrite and reject: targets of routing rules. libs/routing checks what their texts say. */
struct pool_settings {
    struct string_list members; /* "provider" or "provider:weight" */
    struct string_list fallback;
    int64_t evacuate_after;
};

struct rewrite_settings {
    struct substitution {
        const char *match;
        const char *replace;
    } from, to, text;
};

struct reject_settings {
    const char *reason;
    const char *from; /* the patterns that must all match; NULL matches anything */
    const char *to;
    const char *text;
};

struct instance {
    const char *name;
    enum instance_type type;
    struct place place;   /* of its `type` key */
    uint64_t fingerprint; /* of its settings, for a reload to tell whether they changed */
    bool enabled;
    bool undecided; /* it is off only because `enable` is neither true nor false */
    bool paused;
    bool suspended;
    struct string_list filters; /* that a server's or a provider's messages go through */
    union {
        struct server_settings server;
        struct provider_settings provider;
        struct pool_settings pool;
        struct rewrite_settings rewrite;
        struct reject_settings reject;
    };
};

/* Sorted by name, disabled ones included. */
struct instance_list {
    struct instance *items;
    size_t count;
};

/* By "name" or "type.name". NULL if there is none. */
const struct instance *instance_find(struct instance_list instances, struct bytes name);

/* A copy that outlives its configuration. It has no `place`. */
struct instance instance_copy(const struct instance *instance, struct arena *arena);

/* As the `type` key has it. */
const char *instance_type_name(enum instance_type type);
