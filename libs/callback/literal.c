#include "callback/literal.h"

#include "base/memory.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#ifndef CURLU_PUNYCODE
#define CURLU_PUNYCODE 0 /* before libcurl 7.88 */
#endif

struct bytes callback_url_origin(struct bytes url)
{
    const uint8_t *slashes = url.size > 0 ? memmem(url.data, url.size, "://", 3) : NULL;
    size_t size = slashes != NULL ? (size_t)(slashes - url.data) + 3 : 0;
    while (size < url.size && url.data[size] != '/' && url.data[size] != '?' &&
           url.data[size] != '#')
        size++;
    return bytes_head(url, size);
}

static bool read_host(const char *host, struct ip_address *address)
{
    if (host[0] == '[')
        return ip_address_parse(bytes_at(host + 1, strcspn(host + 1, "]")), address);
    /* The resolver takes the short, octal and hex forms that libcurl passes on as names. */
    struct sockaddr_in socket = {.sin_family = AF_INET};
    return inet_aton(host, &socket.sin_addr) != 0 &&
           ip_address_from_socket((const struct sockaddr *)&socket, address);
}

bool callback_url_literal(struct bytes url, struct ip_address *address, uint16_t *port)
{
    CURLU *parsed = curl_url();
    if (parsed == NULL)
        memory_exhausted();
    char *text = bytes_to_string(callback_url_origin(url));
    char *host = NULL, *digits = NULL;
    bool literal = curl_url_set(parsed, CURLUPART_URL, text, CURLU_ALLOW_SPACE) == CURLUE_OK &&
                   curl_url_get(parsed, CURLUPART_HOST, &host, CURLU_PUNYCODE) == CURLUE_OK &&
                   read_host(host, address) &&
                   curl_url_get(parsed, CURLUPART_PORT, &digits, CURLU_DEFAULT_PORT) == CURLUE_OK;
    if (literal)
        *port = (uint16_t)strtoul(digits, NULL, 10);
    curl_free(digits);
    curl_free(host);
    curl_url_cleanup(parsed);
    free(text);
    return literal;
}
