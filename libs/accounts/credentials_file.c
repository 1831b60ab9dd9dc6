#include "accounts/credentials_file.h"

#include "accounts/password.h"
#include "syntax/restriction.h"
#include "syntax/yaml_tree.h"

enum {
    MOST_GUESSES = 4000,
};

struct parser {
    const char *name;
    struct arena *arena;
    struct problems *problems;
    size_t guesses;
};

static struct place place_of(const struct parser *parser, const struct node *node)
{
    return (struct place){parser->name, node->line};
}

#define REFUSE(parser, node, ...) \
    problems_error((parser)->problems, place_of(parser, node), __VA_ARGS__)

/* Numbers stay as they are written, so the password 007 keeps its zeros. */
static const char *read_text(struct parser *parser, const char *field, const struct node *node)
{
    struct bytes text = node->text;
    if (text.data == NULL || memchr(text.data, '\0', text.size) != NULL) {
        REFUSE(parser, node, "%s must be plain text; put it in quotes if it starts with [ or {",
               field);
        return NULL;
    }
    return text.size == 0 || node->kind == NODE_NULL ? NULL : arena_string(parser->arena, text);
}

/* A template that lost its value must not lift the restriction. */
static const char *read_item(struct parser *parser, const char *field, const struct node *node)
{
    if (node->kind != NODE_NULL && (node->kind != NODE_SCALAR || node->text.size > 0))
        return read_text(parser, field, node);
    REFUSE(parser, node, "%s has an empty value; fill it in, or write [] to allow any", field);
    return NULL;
}

static void add_account(struct parser *parser, const struct node *node,
                        struct credential_entry *entry)
{
    const char *account = read_item(parser, "accounts", node);
    if (account != NULL)
        *ARRAY_ADD(parser->arena, entry->accounts) = account;
}

static void add_allowed_ips(struct parser *parser, const struct node *node,
                            struct credential_entry *entry)
{
    struct bytes rest = bytes_of(read_item(parser, "allowedIps", node));
    for (struct bytes item; bytes_split(&rest, BYTES(","), &item);) {
        if (!cidr_parse(bytes_trim(item), ARRAY_ADD(parser->arena, entry->allowed_ips))) {
            REFUSE(parser, node,
                   "allowedIps has \"%.*s\"; expected an address, or a range such as 192.0.2.0/24",
                   BYTES_ARGUMENTS(bytes_head(item, 60)));
        }
    }
}

/* An empty one is refused too: a template that lost its secret must not turn signing off. */
static void add_callback_secret(struct parser *parser, const struct node *node,
                                struct credential_entry *entry)
{
    struct bytes key;
    if (!callback_secret_parse(node->text, parser->arena, &key))
        REFUSE(parser, node,
               "callbackSecret must be whsec_ and then %d to %d bytes in base64; "
               "make one with: echo whsec_$(openssl rand -base64 32)",
               CALLBACK_KEY_SHORTEST, CALLBACK_KEY_LONGEST);
    else if (entry->callback_keys.count == CALLBACK_MOST_KEYS)
        REFUSE(parser, node, "callbackSecret lists more than %d secrets", CALLBACK_MOST_KEYS);
    else
        *ARRAY_ADD(parser->arena, entry->callback_keys) = key;
}

static void read_type(struct parser *parser, const struct node *node,
                      struct credential_entry *entry)
{
    if (bytes_equal_ignoring_case(node->text, BYTES("HTTP")))
        entry->type = CREDENTIAL_HTTP;
    else if (bytes_equal_ignoring_case(node->text, BYTES("SMPP")))
        entry->type = CREDENTIAL_SMPP;
    else
        REFUSE(parser, node, "type is \"%.*s\"; expected HTTP or SMPP",
               BYTES_ARGUMENTS(bytes_head(node->text, 20)));
}

static void read_max_rate(struct parser *parser, const struct node *node,
                          struct credential_entry *entry)
{
    const char *text = (const char *)node->text.data;
    char *end = NULL;
    double rate = text ? strtod(text, &end) : -1;
    if (rate >= 0 && rate <= 1e9 && end != text && *end == '\0')
        entry->limits.most_rate = rate;
    else
        REFUSE(parser, node, "maxRate must be a number of messages a second, or 0 for no limit");
}

