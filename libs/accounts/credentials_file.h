/* The YAML of credentials.yml, read into plain entries. Private to this library. */
#pragma once

#include "accounts/credentials.h"

/* A text that the entry lacks, or has empty, is NULL. */
struct credential_entry {
    struct place place;
    enum credential_type type;
    const char *system_id;
    const char *password;
    const char *password_hash;
    const char *api_key;
    const char *account_id;
    struct string_list accounts;
    struct cidr_list allowed_ips;
    struct login_limits limits;
    struct callback_keys callback_keys;
};

typedef void credential_taker(void *context, const struct credential_entry *entry,
                              struct problems *problems);

/*
 * Parses decoded text (text_file.h), and gives each entry to `take`. What an entry points to is in
 * `arena`. A bad one is reported and left out.
 */
void credentials_file_parse(const char *name, struct bytes text, struct arena *arena,
                            struct problems *problems, credential_taker *take, void *context);
