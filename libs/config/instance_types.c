#include "config/instance_types.h"

#include "base/clock.h"
#include "config/provider_values.h"

#define COMMON(...) KEY(struct instance, __VA_ARGS__)
#define SERVER(name, field, ...) COMMON(name, server.field, __VA_ARGS__)
#define PROVIDER(name, field, ...) COMMON(name, provider.field, __VA_ARGS__)

static const struct key common_keys[] = {
    COMMON("enable", enabled, KEY_BOOLEAN, "false"),
    COMMON("pause", paused, KEY_BOOLEAN, "false", .restricts = true),
    COMMON("suspend", suspended, KEY_BOOLEAN, "false", .restricts = true),
};

static const struct key server_keys[] = {
    COMMON("filters.beforeInsertMessage", filters, KEY_STRINGS, NULL, .restricts = true),
    SERVER("srv.enabled", listeners[LISTENER_PLAIN].enabled, KEY_BOOLEAN, "true"),
    SERVER("srv.host", listeners[LISTENER_PLAIN].host, KEY_TEXT, "0.0.0.0", .restricts = true),
    SERVER("srv.port", listeners[LISTENER_PLAIN].port, KEY_INTEGER, "0", .strict = true),
    SERVER("srv.tls.enabled", listeners[LISTENER_TLS].enabled, KEY_BOOLEAN, "false", .strict = true,
           .restricts = true),
    SERVER("srv.tls.host", listeners[LISTENER_TLS].host, KEY_TEXT, NULL, .restricts = true),
    SERVER("srv.tls.port", listeners[LISTENER_TLS].port, KEY_INTEGER, "0", .strict = true),
    SERVER("srv.tls.proxy", listeners[LISTENER_TLS].proxied, KEY_BOOLEAN, "false", .strict = true),
    SERVER("srv.tls.cert", tls_certificate, KEY_TEXT, NULL),
    SERVER("srv.tls.key", tls_key, KEY_TEXT, NULL),
    SERVER("srv.tls.reload", tls_reload, KEY_BOOLEAN, "true"),
    SERVER("srv.proxy.enabled", listeners[LISTENER_PROXY].enabled, KEY_BOOLEAN, "false"),
    SERVER("srv.proxy.port", listeners[LISTENER_PROXY].port, KEY_INTEGER, "2777", .strict = true),
    SERVER("srv.proxy.trusted", trusted_proxies, KEY_CIDRS, NULL, .restricts = true),
    SERVER("srv.systemId", system_id, KEY_TEXT, "Sendium", .most = 15),
    SERVER("srv.bindTimeout", bind_timeout, KEY_DURATION, "5000", .unit = 1),
    SERVER("srv.maxInactivityTime", inactivity_timeout, KEY_DURATION, "60", .unit = MINUTE),
    SERVER("srv.maxConnections", most_connections, KEY_INTEGER, "1000", .restricts = true),
    SERVER("srv.maxConnectionsPerIP", most_connections_per_ip, KEY_INTEGER, "0", .restricts = true),
    SERVER("conf.maxConnectionsPerUser.default", any_account.most_connections, KEY_INTEGER, "0",
           .restricts = true),
    SERVER("conf.maxRate.default", any_account.most_rate, KEY_RATE, "0", .restricts = true),
    SERVER("conf.maxPending.default", any_account.window, KEY_INTEGER, "1000", .least = 1,
           .most = 100000),
    SERVER("conf.responseTout.default", any_account.response_timeout, KEY_DURATION, "30000",
           .unit = 1, .least = 1),
    SERVER("conf.writeTimeout.default", any_account.write_timeout, KEY_DURATION, "30000",
           .unit = 1),
    SERVER("ptrn.valid.receiver", receiver_pattern, KEY_PATTERN, "[+]?[0-9]{10,20}",
           .restricts = true),
    SERVER("forward.dlrs", forward_receipts, KEY_BOOLEAN, "true"),
    SERVER("flag.reverseDlrSrcDst", reverse_receipt_addresses, KEY_BOOLEAN, "false"),
    SERVER("charset.gsm", charset_gsm, KEY_TEXT, "GSM", .check = check_text_charset),
    SERVER("charset.latin1", charset_latin1, KEY_TEXT, "ISO-8859-1", .check = check_text_charset),
    SERVER("charset.ucs2", charset_ucs2, KEY_TEXT, "UCS-2", .check = check_text_charset),
    SERVER("log.pdus", log_pdus, KEY_BOOLEAN, "false"),
    SERVER("log.bytes", log_bytes, KEY_BOOLEAN, "false"),
    SERVER("log.pdus.exclude", unlogged_commands, KEY_INTEGERS, "21,2147483669"),
    SERVER("reassembling.timeoutMillis", reassembly_timeout, KEY_DURATION, "30000", .unit = 1),
};

