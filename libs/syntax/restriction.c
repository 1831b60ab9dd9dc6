#include "syntax/restriction.h"

#include "syntax/key.h"

#include <ctype.h>

enum {
    LONGEST_EXAMINED = 400,
    LONGEST_SHORT_NAME = 4,
};

/* These count wherever they stand. */
static const char *const stems[] = {
    "allow",  "permit", "deny",    "denied", "block",   "whitelist", "blacklist", "restrict",
    "trust",  "cidr",   "subnet",  "max",    "limit",   "quota",     "throttl",   "throughput",
    "enable", "disabl", "suspend", "pause",  "expir",   "revoke",    "passw",     "secret",
    "filter", "ssl",    "tls",     "secure", "encrypt",
};

/* These are also parts of harmless words, as "ip" is of "description". */
static const char *const words[] = {"ip",   "ips", "host",   "hosts",
                                    "rate", "tps", "active", "locked"};

static bool is_word_boundary(const char *name, size_t at)
{
    if (at == 0)
        return true;
    uint8_t before = (uint8_t)name[at - 1], after = (uint8_t)name[at];
    return !isalpha(before) || !isalpha(after) || (islower(before) && isupper(after));
}

static bool has_word(const char *name, const char *lower, const char *word)
{
    for (const char *found = lower; (found = strstr(found, word)) != NULL; found++) {
        size_t at = (size_t)(found - lower);
        if (is_word_boundary(name, at) && is_word_boundary(name, at + strlen(word)))
            return true;
    }
    return false;
}

bool name_suggests_restriction(const char *name)
{
    char lower[LONGEST_EXAMINED + 1];
    size_t size = strnlen(name, LONGEST_EXAMINED);
    for (size_t i = 0; i < size; i++)
        lower[i] = (char)tolower((uint8_t)name[i]);
    lower[size] = '\0';

    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (strstr(lower, stems[i]) != NULL)
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (has_word(name, lower, words[i]))
            return true;
    }
    return false;
}

bool name_is_near(const char *name, const char *known)
{
    size_t most_edits = strlen(known) <= LONGEST_SHORT_NAME ? 1 : TYPO_MOST_EDITS;
    return key_distance(name, known, most_edits) <= most_edits;
}
