/* The vocabulary of SMPP 3.4: commands, statuses, TLV tags, message states and flag bits. */
#pragma once

#include "base/bytes.h"

enum {
    SMPP_VERSION = 0x34,
    SMPP_HEADER_SIZE = 16,
    SMPP_PDU_LONGEST = 72 * 1024, /* a full message_payload, and room for everything else */
    SMPP_SHORT_MESSAGE_LONGEST = 254,
    SMPP_MESSAGE_ID_LONGEST = 64,
    SMPP_SEQUENCE_LAST = 0x7FFFFFFF,
};

/* X(constant, name, command_id, layout of the request, layout of the response) */
#define SMPP_COMMANDS(X)                                                   \
    X(BIND_RECEIVER, "bind_receiver", 0x001, BIND, SYSTEM_ID)              \
    X(BIND_TRANSMITTER, "bind_transmitter", 0x002, BIND, SYSTEM_ID)        \
    X(QUERY_SM, "query_sm", 0x003, QUERY, QUERY_RESULT)                    \
    X(SUBMIT_SM, "submit_sm", 0x004, MESSAGE, MESSAGE_ID)                  \
    X(DELIVER_SM, "deliver_sm", 0x005, MESSAGE, MESSAGE_ID)                \
    X(UNBIND, "unbind", 0x006, EMPTY, EMPTY)                               \
    X(REPLACE_SM, "replace_sm", 0x007, EMPTY, EMPTY)                       \
    X(CANCEL_SM, "cancel_sm", 0x008, CANCEL, EMPTY)                        \
    X(BIND_TRANSCEIVER, "bind_transceiver", 0x009, BIND, SYSTEM_ID)        \
    X(OUTBIND, "outbind", 0x00B, EMPTY, NO_RESPONSE)                       \
    X(ENQUIRE_LINK, "enquire_link", 0x015, EMPTY, EMPTY)                   \
    X(SUBMIT_MULTI, "submit_multi", 0x021, EMPTY, EMPTY)                   \
    X(ALERT_NOTIFICATION, "alert_notification", 0x102, EMPTY, NO_RESPONSE) \
    X(DATA_SM, "data_sm", 0x103, DATA, MESSAGE_ID)

enum smpp_command {
#define X(constant, name, id, request, response) SMPP_##constant = (id),
    SMPP_COMMANDS(X)
#undef X
};

/* A response's command_id is its request's with this bit. The bit alone is generic_nack. */
#define SMPP_RESPONSE UINT32_C(0x80000000)
#define SMPP_GENERIC_NACK SMPP_RESPONSE

/* X(the standard's name without "ESME_", command_status, meaning) */
#define SMPP_STATUSES(X)                                         \
    X(ROK, 0x00, "no error")                                     \
    X(RINVMSGLEN, 0x01, "wrong message length")                  \
    X(RINVCMDLEN, 0x02, "wrong command length")                  \
    X(RINVCMDID, 0x03, "unknown command")                        \
    X(RINVBNDSTS, 0x04, "the bind does not allow this command")  \
    X(RALYBND, 0x05, "already bound")                            \
    X(RINVPRTFLG, 0x06, "wrong priority_flag")                   \
    X(RINVREGDLVFLG, 0x07, "wrong registered_delivery")          \
    X(RSYSERR, 0x08, "system error")                             \
    X(RINVSRCADR, 0x0A, "wrong source address")                  \
    X(RINVDSTADR, 0x0B, "wrong destination address")             \
    X(RINVMSGID, 0x0C, "wrong message id")                       \
    X(RBINDFAIL, 0x0D, "bind refused")                           \
    X(RINVPASWD, 0x0E, "wrong password")                         \
    X(RINVSYSID, 0x0F, "unknown system_id")                      \
    X(RCANCELFAIL, 0x11, "cannot cancel")                        \
    X(RREPLACEFAIL, 0x13, "cannot replace")                      \
    X(RMSGQFUL, 0x14, "queue full")                              \
    X(RINVSERTYP, 0x15, "wrong service_type")                    \
    X(RINVNUMDESTS, 0x33, "wrong number of destinations")        \
    X(RINVDLNAME, 0x34, "unknown distribution list")             \
    X(RINVDESTFLAG, 0x40, "wrong destination flag")              \
    X(RINVSUBREP, 0x42, "cannot submit with replace")            \
    X(RINVESMCLASS, 0x43, "wrong esm_class")                     \
    X(RCNTSUBDL, 0x44, "cannot submit to the distribution list") \
    X(RSUBMITFAIL, 0x45, "submit refused")                       \
    X(RINVSRCTON, 0x48, "wrong source TON")                      \
    X(RINVSRCNPI, 0x49, "wrong source NPI")                      \
    X(RINVDSTTON, 0x50, "wrong destination TON")                 \
    X(RINVDSTNPI, 0x51, "wrong destination NPI")                 \
    X(RINVSYSTYP, 0x53, "wrong system_type")                     \
    X(RINVREPFLAG, 0x54, "wrong replace_if_present_flag")        \
    X(RINVNUMMSGS, 0x55, "wrong number of messages")             \
    X(RTHROTTLED, 0x58, "sending too fast")                      \
    X(RINVSCHED, 0x61, "wrong schedule_delivery_time")           \
    X(RINVEXPIRY, 0x62, "wrong validity_period")                 \
    X(RINVDFTMSGID, 0x63, "unknown predefined message")          \
    X(RX_T_APPN, 0x64, "temporary error in the receiver")        \
    X(RX_P_APPN, 0x65, "permanent error in the receiver")        \
    X(RX_R_APPN, 0x66, "rejected by the receiver")               \
    X(RQUERYFAIL, 0x67, "cannot query")                          \
    X(RINVOPTPARSTREAM, 0xC0, "damaged TLVs")                    \
    X(ROPTPARNOTALLWD, 0xC1, "a TLV is not allowed")             \
    X(RINVPARLEN, 0xC2, "wrong TLV length")                      \
    X(RMISSINGOPTPARAM, 0xC3, "a TLV is missing")                \
    X(RINVOPTPARAMVAL, 0xC4, "wrong TLV value")                  \
    X(RDELIVERYFAILURE, 0xFE, "delivery failed")                 \
    X(RUNKNOWNERR, 0xFF, "unknown error")                        \
    X(RSERTYPUNAVAIL, 0x102, "the service is unavailable") /* from SMPP 5.0 */

