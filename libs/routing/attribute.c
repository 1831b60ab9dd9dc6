#include "routing/attribute.h"

#include "base/clock.h"
#include "config/provider_values.h"
#include "sms/coding.h"
#include "sms/text.h"
#include "sms/udh.h"

static struct value number(int64_t value)
{
    return (struct value){.number = value};
}

static struct value text(struct bytes value)
{
    return (struct value){.text = value};
}

static struct bytes or_else(struct bytes value, struct bytes otherwise)
{
    return value.data ? value : otherwise;
}

static struct buffer *fresh_scratch(struct subject *subject)
{
    buffer_clear(&subject->scratch);
    return &subject->scratch;
}

struct value address_value(const struct address *address)
{
    return (struct value){.text = or_else(address->text, BYTES("")),
                          .international = address->ton == TON_INTERNATIONAL};
}

static struct value read_from(struct subject *subject)
{
    return address_value(&subject->envelope->from);
}

static struct value read_to(struct subject *subject)
{
    return address_value(&subject->envelope->to);
}

struct value body_value(struct subject *subject)
{
    if (!subject->body_known) {
        buffer_clear(&subject->body);
        text_decode(subject->envelope->body, subject->envelope->alphabet, &subject->body);
        subject->body_known = true;
    }
    return text(buffer_bytes(&subject->body));
}

static struct value read_login(struct subject *subject)
{
    return text(subject->envelope->login);
}

static struct value read_owner(struct subject *subject)
{
    return text(or_else(subject->envelope->account, subject->envelope->login));
}

static struct value read_message_center(struct subject *subject)
{
    struct bytes absent = subject->envelope->origin == ORIGIN_SMPP ? BYTES("") : bytes_of(NULL);
    return text(or_else(subject->envelope->message_center, absent));
}

static struct value read_type(struct subject *subject)
{
    uint8_t alphabet = subject->envelope->alphabet;
    return number(alphabet == ALPHABET_BINARY ? TYPE_BINARY
                  : alphabet == ALPHABET_UCS2 ? TYPE_UCS2
                                              : TYPE_TEXT);
}

static struct value read_data_coding(struct subject *subject)
{
    return number(subject->envelope->data_coding);
}

static struct value read_priority(struct subject *subject)
{
    return number(subject->envelope->priority);
}

static struct value read_acked(struct subject *subject)
{
    return number(subject->envelope->origin != ORIGIN_SMPP || subject->envelope->receipt_mask != 0);
}

static struct value read_header(struct subject *subject)
{
    const struct envelope *envelope = subject->envelope;
    /* Once the parts are joined, no one header of theirs is the message's. */
    struct concatenation concatenation =
        envelope->concatenation.number ? envelope->concatenation : (struct concatenation){0};
    if (udh_size(envelope->udh, concatenation) == 0)
        return text(bytes_of(NULL));

    struct buffer header = {0};
    udh_append(&header, envelope->udh, concatenation);
    buffer_append_hex(fresh_scratch(subject), buffer_bytes(&header));
    buffer_free(&header);
    return text(buffer_bytes(&subject->scratch));
}

static struct value read_class(struct subject *subject)
{
    struct coding_options options = coding_read(subject->envelope->data_coding);
    return number(options.has_class ? options.message_class : 0);
}

static struct value minutes_until(const struct envelope *envelope, int64_t instant)
{
    if (instant == 0)
        return number(-1);
    double minutes = ((double)instant - (double)envelope->accepted_at) / MINUTE + 0.5;
    return number((int64_t)MAX(MIN(minutes, INT32_MAX), 0));
}

static struct value read_validity(struct subject *subject)
{
    return minutes_until(subject->envelope, subject->envelope->expires_at);
}

static struct value read_deferral(struct subject *subject)
{
    return minutes_until(subject->envelope, subject->envelope->not_before);
}

static struct value field(const struct subject *subject, size_t index)
{
    return text(or_else(subject->envelope->fields[index], BYTES("null")));
}

