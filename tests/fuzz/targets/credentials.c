/* credentials.yml: whatever it says, nobody logs in without a secret. */
#include "fuzz.h"

#include "accounts/credentials.h"

#include <netinet/in.h>

void fuzz(struct bytes input, struct arena *arena)
{
    (void)arena;
    struct problems problems = {0};
    struct credentials *credentials = credentials_parse("credentials.yml", input, &problems);
    fuzz_check_problems(&problems, credentials == NULL);
    if (credentials == NULL)
        return;

    struct sockaddr_in peer = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct credential *credential;
    ENSURE(credentials_authenticate_key(credentials, BYTES(""), (void *)&peer, &credential) !=
           AUTHENTICATION_OK);
    for (enum credential_type type = 0; type < CREDENTIAL_TYPE_COUNT; type++) {
        ENSURE(credentials_authenticate(credentials, type, BYTES(""), BYTES(""), (void *)&peer,
                                        &credential) != AUTHENTICATION_OK);
    }
    credentials_free(credentials);
}
