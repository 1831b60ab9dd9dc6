#include "smpp-socket/proxy.h"

#include "base/reader.h"

#include <arpa/inet.h>

#define TEXT_SIGNATURE BYTES("PROXY ")
#define BINARY_SIGNATURE BYTES("\r\n\r\n\0\r\nQUIT\n")

enum {
    TEXT_LONGEST = 107,
    COMMAND_LOCAL = 0x20, /* with the version */
    COMMAND_PROXY = 0x21,
    FAMILY_INET = 1,
    FAMILY_INET6 = 2,
    FAMILY_UNIX = 3,
    PORTS_SIZE = 4,
};

static void name_source(struct proxy_header *header, int family, const uint8_t *address)
{
    struct in6_addr long_form = {0};
    if (family == AF_INET6)
        memcpy(&long_form, address, sizeof(long_form));
    /* One client must have one name, whichever way the proxy writes it. */
    if (IN6_IS_ADDR_V4MAPPED(&long_form))
        inet_ntop(AF_INET, address + 12, header->source, sizeof(header->source));
    else
        inet_ntop(family, address, header->source, sizeof(header->source));
}

static bool take_address(struct bytes *fields, int family, uint8_t *address)
{
    struct bytes field;
    char text[INET6_ADDRSTRLEN] = {0};
    if (!bytes_split(fields, BYTES(" "), &field) || field.size >= sizeof(text))
        return false;
    memcpy(text, field.data, field.size);
    return strlen(text) == field.size && inet_pton(family, text, address) == 1;
}

static bool take_port(struct bytes *fields)
{
    struct bytes field;
    int64_t port;
    return bytes_split(fields, BYTES(" "), &field) && bytes_to_integer(field, &port) && port >= 0 &&
           port <= UINT16_MAX;
}

static bool parse_text(struct bytes stream, struct proxy_header *header)
{
    struct bytes head = bytes_head(stream, TEXT_LONGEST);
    const uint8_t *end = memmem(head.data, head.size, "\r\n", 2);
    if (end == NULL)
        return head.size < TEXT_LONGEST;
    size_t length = (size_t)(end - head.data);
    header->size = length + 2;

    struct bytes fields = bytes_skip(bytes_head(head, length), TEXT_SIGNATURE.size), protocol;
    if (!bytes_split(&fields, BYTES(" "), &protocol))
        return false;
    if (!bytes_is(protocol, "TCP4") && !bytes_is(protocol, "TCP6"))
        return bytes_is(protocol, "UNKNOWN");
    int family = bytes_is(protocol, "TCP4") ? AF_INET : AF_INET6;
    uint8_t source[sizeof(struct in6_addr)], destination[sizeof(struct in6_addr)];
    if (!take_address(&fields, family, source) || !take_address(&fields, family, destination) ||
        !take_port(&fields) || !take_port(&fields) || fields.size > 0)
        return false;
    name_source(header, family, source);
    return true;
}

static bool parse_binary(struct bytes stream, struct proxy_header *header)
{
    struct reader reader = reader_of(bytes_skip(stream, BINARY_SIGNATURE.size));
    uint8_t command = reader_u8(&reader);
    int family = reader_u8(&reader) >> 4;
    uint16_t length = reader_u16(&reader);
    if (reader.failed)
        return true;
    if ((command != COMMAND_LOCAL && command != COMMAND_PROXY) || family > FAMILY_UNIX)
        return false;
    struct bytes addresses = reader_bytes(&reader, length);
    if (reader.failed)
        return true;

    header->size = stream.size - reader.rest.size;
    if (command == COMMAND_LOCAL || (family != FAMILY_INET && family != FAMILY_INET6))
        return true;
    size_t each = family == FAMILY_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    if (addresses.size < 2 * each + PORTS_SIZE)
        return false;
    name_source(header, family == FAMILY_INET ? AF_INET : AF_INET6, addresses.data);
    return true;
}

bool proxy_header_parse(struct bytes stream, struct proxy_header *header, struct error *error)
{
    *header = (struct proxy_header){0};
    bool text = bytes_starts_with(stream, TEXT_SIGNATURE);
    if (text || bytes_starts_with(stream, BINARY_SIGNATURE))
        return (text ? parse_text : parse_binary)(stream, header) ||
               FAIL(error, ERROR_INVALID, "the PROXY header is malformed");
    return bytes_starts_with(TEXT_SIGNATURE, stream) ||
           bytes_starts_with(BINARY_SIGNATURE, stream) ||
           FAIL(error, ERROR_INVALID, "the connection did not begin with a PROXY header");
}
