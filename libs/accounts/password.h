/* Password hashes in the form of crypt(3). Making and matching one are slow on purpose. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct password_hash {
    char text[384];
};

/* With a new salt and the system's preferred method. */
MUST_CHECK bool password_hash_make(struct bytes password, struct password_hash *hash,
                                   struct error *error);

/* Whether it has the form of a whole hash, by a method that is still sound. This one is quick. */
bool password_hash_is_usable(const char *hash);

/* Safe on any thread. */
MUST_CHECK bool password_hash_matches(const char *hash, struct bytes password);
