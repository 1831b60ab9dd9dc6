#include "fuzz.h"

#include "base/log.h"
#include "ingress/admission/validator.h"
#include "sms/split.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    log_configure("fuzz", LOG_LEVEL_ERROR, false);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    fuzz(bytes_at(data, size), &arena);
    arena_free(&arena);
    return 0;
}

struct bytes fuzz_take_string(struct reader *input)
{
    struct bytes field;
    return bytes_split(&input->rest, BYTES("\0"), &field) ? field : BYTES("");
}

struct envelope fuzz_sample(uint8_t number)
{
    struct envelope envelope = {
        .login = BYTES("web"),
        .account = BYTES("web"),
        .from.text = BYTES("Shop"),
        .to.text = BYTES("447700900123"),
        .body = BYTES("Your code is 1234"),
        .priority = PRIORITY_DEFAULT,
        .accepted_at = FUZZ_NOW,
        .receipt_events = RECEIPT_ANY_FINAL,
        .callback_url = BYTES("http://127.0.0.1:9/"),
    };
    memset(envelope.id.bytes, 1, sizeof(envelope.id.bytes));
    envelope.id.bytes[sizeof(envelope.id.bytes) - 1] = number;
    return envelope;
}

void fuzz_check_stored(const struct envelope *envelope)
{
    struct buffer first = {0}, second = {0};
    struct envelope read;
    struct error error;
    envelope_encode(envelope, &first);
    ENSURE(envelope_decode(buffer_bytes(&first), &read, &error));
    ENSURE(bytes_equal(read.body, envelope->body) && bytes_equal(read.to.text, envelope->to.text));
    envelope_encode(&read, &second);
    ENSURE(bytes_equal(buffer_bytes(&first), buffer_bytes(&second)));
    buffer_free(&first);
    buffer_free(&second);
}

void fuzz_check_admission(struct envelope *envelope, struct arena *arena)
{
    struct refusal refusal;
    size_t counted;
    envelope->accepted_at = FUZZ_NOW;
    if (!validate_envelope(envelope, &counted, &refusal)) {
        ENSURE(refusal.cause != REFUSAL_NONE && refusal.text[0] != '\0');
        return;
    }
    fuzz_check_stored(envelope);

    struct sms_parts parts;
    struct error error;
    ENSURE(sms_split(envelope, &(struct split_options){0}, arena, &parts, &error));
    ENSURE(parts.count >= 1 && parts.count <= MESSAGE_MOST_PARTS && parts.count == counted);
}

void fuzz_check_problems(struct problems *problems, bool refused)
{
    ENSURE(refused == (problems->error_count > 0));
    EACH(problem, problems->list)
        ENSURE(problem->place.file != NULL && problem->cause[0] != '\0');
    problems_free(problems);
}
