/*
 * Preloaded into a program, this answers for the names under "test" without asking a name server.
 * Each is 127.0.0.1, after as many seconds as the name begins with: "5.shop.test" takes as long as
 * a lookup whose first name server is dead.
 */
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    __typeof__(getaddrinfo) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");

    const char *domain = name != NULL ? strrchr(name, '.') : NULL;
    if (domain == NULL || strcmp(domain, ".test") != 0)
        return real(name, service, req, pai);

    (void)fputs("the slow resolver was asked\n", stderr);
    for (unsigned left = (unsigned)strtoul(name, NULL, 10); left > 0;)
        left = sleep(left);
    return real("127.0.0.1", service, req, pai);
}
