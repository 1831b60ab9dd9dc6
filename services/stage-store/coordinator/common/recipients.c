#include "common/recipients.h"

enum {
    TAG_DIGITS = 6, /* the shortest national numbers have this many */
    MOST_DIGITS = 18,
};

static uint64_t last_digits(uint64_t value, unsigned count)
{
    uint64_t power = 1;
    while (count-- > 0)
        power *= 10;
    return value % power;
}

struct number number_of_address(struct bytes address)
{
    struct number number = {0};
    for (size_t i = 0; i < address.size; i++) {
        uint8_t character = address.data[i];
        if (character > '9')
            return (struct number){0};
        if (character < '0' || (character == '0' && number.digits == 0))
            continue;
        if (number.digits == MOST_DIGITS)
            number.value = last_digits(number.value, --number.digits);
        number.value = number.value * 10 + (uint64_t)(character - '0');
        number.digits++;
    }
    return number;
}

enum likeness number_likeness(struct number a, struct number b)
{
    if (a.digits == b.digits)
        return a.digits > 0 && a.value == b.value ? LIKENESS_WHOLE : LIKENESS_NONE;
    unsigned common = MIN(a.digits, b.digits);
    return common >= TAG_DIGITS && last_digits(a.value, common) == last_digits(b.value, common)
               ? LIKENESS_ENDING
               : LIKENESS_NONE;
}

uint64_t number_tag(struct number number)
{
    return number.digits > 0 ? last_digits(number.value, TAG_DIGITS) + 1 : 0;
}