static const struct key provider_keys[] = {
    COMMON("filters.beforeDoMessage", filters, KEY_STRINGS, NULL, .restricts = true),
    PROVIDER("host", host, KEY_TEXT, "localhost"),
    PROVIDER("port", port, KEY_INTEGER, "27777", .strict = true),
    PROVIDER("username", system_id, KEY_VERBATIM, "smsp", .most = 64),
    PROVIDER("password", password, KEY_VERBATIM, "psms", .most = 64),
    PROVIDER("systemType", system_type, KEY_VERBATIM, "", .most = 64),
    PROVIDER("interfaceVersion", interface_version, KEY_INTEGER, "52"),
    PROVIDER("addressRange", address_range, KEY_VERBATIM, "", .most = 40),
    PROVIDER("addressRangeTon", address_range_ton, KEY_INTEGER, "0"),
    PROVIDER("addressRangeNpi", address_range_npi, KEY_INTEGER, "0"),
    PROVIDER("connections.transceivers", transceivers, KEY_INTEGER, "1", .most = 256),
    PROVIDER("connections.transmitters", transmitters, KEY_INTEGER, "0", .most = 256),
    PROVIDER("connections.receivers", receivers, KEY_INTEGER, "0", .most = 256),
    PROVIDER("local.bind.host", local_host, KEY_TEXT, NULL),
    PROVIDER("extra.hosts", extra_hosts, KEY_ENDPOINTS, NULL),
    PROVIDER("backup.hosts", backup_hosts, KEY_ENDPOINTS, NULL),
    PROVIDER("windowSize", window, KEY_INTEGER, "100", .least = 1, .most = 100000,
             .restricts = true),
    PROVIDER("tps", tps, KEY_RATE, "0", .restricts = true),
    PROVIDER("ssl", tls, KEY_BOOLEAN, "false", .strict = true, .restricts = true),
    PROVIDER("ssl.trustAll", tls_trust_all, KEY_BOOLEAN, "false", .strict = true),
    PROVIDER("ssl.ca", tls_authorities, KEY_TEXT, NULL, .restricts = true),

    PROVIDER("con.tout", connect_timeout, KEY_DURATION, "10000", .unit = 1, .least = 1),
    PROVIDER("request.tout", request_timeout, KEY_DURATION, "30000", .unit = 1, .least = 1),
    PROVIDER("enquire.link.interval.millis", enquire_interval, KEY_DURATION, "30000", .unit = 1),
    PROVIDER("enquire.link.consecutiveErrors", enquire_tries, KEY_INTEGER, "1", .most = 1000),
    PROVIDER("enquire.link.noTrafficOnly", enquire_when_idle, KEY_BOOLEAN, "false"),
    PROVIDER("reconnection.stability.threshold.millis", stable_after, KEY_DURATION, "5000",
             .unit = 1),
    PROVIDER("reconnect.interval.millis", reconnect_interval, KEY_DURATION, "60000", .unit = 1,
             .least = 1),
    PROVIDER("unbind.timeout.millis", unbind_timeout, KEY_DURATION, "5000", .unit = 1),
    PROVIDER("suspension.stopMessages.ms", skip_after, KEY_INTEGER, "-1", .least = -1),

    PROVIDER("src.addr.ton", source_ton, KEY_INTEGER, "2"),
    PROVIDER("src.addr.npi", source_npi, KEY_INTEGER, "1"),
    PROVIDER("src.addr.autodetect", source_autodetect, KEY_BOOLEAN, "true"),
    PROVIDER("dest.addr.ton", destination_ton, KEY_INTEGER, "2"),
    PROVIDER("dest.addr.npi", destination_npi, KEY_INTEGER, "1"),
    PROVIDER("esm.class", esm_class, KEY_INTEGER, "3"),
    PROVIDER("esm.class.override", esm_class_override, KEY_BOOLEAN, "false"),
    PROVIDER("service", service_type, KEY_TEXT, NULL),
    PROVIDER("priority", priority_flag, KEY_TEXT, NULL, .check = check_priority_flag),
    PROVIDER("ccat.8bit", short_reference, KEY_BOOLEAN, "true"),
    PROVIDER("dcs.charset.map", charsets, KEY_PAIRS, "0_GSM,1_GSM,3_ISO-8859-1,8_UCS-2,4_HEX",
             .check = check_charset_map),
    PROVIDER("dcs.charset.ext", more_charsets, KEY_PAIRS, NULL, .check = check_charset_map),
    PROVIDER("msgType.dcs.map", codings, KEY_PAIRS, "0_0,11_8,10_4", .check = check_coding_map),
    PROVIDER("dlr.charset.fixed", receipt_charset, KEY_TEXT, NULL, .check = check_text_charset),
    PROVIDER("ccat.method", concatenation, KEY_CHOICE, "UDH", CHOICES("UDH", "SAR", "PAYLOAD")),
    PROVIDER("dlr.always", always_ask_receipt, KEY_BOOLEAN, "false"),
    PROVIDER("dlr.parts", receipt_parts, KEY_CHOICE, "ALL", CHOICES("ALL", "FIRST", "LAST")),
    PROVIDER("dlr.accepted.final", accepted_is_final, KEY_BOOLEAN, "false"),
    PROVIDER("dlr.errcodes", receipt_errors, KEY_PAIRS, NULL),
    PROVIDER("resp.errcodes", response_errors, KEY_PAIRS, NULL),

    PROVIDER("status.retry.worker", retry_statuses, KEY_INTEGERS, NULL),
    PROVIDER("status.retry.router", reroute_statuses, KEY_INTEGERS, NULL),
    PROVIDER("status.fail", fail_statuses, KEY_INTEGERS, NULL),
    PROVIDER("status.default", default_action, KEY_CHOICE, NULL,
             CHOICES("AUTO", "RETRY_WORKER", "RETRY_ROUTER", "FAIL")),
    PROVIDER("retry.first", retry_first, KEY_DURATION, "1s", .unit = 1, .least = 1, .strict = true),
    PROVIDER("retry.longest", retry_longest, KEY_DURATION, "60s", .unit = 1, .least = 1,
             .strict = true),
    PROVIDER("maxRetries", most_attempts, KEY_INTEGER, "0"),
    PROVIDER(
        "fail.action.worker.type", retry_action, KEY_CHOICE, "RE_ENQUEUE_WORKER",
        CHOICES("RE_ENQUEUE_WORKER", "SLEEP", "RE_ENQUEUE_WORKER_DELAYED", "RE_ENQUEUE_ROUTER")),
    PROVIDER("fail.action.worker.sleep", retry_sleep, KEY_DURATION, "0", .unit = 1),
    PROVIDER("fail.action.delayed.delay", retry_delay, KEY_DURATION, "5000", .unit = 1),
    PROVIDER("fail.action.router.sleep", reroute_sleep, KEY_DURATION, "0", .unit = 1),
    PROVIDER("request.resends", most_resends, KEY_INTEGER, "3", .most = 100, .strict = true),
    PROVIDER("msg.id.type", id_type, KEY_CHOICE, "0", CHOICES("0", "1", "2")),
    PROVIDER("msg.hash.prefix", id_group, KEY_TEXT, NULL),

    PROVIDER("forward.mo.url", forward_url, KEY_URL, NULL, .most = 2048),
    PROVIDER("forward.mo.format", forward_format, KEY_CHOICE, "JSON", CHOICES("JSON", "FORM")),
    PROVIDER("reassembling.timeoutMillis", reassembly_timeout, KEY_DURATION, "60000", .unit = 1,
             .least = 1),

    PROVIDER("log.pdus", log_pdus, KEY_BOOLEAN, "false"),
    PROVIDER("log.bytes", log_bytes, KEY_BOOLEAN, "false"),
    PROVIDER("log.pdus.exclude", unlogged_commands, KEY_INTEGERS, "21,2147483669"),
};

