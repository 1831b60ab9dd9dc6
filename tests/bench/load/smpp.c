/*
 * As much SMPP 3.4 as a sending client and an accepting provider need. The sequence number of a
 * submit or a receipt is its message's number plus one, so a response needs no lookup.
 */
#include "load.h"

#include "base/random.h"
#include "base/reader.h"

#include <err.h>

#define RESPONSE 0x80000000U
#define SUBMIT_SM 0x04U
#define DELIVER_SM 0x05U
#define UNBIND 0x06U
#define BIND_TRANSCEIVER 0x09U
#define ENQUIRE_LINK 0x15U

#define HEADER_SIZE 16
#define VERSION 0x34
#define ESM_RECEIPT 0x04
#define TAG_RECEIPTED_MESSAGE_ID 0x001E
#define TAG_MESSAGE_STATE 0x0427
#define STATE_DELIVERED 2

#define RECEIPT_TAIL \
    " sub:001 dlvrd:001 submit date:2401010000 done date:2401010000 stat:DELIVRD err:000 text:"

struct pdu {
    uint32_t size, command, status, sequence;
    struct reader body;
};

struct provider_id {
    char text[17];
};

static bool read_pdu(struct bytes input, struct pdu *pdu)
{
    struct reader reader = reader_of(input);
    pdu->size = reader_u32(&reader);
    pdu->command = reader_u32(&reader);
    pdu->status = reader_u32(&reader);
    pdu->sequence = reader_u32(&reader);
    if (!reader.failed && pdu->size < HEADER_SIZE)
        errx(1, "a PDU is shorter than its header");
    pdu->body = reader_of(reader_bytes(&reader, pdu->size - HEADER_SIZE));
    return !reader.failed;
}

/* Returns where the PDU starts, for end_pdu. */
static size_t begin_pdu(struct buffer *output, uint32_t command, uint32_t sequence)
{
    buffer_append_u32(output, 0);
    buffer_append_u32(output, command);
    buffer_append_u32(output, 0);
    buffer_append_u32(output, sequence);
    return output->size - HEADER_SIZE;
}

static void end_pdu(struct buffer *output, size_t start)
{
    size_t size = output->size - start;
    output->data[start + 2] = (uint8_t)(size >> 8);
    output->data[start + 3] = (uint8_t)size;
}

static void append_terminated(struct buffer *output, const char *text)
{
    buffer_append(output, bytes_at(text, strlen(text) + 1));
}

/* `text` is the body's one field, if it has any. */
static void respond(struct buffer *output, const struct pdu *request, const char *text)
{
    size_t start = begin_pdu(output, request->command | RESPONSE, request->sequence);
    if (text)
        append_terminated(output, text);
    end_pdu(output, start);
}

static void append_sender(struct buffer *output)
{
    buffer_append(output, BYTES("\5\0" SENDER "\0")); /* alphanumeric */
}

static void append_recipient(struct buffer *output, const struct load *load, int64_t number)
{
    buffer_format(output, "\1\1" RECIPIENT_FORMAT, load->options.series, number); /* E.164 */
    buffer_append_u8(output, 0);
}

/* From esm_class to sm_length. The eight fields between them have their defaults. */
static void append_flags(struct buffer *output, uint8_t esm_class, size_t text_size)
{
    buffer_append_u8(output, esm_class);
    buffer_append_u64(output, 0);
    buffer_append_u8(output, (uint8_t)text_size);
}

void smpp_bind(struct load *load, struct connection *sender)
{
    struct buffer *output = &sender->output;
    size_t start = begin_pdu(output, BIND_TRANSCEIVER, 1);
    append_terminated(output, load->options.login);
    append_terminated(output, load->options.password);
    append_terminated(output, ""); /* system_type */
    buffer_append_u8(output, VERSION);
    buffer_append(output, BYTES("\0\0\0")); /* any address */
    end_pdu(output, start);
    connection_flush(load, sender);
}

void smpp_send(struct load *load, struct connection *sender, int64_t number)
{
    struct buffer *output = &sender->output;
    size_t start = begin_pdu(output, SUBMIT_SM, (uint32_t)number + 1);
    append_terminated(output, ""); /* service_type */
    append_sender(output);
    append_recipient(output, load, number);
    append_flags(output, 0, strlen(TEXT));
    buffer_append(output, BYTES(TEXT));
    end_pdu(output, start);
}

