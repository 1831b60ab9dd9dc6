#include "syntax/cidr.h"

#include <arpa/inet.h>

enum {
    ADDRESS_BITS = 128,
    IPV4_OFFSET = 12,
};

static const struct cidr ipv4_space = {{.bytes = {[10] = 0xFF, [11] = 0xFF}}, IPV4_OFFSET * 8};

bool ip_address_from_socket(const struct sockaddr *socket, struct ip_address *address)
{
    if (socket == NULL)
        return false;
    if (socket->sa_family == AF_INET) {
        *address = ipv4_space.address;
        memcpy(address->bytes + IPV4_OFFSET, &((const struct sockaddr_in *)socket)->sin_addr, 4);
        return true;
    }
    if (socket->sa_family != AF_INET6)
        return false;
    memcpy(address->bytes, &((const struct sockaddr_in6 *)socket)->sin6_addr, 16);
    return true;
}

static bool is_written_as_ipv6(struct bytes text)
{
    return memchr(text.data, ':', text.size) != NULL;
}

bool ip_address_parse(struct bytes text, struct ip_address *address)
{
    char terminated[INET6_ADDRSTRLEN] = "";
    if (text.size == 0 || text.size >= sizeof(terminated) ||
        memchr(text.data, '\0', text.size) != NULL)
        return false;
    memcpy(terminated, text.data, text.size);
    if (is_written_as_ipv6(text))
        return inet_pton(AF_INET6, terminated, address->bytes) == 1;
    *address = ipv4_space.address;
    return inet_pton(AF_INET, terminated, address->bytes + IPV4_OFFSET) == 1;
}

bool cidr_parse(struct bytes text, struct cidr *cidr)
{
    struct bytes address;
    if (!bytes_split(&text, BYTES("/"), &address) || !ip_address_parse(address, &cidr->address))
        return false;
    cidr->prefix = ADDRESS_BITS;
    if (text.data == NULL)
        return true;

    int implied = is_written_as_ipv6(address) ? 0 : ipv4_space.prefix;
    int64_t bits;
    if (!bytes_to_integer(text, &bits) || bits < 0 || bits > ADDRESS_BITS - implied)
        return false;
    cidr->prefix = (uint8_t)(implied + bits);
    return true;
}

bool cidr_contains(struct cidr cidr, struct ip_address address)
{
    size_t whole = cidr.prefix / 8;
    int spare = cidr.prefix % 8;
    return memcmp(cidr.address.bytes, address.bytes, whole) == 0 &&
           (spare == 0 || (cidr.address.bytes[whole] ^ address.bytes[whole]) >> (8 - spare) == 0);
}

bool cidr_list_contains(struct cidr_list list, struct ip_address address)
{
    EACH(cidr, list) {
        if (cidr_contains(*cidr, address))
            return true;
    }
    return false;
}