static struct value read_field1(struct subject *subject)
{
    return field(subject, 0);
}

static struct value read_field2(struct subject *subject)
{
    return field(subject, 1);
}

static struct value read_field3(struct subject *subject)
{
    return field(subject, 2);
}

static struct value read_field4(struct subject *subject)
{
    return field(subject, 3);
}

static struct value read_timestamp(struct subject *subject)
{
    struct buffer *out = fresh_scratch(subject);
    if (subject->envelope->origin == ORIGIN_SMPP)
        buffer_append_string(out, clock_format(subject->envelope->accepted_at).text);
    return text(buffer_bytes(out));
}

static struct value read_serial(struct subject *subject)
{
    buffer_append_string(fresh_scratch(subject), message_id_format(subject->envelope->id).text);
    return text(buffer_bytes(&subject->scratch));
}

static struct value read_arrival(struct subject *subject)
{
    return number(subject->envelope->accepted_at);
}

static struct value read_returns(struct subject *subject)
{
    return number(subject->returns);
}

static struct value read_last_provider(struct subject *subject)
{
    if (subject->last_provider.size == 0)
        return text(bytes_of(NULL));
    buffer_format(fresh_scratch(subject), "smppclient.%.*s",
                  BYTES_ARGUMENTS(subject->last_provider));
    return text(buffer_bytes(&subject->scratch));
}

static struct value read_queue_size(struct subject *subject)
{
    return number(subject->queue_size);
}

static const struct attribute attributes[] = {
    {"from", VALUE_TEXT, .read = read_from},
    {"to", VALUE_TEXT, .read = read_to},
    {"body", VALUE_TEXT, .read = body_value},
    {"login", VALUE_TEXT, .read = read_login},
    {"owner_id", VALUE_TEXT, .read = read_owner},
    {"message_center", VALUE_TEXT, .read = read_message_center},
    {"type", VALUE_INTEGER, .read = read_type},
    {"dcs", VALUE_BYTE, .read = read_data_coding},
    {"priority", VALUE_INTEGER, .read = read_priority},
    {"acked", VALUE_BOOLEAN, .read = read_acked},
    {"binheader", VALUE_TEXT, .read = read_header},
    {"mclass", VALUE_INTEGER, .read = read_class},
    {"ttl", VALUE_INTEGER, .read = read_validity},
    {"ddt", VALUE_INTEGER, .read = read_deferral},
    {"field1", VALUE_TEXT, .read = read_field1},
    {"field2", VALUE_TEXT, .read = read_field2},
    {"field3", VALUE_TEXT, .read = read_field3},
    {"field4", VALUE_TEXT, .read = read_field4},
    {"timestamp", VALUE_TEXT, .read = read_timestamp},
    {"serial", VALUE_TEXT, .read = read_serial},
    {"ctstamp", VALUE_LONG, .read = read_arrival},
    {"sutstamp", VALUE_LONG, .read = read_arrival},
    {"expr", VALUE_LONG, .read = read_arrival},
    {"rtxCnt", VALUE_INTEGER, .read = read_returns},
    {"outgateway", VALUE_TEXT, .read = read_last_provider},
    {"queueSize", VALUE_INTEGER, .read = read_queue_size, .of_target = true},

    /* These never vary. They are here so that Sendium's tables load. */
    {"sentFailRate", VALUE_INTEGER, .constant = -1, .of_target = true},
    {"sentDeliveredRate", VALUE_INTEGER, .constant = -1, .of_target = true},
    {"sentPendingRate", VALUE_INTEGER, .constant = -1, .of_target = true},
    {"state", VALUE_INTEGER, .constant = 0},
    {"msgId", VALUE_INTEGER, .constant = 0},
    {"onetwork", VALUE_INTEGER, .constant = 0},
    {"cnetwork", VALUE_INTEGER, .constant = 0},
    {"dispatchType", VALUE_INTEGER, .constant = 0},
    {"marginStatus", VALUE_INTEGER, .constant = 0},
    {"marginPercentage", VALUE_FLOAT, .constant = 0},
    {"cost", VALUE_LONG, .constant = 10000},
    {"flash", VALUE_BOOLEAN, .constant = false},
    {"paid", VALUE_BOOLEAN, .constant = false},
    {"product", VALUE_TEXT, .read = NULL},
    {"errcode", VALUE_TEXT, .read = NULL},
    {"binbody", VALUE_TEXT, .read = NULL},
    {"ingateway", VALUE_TEXT, .read = NULL},
    {"extrid", VALUE_TEXT, .read = NULL},
    {"metadata", VALUE_TEXT, .read = NULL},
    {"nextTarget", VALUE_TEXT, .read = NULL},
    {"field5", VALUE_TEXT, .read = NULL},
    {"field6", VALUE_TEXT, .read = NULL},
    {"field7", VALUE_TEXT, .read = NULL},
    {"field8", VALUE_TEXT, .read = NULL},
    {"field9", VALUE_TEXT, .read = NULL},
    {"field10", VALUE_TEXT, .read = NULL},
};

