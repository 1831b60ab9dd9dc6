#include "kannel/parts.h"

#include <strings.h>

enum {
    SECONDS_MOST = 24 * 3600,
    INSTANCES_MOST = 256,
};

/* `longest` is 0 for the name of a host. */
static const struct text_row {
    const char *name, *key;
    size_t longest;
    bool required;
} text_rows[] = {
    {"host", "host", 0, true},
    {"our-host", "local.bind.host", 0, false},
    {"smsc-username", "username", 64, true},
    {"smsc-password", "password", 64, true},
    {"system-type", "systemType", 64, false},
    {"address-range", "addressRange", 40, false},
    {"service-type", "service", 5, false},
};

/* `absent` is Kannel's default where ours is another, and else -1. */
static const struct number_row {
    const char *name, *key;
    int64_t least, most, factor, absent;
} number_rows[] = {
    {"bind-addr-ton", "addressRangeTon", 0, UINT8_MAX, 1, -1},
    {"bind-addr-npi", "addressRangeNpi", 0, UINT8_MAX, 1, -1},
    {"max-pending-submits", "windowSize", 1, 100000, 1, 10},
    {"enquire-link-interval", "enquire.link.interval.millis", 0, SECONDS_MOST, 1000, -1},
    {"reconnect-delay", "reconnect.interval.millis", 0, SECONDS_MOST, 1000, 10},
    /* A part is sent again after twice request.tout. */
    {"wait-ack", "request.tout", 1, SECONDS_MOST, 500, -1},
    {"esm-class", "esm.class", 0, 3, 1, -1},
};

static bool is_host(const char *text)
{
    static const char characters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_:";
    return *text != '\0' && text[strspn(text, characters)] == '\0';
}

static void import_text(struct draft *draft, const struct provider *provider,
                        const struct text_row *row)
{
    struct kannel_setting *setting = row->required
                                         ? setting_require(draft->conf, provider->group, row->name)
                                         : setting_take(provider->group, row->name);
    if (setting == NULL || (!row->required && *setting->value == '\0'))
        return;
    if (row->longest == 0 && !is_host(setting->value))
        problems_error(draft->conf->problems, setting->place,
                       "%s must be a host's name or address, alone on its line", row->name);
    else if (row->longest > 0 && strlen(setting->value) > row->longest)
        problems_error(draft->conf->problems, setting->place, "%s is longer than %zu bytes",
                       row->name, row->longest);
    draft_set(draft, provider->name, row->key, setting->value);
}

static void import_number(struct draft *draft, const struct provider *provider,
                          const struct number_row *row)
{
    int64_t number = setting_number(draft->conf, setting_take(provider->group, row->name),
                                    row->least, row->most, row->absent);
    /* No wait here can be 0. */
    if (number >= 0)
        draft_set_number(draft, provider->name, row->key,
                         row->absent > 0 ? MAX(number * row->factor, 1) : number * row->factor);
}

static void import_version(struct draft *draft, const struct provider *provider)
{
    int64_t digits =
        setting_number(draft->conf, setting_take(provider->group, "interface-version"), 0, 99, -1);
    if (digits >= 0)
        draft_set_number(draft, provider->name, "interfaceVersion", digits / 10 * 16 + digits % 10);
}

static void import_numbering(struct draft *draft, const struct provider *provider,
                             const char *theirs, const char *ours)
{
    static const char *const fields[] = {"ton", "npi"};
    struct kannel_setting *pair[2];
    int64_t numbers[2]; /* -1 is Kannel's word for one that is not set */
    for (size_t i = 0; i < 2; i++) {
        pair[i] =
            setting_take(provider->group, arena_format(draft->arena, "%s-%s", theirs, fields[i]));
        numbers[i] = setting_number(draft->conf, pair[i], -1, UINT8_MAX, -1);
    }
    for (size_t i = 0; i < 2; i++) {
        if (numbers[i] >= 0 && numbers[1 - i] < 0)
            setting_remark(draft->conf, pair[i], FATE_DROPPED, "Kannel ignores it without %s-%s",
                           theirs, fields[1 - i]);
        else if (numbers[i] >= 0)
            draft_set_number(draft, provider->name,
                             arena_format(draft->arena, "%s.%s", ours, fields[i]), numbers[i]);
    }
    if (numbers[0] >= 0 && numbers[1] >= 0 && numbers[1] != 1)
        setting_remark(draft->conf, pair[1], FATE_CHANGED, "a number with a + is sent with NPI 1");
}

