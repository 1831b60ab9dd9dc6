/* Batches for /v1/messages, and the result that the answer has for each of their messages. */
#include "load.h"

#include <err.h>
#include <jansson.h>
#include <openssl/evp.h>

static void append_authorization(struct buffer *output, const struct options *options)
{
    struct buffer pair = {0};
    buffer_format(&pair, "%s:%s", options->login, options->password);
    buffer_append(output, BYTES("Authorization: Basic "));
    uint8_t *digits = buffer_reserve(output, (pair.size + 2) / 3 * 4 + 1);
    output->size += (size_t)EVP_EncodeBlock(digits, pair.data, (int)pair.size);
    buffer_free(&pair);
}

void json_send(struct load *load, struct connection *sender, int64_t first, int64_t count)
{
    sender->number = first;
    sender->count = count;
    struct buffer body = {0};
    for (int64_t i = 0; i < count; i++) {
        buffer_format(&body,
                      "%s{\"from\":\"" SENDER "\",\"to\":\"" RECIPIENT_FORMAT "\",\"text\":\"" TEXT
                      "\"}",
                      i == 0 ? "{\"messages\":[" : ",", load->options.series, first + i);
    }
    buffer_append(&body, BYTES("]}"));

    struct buffer *output = &sender->output;
    buffer_append(output, BYTES("POST /v1/messages HTTP/1.1\r\nHost: 127.0.0.1\r\n"));
    append_authorization(output, &load->options);
    buffer_format(output, "\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
                  body.size);
    buffer_append(output, buffer_bytes(&body));
    buffer_free(&body);
}

static int64_t count_ids(struct bytes body)
{
    int64_t count = -1;
    for (struct bytes between; bytes_split(&body, BYTES("{\"id\":\""), &between);)
        count++;
    return count;
}

/* A message is acknowledged by its id. An answer without results refuses the whole batch. */
void json_take_results(struct load *load, const struct connection *sender, struct bytes body)
{
    /* Parsing every answer would take a third of the generator's time. */
    if (count_ids(body) == sender->count) {
        for (int64_t i = 0; i < sender->count; i++)
            tally_answer(&load->tally, sender->number + i, true);
        return;
    }
    json_t *answer = json_loadb((const char *)body.data, body.size, 0, NULL);
    const json_t *results = json_object_get(answer, "messages");
    if (results != NULL && json_array_size(results) != (size_t)sender->count)
        errx(1, "an answer does not have one result for each message of its batch");
    for (int64_t i = 0; i < sender->count; i++) {
        const json_t *id = json_object_get(json_array_get(results, (size_t)i), "id");
        tally_answer(&load->tally, sender->number + i, json_is_string(id));
    }
    json_decref(answer);
}
