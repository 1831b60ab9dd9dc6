#include "smpp/receipt.h"

#include "smpp/timestamp.h"
#include "smpp/tlv.h"

/* The conventional word of each state, then the variants that vendors use. */
static const char *const state_words[][9] = {
    [SMPP_STATE_ENROUTE] = {"ENROUTE", "EN_ROUTE", "BUFFRED", "BUFFERED", "PENDING", "SCHEDULED",
                            "QUEUED", "SENT", "SUBMITTED"},
    [SMPP_STATE_DELIVERED] = {"DELIVRD", "DELIVERED", "DELIVERD", "DELIVER", "SUCCESS"},
    [SMPP_STATE_EXPIRED] = {"EXPIRED", "EXPIRD"},
    [SMPP_STATE_DELETED] = {"DELETED", "DELETD", "CANCELED", "CANCELLED"},
    [SMPP_STATE_UNDELIVERABLE] = {"UNDELIV", "UNDELIVERABLE", "UNDELIVERED", "UNDELIVRD", "UNDELVR",
                                  "FAILED", "FAILURE"},
    [SMPP_STATE_ACCEPTED] = {"ACCEPTD", "ACCEPTED", "ACKED"},
    [SMPP_STATE_UNKNOWN] = {"UNKNOWN"},
    [SMPP_STATE_REJECTED] = {"REJECTD", "REJECTED", "REJECT"},
};

static bool is_state(int64_t number)
{
    return number >= SMPP_STATE_ENROUTE && number <= SMPP_STATE_REJECTED;
}

const char *smpp_state_word(enum smpp_state state)
{
    return state_words[is_state(state) ? state : SMPP_STATE_UNKNOWN][0];
}

enum smpp_state smpp_state_from_word(struct bytes word)
{
    int64_t number;
    if (bytes_to_integer(word, &number) && is_state(number))
        return (enum smpp_state)number;
    for (enum smpp_state state = SMPP_STATE_ENROUTE; is_state(state); state++)
        for (size_t i = 0; i < COUNT_OF(state_words[state]) && state_words[state][i]; i++)
            if (bytes_equal_ignoring_case(word, bytes_of(state_words[state][i])))
                return state;
    return SMPP_STATE_NONE;
}

bool smpp_pdu_is_receipt(const struct smpp_pdu *pdu)
{
    if (pdu->esm_class & (SMPP_ESM_RECEIPT | SMPP_ESM_INTERMEDIATE))
        return true;
    /* Some peers mark receipts as a phone's acknowledgements, and some not at all. */
    struct smpp_receipt receipt;
    bool marked = (pdu->esm_class & SMPP_ESM_TYPE_MASK) != 0 ||
                  smpp_tlv_find(pdu->tlvs, SMPP_TAG_RECEIPTED_MESSAGE_ID).size > 1;
    return marked && smpp_receipt_parse(pdu, &receipt);
}

static bool parts_fields(uint8_t character)
{
    return character <= ' ' || character == ',' || character == ';';
}

static bool ends_key(uint8_t character)
{
    return character == ':' || character == '=';
}

static void skip_separators(struct bytes *rest)
{
    while (rest->size > 0 && parts_fields(rest->data[0]))
        *rest = bytes_skip(*rest, 1);
}

/* The next run of characters up to a separator or, for a key, up to the sign that ends one. */
static struct bytes take_word(struct bytes *rest, bool is_key)
{
    skip_separators(rest);
    size_t size = 0;
    while (size < rest->size && !parts_fields(rest->data[size]) &&
           !(is_key && ends_key(rest->data[size])))
        size++;
    struct bytes word = bytes_head(*rest, size);
    *rest = bytes_skip(*rest, size);
    return word;
}

/* Takes a word, and the sign after it if that makes it a key. */
static bool take_key(struct bytes *rest, struct bytes *word)
{
    *word = take_word(rest, true);
    skip_separators(rest);
    if (rest->size == 0 || !ends_key(rest->data[0]))
        return false;
    *rest = bytes_skip(*rest, 1);
    return true;
}

/* Some peers write "id: 7". If a key follows the space, the value is empty. */
static struct bytes take_value(struct bytes *rest)
{
    struct bytes ahead = *rest;
    struct bytes word;
    if (rest->size > 0 && parts_fields(rest->data[0]) && take_key(&ahead, &word))
        return BYTES("");
    return take_word(rest, false);
}

/* YYMMDDhhmm, with or without seconds, a century before it or a zone after it. */
static int64_t parse_date(struct bytes date)
{
    char with_seconds[] = "YYMMDDhhmm00";
    if (date.size == strlen("YYYYMMDDhhmmss"))
        date = bytes_skip(date, 2);
    if (date.size == strlen("YYMMDDhhmm")) {
        memcpy(with_seconds, date.data, date.size);
        date = bytes_of(with_seconds);
    }
    int64_t instant;
    return smpp_time_parse(date, 0, &instant) ? instant : 0;
}