static void import_addressing(struct draft *draft, const struct provider *provider)
{
    import_numbering(draft, provider, "source-addr", "src.addr");
    import_numbering(draft, provider, "dest-addr", "dest.addr");
    struct kannel_setting *detect = setting_take(provider->group, "source-addr-autodetect");
    if (detect != NULL && !setting_is_true(draft->conf, detect)) {
        draft_set(draft, provider->name, "src.addr.autodetect", "false");
        setting_remark(draft->conf, detect, FATE_CHANGED,
                       "a sender with a + is still sent as international, without the +");
    }
}

static void import_charset(struct draft *draft, const struct provider *provider)
{
    static const struct {
        const char *name;
        bool is_latin1;
    } charsets[] = {{"ISO-8859-1", true}, {"ISO8859-1", true},     {"ISO_8859-1", true},
                    {"LATIN1", true},     {"WINDOWS-1252", false}, {"CP1252", false}};
    struct kannel_setting *setting = setting_take(provider->group, "alt-charset");
    if (setting == NULL || strcasecmp(setting->value, "GSM") == 0)
        return;
    for (size_t i = 0; i < COUNT_OF(charsets); i++) {
        if (strcasecmp(setting->value, charsets[i].name) != 0)
            continue;
        draft_set(draft, provider->name, "dcs.charset.ext", "0_ISO-8859-1");
        if (!charsets[i].is_latin1)
            setting_remark(draft->conf, setting, FATE_CHANGED,
                           "text is sent in ISO-8859-1, or as UCS-2 if it has more than that");
        return;
    }
    setting_remark(draft->conf, setting, FATE_DROPPED,
                   "text is sent in the GSM alphabet; dcs.charset.map offers only ISO-8859-1 and "
                   "UCS-2 besides");
}

static void import_tls(struct draft *draft, const struct provider *provider)
{
    struct kannel_setting *setting = setting_take(provider->group, "use-ssl");
    if (!setting_is_true(draft->conf, setting))
        return;
    draft_set(draft, provider->name, "ssl", "true");
    setting_remark(draft->conf, setting, FATE_CHANGED,
                   "the provider's certificate must name its host and lead to a known authority; "
                   "see ssl.ca and ssl.trustAll");
}

/* Kannel matches receipts among all providers with one smsc-id. */
static void import_receipts(struct draft *draft, const struct provider *provider, const char *ids)
{
    draft_set(draft, provider->name, "msg.hash.prefix", ids);
    /* 0 and 3 have one base on both sides, and such ids match as they are. */
    int64_t type =
        setting_number(draft->conf, setting_take(provider->group, "msg-id-type"), 0, 3, 0);
    if (type == 1 || type == 2)
        draft_set_number(draft, provider->name, "msg.id.type", type);
}

struct binds {
    int64_t port;
    bool transceives, transmits, receives;
};