static void read_max_queued(struct parser *parser, const struct node *node,
                            struct credential_entry *entry)
{
    int64_t count;
    if (bytes_to_integer(node->text, &count) && count >= 0)
        entry->limits.most_queued = (uint64_t)count;
    else
        REFUSE(parser, node, "maxQueued must be a whole number, or 0 for no limit");
}

static void read_max_priority(struct parser *parser, const struct node *node,
                              struct credential_entry *entry)
{
    int64_t priority;
    entry->limits.caps_priority = true;
    if (bytes_to_integer(node->text, &priority) && priority >= 0 && priority <= 3)
        entry->limits.highest_priority = (uint8_t)priority;
    else
        REFUSE(parser, node, "maxPriority must be 0, 1, 2 or 3");
}

static const struct field {
    const char *name;
    size_t text_offset; /* of where it goes, if there is no `read` */
    void (*read)(struct parser *, const struct node *, struct credential_entry *);
    bool is_list; /* `read` takes one item */
} fields[] = {
    {"type", .read = read_type},
    {"systemId", .text_offset = offsetof(struct credential_entry, system_id)},
    {"password", .text_offset = offsetof(struct credential_entry, password)},
    {"passwordHash", .text_offset = offsetof(struct credential_entry, password_hash)},
    {"apiKey", .text_offset = offsetof(struct credential_entry, api_key)},
    {"accountId", .text_offset = offsetof(struct credential_entry, account_id)},
    {"accounts", .read = add_account, .is_list = true},
    {"allowedIps", .read = add_allowed_ips, .is_list = true},
    {"callbackSecret", .read = add_callback_secret, .is_list = true},
    {"maxRate", .read = read_max_rate},
    {"maxQueued", .read = read_max_queued},
    {"maxPriority", .read = read_max_priority},
};

static void read_field(struct parser *parser, const struct field *field, const struct node *value,
                       struct credential_entry *entry)
{
    if (field->read == NULL) {
        *(const char **)((char *)entry + field->text_offset) =
            read_text(parser, field->name, value);
    } else if (field->is_list && value->kind == NODE_SEQUENCE) {
        for (const struct node *item = value->first; item != NULL; item = item->next)
            field->read(parser, item, entry);
    } else {
        field->read(parser, value, entry);
    }
}

static const struct field *find_field(const struct node *key)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (bytes_is(key->text, fields[i].name))
            return &fields[i];
    }
    return NULL;
}

/* Comparing is too slow for a million unknown fields, of which only the first are shown. */
static const struct field *guess_field(struct parser *parser, const char *name)
{
    if (++parser->guesses > MOST_GUESSES)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (name_is_near(name, fields[i].name))
            return &fields[i];
    }
    return NULL;
}

static bool holds_an_address(const struct node *value)
{
    struct cidr cidr;
    if (value->kind == NODE_SEQUENCE && value->first != NULL)
        value = value->first;
    return value->kind == NODE_SCALAR && cidr_parse(value->text, &cidr);
}

static void report_unknown_field(struct parser *parser, const struct node *key)
{
    const char *name = key->text.data ? (const char *)key->text.data : "";
    const struct field *nearest = guess_field(parser, name);
    bool restricts =
        nearest != NULL || name_suggests_restriction(name) || holds_an_address(key->next);
    const char *effect = restricts ? ", so more would pass than it says" : "";
    const char *hint =
        nearest ? arena_format(parser->arena, "; did you mean %s?", nearest->name) : "";

    /* "{password:secret}" and "{password: a,b}" make a field of a secret, so it is not repeated. */
    if (key->next->kind == NODE_NULL)
        (restricts ? problems_error : problems_warning)(
            parser->problems, place_of(parser, key),
            "an unknown field without a value has no effect%s; is the blank after a colon missing?",
            effect);
    else
        (restricts ? problems_error : problems_warning)(parser->problems, place_of(parser, key),
                                                        "the field %.40s has no effect here%s%s",
                                                        name, effect, hint);
}