static bool key_is(struct bytes key, const char *name)
{
    return bytes_equal_ignoring_case(key, bytes_of(name));
}

/* What vendors add at the end, such as "network id:", must not replace the usual fields. */
static void set_once(struct bytes *field, struct bytes value)
{
    if (field->size == 0)
        *field = value;
}

static void set_field(struct smpp_receipt *receipt, struct bytes previous_word, struct bytes key,
                      struct bytes value)
{
    if (key_is(key, "date"))
        key = previous_word;
    if (key_is(key, "id") || key_is(key, "msgid") || key_is(key, "message_id"))
        set_once(&receipt->text_id, value);
    else if (key_is(key, "stat") || key_is(key, "status") || key_is(key, "state"))
        set_once(&receipt->stat, value);
    else if (key_is(key, "err") || key_is(key, "error"))
        set_once(&receipt->error, value);
    else if (key_is(bytes_head(key, strlen("submit")), "submit"))
        receipt->submitted_at = parse_date(value);
    else if (key_is(bytes_head(key, strlen("done")), "done"))
        receipt->done_at = parse_date(value);
}

static void parse_text(struct bytes rest, struct smpp_receipt *receipt)
{
    struct bytes previous = {0};
    for (struct bytes word; rest.size > 0; previous = word) {
        if (!take_key(&rest, &word))
            continue;
        /* The sender wrote what follows, so it must not be read as fields. */
        if (key_is(word, "text") || key_is(word, "txt")) {
            receipt->text = rest;
            return;
        }
        set_field(receipt, previous, word, take_value(&rest));
    }
}

/* False if the PDU tells none. */
static bool read_state(const struct smpp_pdu *pdu, struct smpp_receipt *receipt)
{
    uint32_t state = 0;
    bool has_state = smpp_tlv_find_integer(pdu->tlvs, SMPP_TAG_MESSAGE_STATE, &state);
    if (is_state((int64_t)state - '0'))
        state -= '0';

    if (is_state(state))
        receipt->state = (enum smpp_state)state;
    else if (receipt->stat.size > 0)
        receipt->state = smpp_state_from_word(receipt->stat);
    else /* SMPP 5 has 0 for a message that is scheduled. */
        receipt->state = state == 0 ? SMPP_STATE_ENROUTE : SMPP_STATE_NONE;
    return has_state || receipt->stat.size > 0 || (pdu->esm_class & SMPP_ESM_INTERMEDIATE) != 0;
}

bool smpp_receipt_parse(const struct smpp_pdu *pdu, struct smpp_receipt *receipt)
{
    *receipt = (struct smpp_receipt){
        .network_error = smpp_tlv_find(pdu->tlvs, SMPP_TAG_NETWORK_ERROR_CODE),
    };
    parse_text(smpp_pdu_user_data(pdu), receipt);

    struct bytes id = smpp_tlv_find(pdu->tlvs, SMPP_TAG_RECEIPTED_MESSAGE_ID);
    receipt->id = receipt->text_id;
    if (id.size > 0 && id.data[0] != '\0')
        receipt->id = bytes_head(id, strnlen((const char *)id.data, id.size));
    return read_state(pdu, receipt) && receipt->id.size > 0;
}

void smpp_receipt_format(const struct smpp_receipt *receipt, struct buffer *text)
{
    struct bytes stat =
        receipt->stat.size > 0 ? receipt->stat : bytes_of(smpp_state_word(receipt->state));
    struct bytes error = receipt->error.size > 0 ? receipt->error : BYTES("000");
    buffer_format(text,
                  "id:%.*s sub:001 dlvrd:%03d submit date:%.10s done date:%.10s stat:%.*s "
                  "err:%.*s text:",
                  BYTES_ARGUMENTS(receipt->id), receipt->state == SMPP_STATE_DELIVERED,
                  smpp_time_absolute(receipt->submitted_at).text,
                  smpp_time_absolute(receipt->done_at).text, BYTES_ARGUMENTS(stat),
                  BYTES_ARGUMENTS(error));
    buffer_append(text, receipt->text);
}

struct smpp_pdu smpp_receipt_pdu(const struct smpp_receipt *receipt, struct buffer *storage)
{
    buffer_clear(storage);
    smpp_receipt_format(receipt, storage);
    size_t text_size = storage->size;
    smpp_tlv_append_string(storage, SMPP_TAG_RECEIPTED_MESSAGE_ID, receipt->id);
    smpp_tlv_append_u8(storage, SMPP_TAG_MESSAGE_STATE, (uint8_t)receipt->state);
    if (receipt->network_error.size > 0)
        smpp_tlv_append(storage, SMPP_TAG_NETWORK_ERROR_CODE, receipt->network_error);
    return (struct smpp_pdu){
        .command = SMPP_DELIVER_SM,
        .esm_class = SMPP_ESM_RECEIPT,
        .short_message = bytes_at(storage->data, MIN(text_size, SMPP_SHORT_MESSAGE_LONGEST)),
        .tlvs = bytes_skip(buffer_bytes(storage), text_size),
    };
}