static const struct key pool_keys[] = {
    COMMON("members", pool.members, KEY_STRINGS, NULL),
    COMMON("fallback", pool.fallback, KEY_STRINGS, NULL),
    COMMON("evacuate.after", pool.evacuate_after, KEY_DURATION, "10s", .strict = true),
};

static const struct key rewrite_keys[] = {
    COMMON("from.match", rewrite.from.match, KEY_TEXT, NULL, .restricts = true),
    COMMON("from.replace", rewrite.from.replace, KEY_TEXT, NULL),
    COMMON("to.match", rewrite.to.match, KEY_TEXT, NULL, .restricts = true),
    COMMON("to.replace", rewrite.to.replace, KEY_TEXT, NULL),
    COMMON("text.match", rewrite.text.match, KEY_TEXT, NULL, .restricts = true),
    COMMON("text.replace", rewrite.text.replace, KEY_TEXT, NULL),
};

static const struct key reject_keys[] = {
    COMMON("reason", reject.reason, KEY_TEXT, NULL, .most = 200),
    COMMON("from.match", reject.from, KEY_TEXT, NULL, .restricts = true),
    COMMON("to.match", reject.to, KEY_TEXT, NULL, .restricts = true),
    COMMON("text.match", reject.text, KEY_TEXT, NULL, .restricts = true),
};

const struct key_table instance_common_keys = KEY_TABLE(common_keys);

const struct instance_description instance_types[INSTANCE_TYPE_COUNT] = {
    [INSTANCE_SMPP_SERVER] = {"smppserver", KEY_TABLE(server_keys)},
    [INSTANCE_SMPP_CLIENT] = {"smppclient", KEY_TABLE(provider_keys)},
    [INSTANCE_POOL] = {"pool", KEY_TABLE(pool_keys)},
    [INSTANCE_REWRITE] = {"rewrite", KEY_TABLE(rewrite_keys)},
    [INSTANCE_REJECT] = {"reject", KEY_TABLE(reject_keys)},
};