enum smpp_status {
#define X(constant, value, meaning) SMPP_##constant = (value),
    SMPP_STATUSES(X)
#undef X
};

enum smpp_tag {
    SMPP_TAG_RECEIPTED_MESSAGE_ID = 0x001E,
    SMPP_TAG_SAR_MSG_REF_NUM = 0x020C,
    SMPP_TAG_SAR_TOTAL_SEGMENTS = 0x020E,
    SMPP_TAG_SAR_SEGMENT_SEQNUM = 0x020F,
    SMPP_TAG_SC_INTERFACE_VERSION = 0x0210,
    SMPP_TAG_NETWORK_ERROR_CODE = 0x0423,
    SMPP_TAG_MESSAGE_PAYLOAD = 0x0424,
    SMPP_TAG_MESSAGE_STATE = 0x0427,
};

/* message_state */
enum smpp_state {
    SMPP_STATE_NONE = 0, /* not one of the standard's */
    SMPP_STATE_ENROUTE = 1,
    SMPP_STATE_DELIVERED = 2,
    SMPP_STATE_EXPIRED = 3,
    SMPP_STATE_DELETED = 4,
    SMPP_STATE_UNDELIVERABLE = 5,
    SMPP_STATE_ACCEPTED = 6,
    SMPP_STATE_UNKNOWN = 7,
    SMPP_STATE_REJECTED = 8,
};

/* esm_class */
enum {
    SMPP_ESM_TYPE_MASK = 0x3C, /* 0 for an ordinary message */
    SMPP_ESM_RECEIPT = 0x04,
    SMPP_ESM_INTERMEDIATE = 0x20,
    SMPP_ESM_UDHI = 0x40,
};

/* registered_delivery */
enum {
    SMPP_REGISTERED_MASK = 0x03,
    SMPP_REGISTERED_FINAL = 0x01,
    SMPP_REGISTERED_FAILURE = 0x02,
    SMPP_REGISTERED_SUCCESS = 0x03, /* reserved in 3.4, defined by 5.0 */
    SMPP_REGISTERED_INTERMEDIATE = 0x10,
};

static inline bool smpp_command_is_bind(uint32_t command)
{
    return command == SMPP_BIND_RECEIVER || command == SMPP_BIND_TRANSMITTER ||
           command == SMPP_BIND_TRANSCEIVER;
}

/* "submit_sm", "submit_sm_resp", "generic_nack"; "unknown" for an id that is not in the table. */
const char *smpp_command_name(uint32_t command);

/* "ESME_RTHROTTLED" and "sending too fast". A status that is not in the table has these too. */
const char *smpp_status_name(uint32_t status);
const char *smpp_status_meaning(uint32_t status);