size_t smpp_take_as_client(struct load *load, struct connection *connection, struct bytes input)
{
    struct pdu pdu;
    if (!read_pdu(input, &pdu))
        return 0;
    if (pdu.command == (SUBMIT_SM | RESPONSE)) {
        tally_answer(&load->tally, (int64_t)pdu.sequence - 1, pdu.status == 0);
        connection_credit(load, connection, 1);
    } else if (pdu.command == (BIND_TRANSCEIVER | RESPONSE) && pdu.status == 0) {
        connection_credit(load, connection, load->options.window);
    } else if (pdu.command == ENQUIRE_LINK) {
        respond(&connection->output, &pdu, NULL);
    } else {
        errx(1, "a sender got command %#x with status %#x", pdu.command, pdu.status);
    }
    return pdu.size;
}

/* Scattered, as real ones are, because an index on them is what slows a store down. */
static struct provider_id provider_id(const struct load *load, int64_t number)
{
    struct random random = {load->id_seed + (uint64_t)number};
    uint64_t bits = random_next(&random);
    struct provider_id id = {{0}};
    for (size_t i = 0; i < sizeof id.text - 1; i++, bits >>= 4)
        id.text[i] = "0123456789abcdef"[bits & 15];
    return id;
}

static void send_receipt(const struct load *load, struct buffer *output, int64_t number)
{
    struct provider_id id = provider_id(load, number);
    size_t start = begin_pdu(output, DELIVER_SM, (uint32_t)number + 1);
    append_terminated(output, ""); /* service_type */
    append_recipient(output, load, number);
    append_sender(output);
    append_flags(output, ESM_RECEIPT, strlen("id:" RECEIPT_TAIL) + strlen(id.text));
    buffer_format(output, "id:%s" RECEIPT_TAIL, id.text);
    buffer_append_u16(output, TAG_RECEIPTED_MESSAGE_ID);
    buffer_append_u16(output, sizeof id.text);
    append_terminated(output, id.text);
    buffer_append_u16(output, TAG_MESSAGE_STATE);
    buffer_append_u16(output, 1);
    buffer_append_u8(output, STATE_DELIVERED);
    end_pdu(output, start);
}

static struct bytes read_terminated(struct reader *reader)
{
    struct bytes rest = reader->rest;
    size_t size = rest.size == 0 ? 0 : strnlen((const char *)rest.data, rest.size);
    return bytes_head(reader_bytes(reader, size + 1), size);
}

static void accept_submit(struct load *load, struct buffer *output, struct pdu *submit)
{
    struct reader *body = &submit->body;
    read_terminated(body); /* service_type */
    reader_u16(body);
    read_terminated(body); /* the sender */
    reader_u16(body);
    int64_t number = number_of(load, read_terminated(body));
    if (!memmem(body->rest.data, body->rest.size, TEXT, strlen(TEXT)))
        errx(1, "a message arrived with another text than was sent");
    tally_record(&load->tally, number, EVENT_ARRIVED);
    struct provider_id id = provider_id(load, number);
    respond(output, submit, id.text);
    if (load->options.receipts && number >= 0)
        send_receipt(load, output, number);
}

size_t smpp_take_as_provider(struct load *load, struct connection *connection, struct bytes input)
{
    struct pdu pdu;
    if (!read_pdu(input, &pdu))
        return 0;
    if (pdu.command == SUBMIT_SM) {
        accept_submit(load, &connection->output, &pdu);
    } else if (pdu.command == (DELIVER_SM | RESPONSE)) {
        if (pdu.status != 0)
            send_receipt(load, &connection->output, (int64_t)pdu.sequence - 1);
    } else if (pdu.command == BIND_TRANSCEIVER && !connection->bound) {
        connection->bound = true;
        load->binds++;
        respond(&connection->output, &pdu, "bench");
    } else if (pdu.command == ENQUIRE_LINK || pdu.command == UNBIND) {
        respond(&connection->output, &pdu, NULL);
    } else {
        errx(1, "the provider got command %#x with status %#x", pdu.command, pdu.status);
    }
    return pdu.size;
}
