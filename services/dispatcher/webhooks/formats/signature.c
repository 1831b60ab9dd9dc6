#include "formats/signature.h"

#include <inttypes.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

void signature_append(struct buffer *out, struct callback_keys keys,
                      const struct signed_content *content)
{
    struct buffer joined = {0};
    buffer_format(&joined, "%s.%" PRId64 ".", content->id, content->seconds);
    buffer_append(&joined, content->body);
    EACH(key, keys) {
        uint8_t digest[SHA256_DIGEST_LENGTH], digits[(sizeof(digest) + 2) / 3 * 4 + 1];
        if (!HMAC(EVP_sha256(), key->data, (int)key->size, joined.data, joined.size, digest, NULL))
            memory_exhausted();
        EVP_EncodeBlock(digits, digest, sizeof(digest));
        buffer_format(out, "%sv1,%s", key == keys.items ? "" : " ", (const char *)digits);
    }
    buffer_free(&joined);
}
