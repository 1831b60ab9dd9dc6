/*
 * The envelope: everything known about one message, and the CBOR form in which it travels between
 * the services and rests in every backend.
 *
 * A struct envelope borrows all of its bytes; a decoded one points into its input. A zeroed struct
 * is a valid start. The numbers of the enums here are stored, so they never change.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"
#include "message/id.h"

enum {
    PRIORITY_COUNT = 4, /* 3 goes first, 0 last */
    PRIORITY_DEFAULT = 2,
    MESSAGE_MOST_PARTS = 255,
    ADDRESS_LONGEST = 20,
    CALLBACK_URL_LONGEST = 2048,
    REFERENCE_LONGEST = 256,
};

/* Where the message came in, which also decides how its receipts go back. */
enum origin {
    ORIGIN_SENDSMS = 0,  /* /sendsms: a GET of the callback URL with Sendium's escapes */
    ORIGIN_KANNEL = 1,   /* /cgi-bin/sendsms: a GET with Kannel's escapes */
    ORIGIN_JSON = 2,     /* /v1/messages: a POST of JSON */
    ORIGIN_SMPP = 3,     /* an SMPP client: a deliver_sm to a bind of the same login */
    ORIGIN_PROVIDER = 4, /* an inbound message, on its way to a webhook */
};

/* What the bytes of the body are. */
enum alphabet {
    ALPHABET_GSM = 0,    /* GSM 03.38, one septet in each octet */
    ALPHABET_LATIN1 = 1, /* ISO 8859-1 */
    ALPHABET_UCS2 = 2,   /* UTF-16, big-endian */
    ALPHABET_BINARY = 3, /* not text, or a coding that we do not know: never converted */
};

/* What can happen to a message, as the bits with which its sender asks to be told. */
enum receipt_event {
    RECEIPT_DELIVERED = 1 << 0,
    RECEIPT_FAILED = 1 << 1,    /* any bad end that has no bit of its own */
    RECEIPT_INTERIM = 1 << 2,   /* a receipt that is not final */
    RECEIPT_SUBMITTED = 1 << 3, /* the provider took every part */
    RECEIPT_REJECTED = 1 << 4,  /* the provider or a filter refused it */
    RECEIPT_EXPIRED = 1 << 5,   /* in our queues or at the provider */

    RECEIPT_ANY_FAILURE = RECEIPT_FAILED | RECEIPT_REJECTED | RECEIPT_EXPIRED,
    RECEIPT_ANY_FINAL = RECEIPT_DELIVERED | RECEIPT_ANY_FAILURE,
};

/* Which addresses the callback URL may lead to; callback/policy.h decides. */
enum callback_rule {
    CALLBACK_RULE_EARLIER = 0,     /* it was accepted by a release that recorded no rule */
    CALLBACK_RULE_LOGIN = 1,       /* a login named it in a request */
    CALLBACK_RULE_LOCAL_LOGIN = 2, /* likewise, from loopback and not through a proxy */
    CALLBACK_RULE_OPERATOR = 3,    /* it is from a configuration file */
};

/* The type and the plan of a number that is written with a "+". */
enum {
    TON_INTERNATIONAL = 1,
    NPI_ISDN = 1,
};

struct address {
    struct bytes text; /* as it is sent: an international number has no "+" */
    uint8_t ton;
    uint8_t npi;
    bool typed; /* the sender chose TON and NPI; otherwise the provider's settings do */
};

/* The concatenation that the sender asked for, by UDH or by SAR TLVs. */
struct concatenation {
    uint16_t reference;
    bool wide;      /* the reference has 16 bits */
    uint8_t total;  /* 0 if the message is not concatenated by its sender */
    uint8_t number; /* from 1 for a single part; 0 once the parts are joined */
};

struct envelope {
    struct message_id id;
    uint8_t origin;       /* enum origin */
    struct bytes login;   /* who authenticated; HTTP and SMPP logins are separate name spaces */
    struct bytes account; /* the routing attribute owner_id */
    struct bytes ingress; /* the SMPP server instance, or the provider of an inbound message */
    struct address from;
    struct address to;

    struct bytes body;   /* without any UDH */
    uint8_t alphabet;    /* enum alphabet */
    uint8_t data_coding; /* as asked for, with class and message-waiting bits */
    struct bytes udh;    /* information elements, without the length octet and concatenation */
    struct bytes tlvs;   /* to pass on, in SMPP's wire form, without SAR and message_payload */
    struct concatenation concatenation;
    struct bytes segments; /* of a joined message, the parts that it came in; see segment_next */

    struct bytes service_type;
    uint8_t protocol_id;
    uint8_t esm_class; /* the sender's bits, other than UDHI, to add to the provider's */
    uint8_t priority_flag;

    uint8_t priority; /* in our queues: below PRIORITY_COUNT */
    int64_t accepted_at;
    int64_t not_before; /* 0: now */
    int64_t expires_at; /* 0: the sender gave no validity, so sendium.sms.max-age applies */

    /*
     * The sender asked for an interval, which is the time's distance from `accepted_at`. Otherwise
     * it named the time, which then follows the wall clock.
     */
    bool not_before_is_relative;
    bool expiry_is_relative;

    uint8_t receipt_events;    /* enum receipt_event bits; 0 if nobody listens */
    uint8_t receipt_mask;      /* the dlr-mask or registered_delivery that they were made from */
    struct bytes callback_url; /* with its escapes unexpanded */
    uint8_t callback_rule;     /* enum callback_rule */
    struct bytes reference;    /* the sender's own name for the message, in UTF-8 */

    struct bytes message_center; /* routing attributes; unset differs from empty */
    struct bytes fields[4];
};

/* One part of a joined message. The parts' bodies follow each other in the envelope's body. */
struct segment {
    struct message_id id; /* with which the part was acknowledged */
    uint32_t body_size;
    uint8_t receipt_events; /* that this part asked for */
    struct bytes udh;       /* the part's own elements, as in struct envelope */
};

/* Appends the envelope's stored form. */
void envelope_encode(const struct envelope *envelope, struct buffer *out);

/* ERROR_CORRUPT if the bytes are damaged, ERROR_UNSUPPORTED if their format is newer than ours. */
MUST_CHECK bool envelope_decode(struct bytes encoded, struct envelope *envelope,
                                struct error *error);

/* About the size of its stored form, without the work of making that. */
size_t envelope_rough_size(const struct envelope *envelope);

/*
 * Copies the envelopes and their bytes into one block, to be released with free(). Bytes that an
 * envelope shares with the one before it, as a text to many recipients does, are copied once.
 */
struct envelope *envelopes_copy(const struct envelope *envelopes, size_t count);

/* What is kept of a message after it has left: all that its receipts need, and not its text. */
struct envelope envelope_summary(const struct envelope *envelope);

/* Whether the sender asked to hear of any event, or may come to ask. */
bool envelope_has_listener(const struct envelope *envelope);

/* Whether the sender waits for something that only the provider's receipt can tell. */
bool envelope_wants_receipt(const struct envelope *envelope);

/* "+" if the sender marked the number as international, and otherwise "". */
const char *address_prefix(const struct address *address);

void segment_append(struct buffer *segments, const struct segment *segment);

/* Walks `segments`, from reader_of(envelope->segments). False after the last. */
bool segment_next(struct reader *segments, struct segment *segment);