static struct provider add_provider(struct draft *draft, struct kannel_group *group,
                                    const char *wish, const char *ids, struct binds binds)
{
    struct kannel_conf *conf = draft->conf;
    struct kannel_setting *dead_start = setting_take(group, "dead-start");
    bool dead = setting_is_true(conf, dead_start);
    if (dead)
        setting_remark(conf, dead_start, FATE_CHANGED,
                       "the provider has enable=false, though Kannel 1.4.5 binds such a link");
    struct provider provider = {
        .name = draft_instance(draft, wish, "smppclient", !dead),
        .group = group,
        .instances = setting_number(conf, setting_take(group, "instances"), 1, INSTANCES_MOST, 1),
        .rate = setting_rate(conf, setting_take(group, "throughput")),
    };
    draft->imported->provider_count++;
    for (size_t i = 0; i < COUNT_OF(text_rows); i++)
        import_text(draft, &provider, &text_rows[i]);
    draft_set_number(draft, provider.name, "port", binds.port);
    draft_set_number(draft, provider.name, "connections.transceivers",
                     binds.transceives * provider.instances);
    if (binds.transmits)
        draft_set_number(draft, provider.name, "connections.transmitters", provider.instances);
    if (binds.receives)
        draft_set_number(draft, provider.name, "connections.receivers", provider.instances);
    /* Each of Kannel's instances has the whole throughput, and our binds share one. */
    double rate = provider.rate * (double)provider.instances;
    if (rate > 0)
        draft_set(draft, provider.name, "tps", arena_format(draft->arena, "%.10g", rate));
    for (size_t i = 0; i < COUNT_OF(number_rows); i++)
        import_number(draft, &provider, &number_rows[i]);
    import_version(draft, &provider);
    import_addressing(draft, &provider);
    import_charset(draft, &provider);
    import_tls(draft, &provider);
    import_receipts(draft, &provider, ids ? ids : provider.name);
    return provider;
}

/* The tables choose by prefixes and names, which they can set against each other. */
static bool has_plain_routing(struct draft *draft, const struct provider *provider)
{
    static const char *const limits[] = {"allowed-smsc-id-regex", "denied-smsc-id-regex",
                                         "allowed-prefix-regex", "denied-prefix-regex"};
    bool plain = true;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct kannel_setting *setting = setting_take(provider->group, limits[i]);
        setting_remark(draft->conf, setting, FATE_BLOCKED,
                       "expressions are not made into routes, so no rule sends to %s; write its "
                       "rules, or import again with a list in place of this",
                       provider->name);
        plain = plain && setting == NULL;
    }
    return plain;
}

static void import_smpp(struct draft *draft, struct kannel_group *group)
{
    struct kannel_conf *conf = draft->conf;
    struct kannel_setting *id = setting_take(group, "smsc-id");
    struct kannel_setting *receiving = setting_take(group, "receive-port");
    int64_t port = setting_number(conf, setting_take(group, "port"), 0, UINT16_MAX, 0);
    int64_t receive_port = setting_number(conf, receiving, 0, UINT16_MAX, 0);
    bool transceives = setting_is_true(conf, setting_take(group, "transceiver-mode"));
    if (transceives && receive_port != 0) {
        setting_remark(conf, receiving, FATE_DROPPED, "a transceiver receives on its one port");
        receive_port = 0;
    }
    if (port == 0 && receive_port == 0)
        problems_error(conf->problems, group->settings.items[0].place,
                       "this smsc group needs a port, or without transceiver-mode a receive-port");

    const char *ids = id != NULL && *id->value != '\0' ? id->value : NULL;
    bool apart = port != 0 && receive_port != 0 && receive_port != port;
    struct provider provider =
        add_provider(draft, group, ids ? ids : "smsc", ids,
                     (struct binds){port ? port : receive_port, transceives,
                                    port != 0 && !transceives, receive_port != 0 && !apart});
    if (ids != NULL && strcmp(ids, provider.name) != 0)
        setting_remark(conf, id, FATE_CHANGED, "the provider is named %s, also in callbacks",
                       provider.name);
    if (port != 0 && has_plain_routing(draft, &provider) &&
        filters_import_for_provider(draft, &provider))
        *ARRAY_ADD(draft->arena, draft->providers) = provider;
    if (apart && conf->problems->error_count == 0)
        add_provider(draft, group, arena_format(draft->arena, "%s-receiver", provider.name),
                     ids ? ids : provider.name, (struct binds){receive_port, .receives = true});
}

void providers_import(struct draft *draft)
{
    EACH_GROUP(group, draft->conf, "smsc") {
        struct kannel_setting *protocol = setting_require(draft->conf, group, "smsc");
        if (protocol != NULL && strcmp(protocol->value, "smpp") == 0)
            import_smpp(draft, group);
        else
            group_leave_out(group, FATE_DROPPED,
                            "the link is left out, as only smsc = smpp is spoken here; its "
                            "messages take another link that allows them, or fail");
    }
}