static void read_fields(struct parser *parser, const struct node *mapping,
                        struct credential_entry *entry)
{
    bool seen[COUNT_OF(fields)] = {0};
    for (const struct node *key = mapping->first; key != NULL; key = key->next->next) {
        const struct field *field = find_field(key);
        if (bytes_is(key->text, "<<")) {
            /* Ignoring it could drop an allowedIps. */
            REFUSE(parser, key, "merge keys (<<) are not supported; write the fields out");
        } else if (field == NULL) {
            report_unknown_field(parser, key);
        } else {
            if (seen[field - fields])
                REFUSE(parser, key, "%s is given twice; a new credential starts with \"- \"",
                       field->name);
            seen[field - fields] = true;
            read_field(parser, field, key->next, entry);
        }
    }
}

static bool read_entry(struct parser *parser, const struct node *node,
                       struct credential_entry *entry)
{
    size_t errors_before = parser->problems->error_count;
    *entry =
        (struct credential_entry){.place = place_of(parser, node), .type = CREDENTIAL_TYPE_COUNT};
    if (node->kind != NODE_MAPPING) {
        REFUSE(parser, node, "a credential must have fields, such as type, systemId and password");
        return false;
    }
    read_fields(parser, node, entry);
    if (parser->problems->error_count == errors_before && entry->type == CREDENTIAL_TYPE_COUNT)
        REFUSE(parser, node, "this credential has no type; expected HTTP or SMPP");
    if (entry->password_hash != NULL && entry->password != NULL)
        REFUSE(parser, node, "this credential has both a password and a passwordHash; keep one");
    else if (entry->password_hash != NULL && !password_hash_is_usable(entry->password_hash))
        REFUSE(parser, node,
               "passwordHash is not a whole yescrypt, scrypt, bcrypt or SHA-crypt hash; "
               "make one with 'sendium hash-password'");
    return parser->problems->error_count == errors_before;
}

/* Beside the list, a file may keep values for aliases to name. */
static void check_outer_key(struct parser *parser, const struct node *key)
{
    if (key->text.data == NULL || key->next->anchored || key->next->kind == NODE_MAPPING)
        return;
    const struct field *field = guess_field(parser, (const char *)key->text.data);
    if (field != NULL)
        REFUSE(parser, key, "%s belongs to no credential; indent it like the other fields of one",
               field->name);
}

/* The first entry of the list; NULL if there is none. */
static const struct node *find_entries(struct parser *parser, const struct node *documents)
{
    const struct node *list = NULL;
    for (const struct node *root = documents->first; root != NULL; root = root->next) {
        const struct node *key = root->kind == NODE_MAPPING ? root->first : NULL;
        for (; key != NULL; key = key->next->next) {
            if (!bytes_is(key->text, "credentials")) {
                check_outer_key(parser, key);
                continue;
            }
            if (list != NULL) {
                REFUSE(parser, key, "\"credentials:\" is given twice; join the two lists");
                return NULL;
            }
            list = key->next;
        }
    }
    if (list != NULL && (list->kind == NODE_SEQUENCE || list->kind == NODE_NULL))
        return list->first;

    /* An empty file is refused too, or a reload during a save would lock everyone out. */
    problems_error(parser->problems, (struct place){parser->name, list ? list->line : 1},
                   "expected \"credentials:\" and a list, with \"- \" before each entry");
    return NULL;
}

void credentials_file_parse(const char *name, struct bytes text, struct arena *arena,
                            struct problems *problems, credential_taker *take, void *context)
{
    struct parser parser = {.name = name, .arena = arena, .problems = problems};
    struct arena scratch = {0};
    const struct node *documents = yaml_tree_parse(name, text, &scratch, problems);
    const struct node *node = documents ? find_entries(&parser, documents) : NULL;
    for (; node != NULL; node = node->next) {
        struct credential_entry entry;
        if (read_entry(&parser, node, &entry))
            take(context, &entry, problems);
    }
    arena_free(&scratch);
}
