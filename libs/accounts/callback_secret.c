#include "accounts/callback_secret.h"

#include <openssl/evp.h>

enum {
    LONGEST_GROUPS = (CALLBACK_KEY_LONGEST + 2) / 3, /* of 3 bytes, which take 4 digits */
};

bool callback_secret_parse(struct bytes secret, struct arena *arena, struct bytes *key)
{
    const struct bytes prefix = BYTES("whsec_");
    uint8_t decoded[LONGEST_GROUPS * 3], again[LONGEST_GROUPS * 4 + 1];
    struct bytes digits = bytes_skip(secret, prefix.size);
    if (!bytes_starts_with(secret, prefix) || digits.size >= sizeof(again))
        return false;

    int size = EVP_DecodeBlock(decoded, digits.data, (int)digits.size);
    size -= bytes_ends_with(digits, BYTES("=")) + bytes_ends_with(digits, BYTES("=="));
    if (size < CALLBACK_KEY_SHORTEST || size > CALLBACK_KEY_LONGEST)
        return false;
    /* OpenSSL forgives what a receiver's decoder may read as another key. */
    if (!bytes_equal(digits, bytes_at(again, (size_t)EVP_EncodeBlock(again, decoded, size))))
        return false;
    *key = arena_copy(arena, bytes_at(decoded, (size_t)size));
    return true;
}