const struct attribute *attribute_find(struct bytes name)
{
    const struct bytes prefix = BYTES("target.");
    bool prefixed = bytes_equal_ignoring_case(bytes_head(name, prefix.size), prefix);
    struct bytes of_target = prefixed ? bytes_skip(name, prefix.size) : name;
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        struct bytes known = bytes_of(attributes[i].name);
        if (attributes[i].of_target ? bytes_equal_ignoring_case(of_target, known)
                                    : bytes_equal(name, known))
            return &attributes[i];
    }
    return NULL;
}

bool attribute_check_provider(const struct provider_settings *settings, struct error *error)
{
    const char *values[] = {settings->service_type, settings->priority_flag};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct bytes name = attribute_named_by(values[i]);
        if (name.data != NULL && attribute_find(name) == NULL)
            return FAIL(error, ERROR_INVALID, "%s names no attribute of a message", values[i]);
    }
    return true;
}

struct value attribute_read(const struct attribute *attribute, struct subject *subject)
{
    return attribute->read ? attribute->read(subject) : number(attribute->constant);
}

struct value attribute_read_text(const struct attribute *attribute, struct subject *subject)
{
    struct value value = attribute_read(attribute, subject);
    if (attribute->type == VALUE_TEXT)
        return value;
    if (attribute->type == VALUE_BOOLEAN)
        return text(bytes_of(value.number ? "true" : "false"));
    int64_t shown = attribute->type == VALUE_BYTE ? as_signed_byte(value.number) : value.number;
    buffer_format(fresh_scratch(subject), "%lld%s", (long long)shown,
                  attribute->type == VALUE_FLOAT ? ".0" : "");
    return text(buffer_bytes(&subject->scratch));
}

struct bytes value_with_plus(struct value value, struct subject *subject)
{
    struct buffer *out = fresh_scratch(subject);
    buffer_append_u8(out, '+');
    buffer_append(out, value.text);
    return buffer_bytes(out);
}

enum match value_match(struct value *value, const struct pattern *pattern, struct subject *subject)
{
    enum match match = pattern_match(pattern, value->text);
    if (match != MATCH_NO || !value->international)
        return match;
    value->text = value_with_plus(*value, subject);
    return pattern_match(pattern, value->text);
}

const char *value_type_name(enum value_type type)
{
    switch (type) {
    case VALUE_TEXT:
        return "text";
    case VALUE_BOOLEAN:
        return "true or false";
    case VALUE_BYTE:
        return "a byte";
    case VALUE_INTEGER:
        return "an integer";
    case VALUE_LONG:
        return "a long integer";
    default:
        return "a fraction";
    }
}

void subject_begin(struct subject *subject, const struct envelope *envelope)
{
    *subject =
        (struct subject){.envelope = envelope, .body = subject->body, .scratch = subject->scratch};
}

void subject_free(struct subject *subject)
{
    buffer_free(&subject->body);
    buffer_free(&subject->scratch);
}
