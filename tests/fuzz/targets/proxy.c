/* A PROXY header means the same however the network cuts it, and names a real address. */
#include "fuzz.h"

#include "smpp-socket/proxy.h"
#include "syntax/cidr.h"

void fuzz(struct bytes input, struct arena *arena)
{
    struct proxy_header header, partial;
    struct error error;
    if (!proxy_header_parse(input, &header, &error) || header.size == 0)
        return;

    struct ip_address address;
    ENSURE(header.size <= input.size);
    ENSURE(header.source[0] == '\0' || ip_address_parse(bytes_of(header.source), &address));
    for (size_t size = 0; size <= header.size; size++) {
        ENSURE(proxy_header_parse(arena_copy(arena, bytes_head(input, size)), &partial, &error));
        ENSURE(partial.size == (size == header.size ? size : 0));
        arena_reset(arena);
    }
}
