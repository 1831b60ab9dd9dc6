/* An SMPP server's TLS certificate and key, which may be renewed while it runs. */
#pragma once

#include "smpp-socket/tls.h"

#include <stdint.h>

/* A zeroed struct holds none. */
struct certificate {
    const char *path; /* both are borrowed */
    const char *key_path;
    struct smpp_tls *tls;
    uint64_t fingerprint; /* of the files, when they were last read */
};

MUST_CHECK bool certificate_load(struct certificate *certificate, const char *path,
                                 const char *key_path, struct error *error);
void certificate_free(struct certificate *certificate);

/* Reads the files again if they have changed. A pair that cannot be used leaves the old one. */
void certificate_refresh(struct certificate *certificate);
