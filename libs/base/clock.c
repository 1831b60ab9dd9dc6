#include "base/clock.h"

#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static int64_t read_microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_now(void)
{
    return clock_now_microseconds() / 1000;
}

int64_t clock_now_microseconds(void)
{
    return read_microseconds(CLOCK_REALTIME);
}

int64_t clock_monotonic(void)
{
    return clock_monotonic_microseconds() / 1000;
}

int64_t clock_monotonic_microseconds(void)
{
    return read_microseconds(CLOCK_MONOTONIC);
}

uint64_t clock_boot(void)
{
    struct buffer id = {0};
    struct error error;
    uint64_t boot = file_read("/proc/sys/kernel/random/boot_id", 64, &id, &error)
                        ? bytes_hash(buffer_bytes(&id), 0)
                        : 0;
    buffer_free(&id);
    return boot;
}

struct clock_text clock_format(int64_t instant)
{
    struct clock_text result;
    struct tm parts = {0};
    time_t seconds = instant / SECOND;
    gmtime_r(&seconds, &parts);
    size_t size = strftime(result.text, sizeof(result.text), "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(result.text + size, sizeof(result.text) - size, ".%03dZ", (int)(instant % SECOND));
    return result;
}

struct clock_text clock_format_duration(int64_t duration)
{
    static const struct unit {
        int64_t length;
        char letter;
    } units[] = {{DAY, 'd'}, {HOUR, 'h'}, {MINUTE, 'm'}, {SECOND, 's'}};
    const struct unit *unit = units;
    while (unit->length > MAX(duration, SECOND))
        unit++;
    struct clock_text result;
    if (unit->length == SECOND)
        (void)snprintf(result.text, sizeof(result.text), "%ds", (int)(MAX(duration, 0) / SECOND));
    else
        (void)snprintf(result.text, sizeof(result.text), "%" PRId64 "%c%d%c",
                       duration / unit->length, unit->letter,
                       (int)(duration % unit->length / unit[1].length), unit[1].letter);
    return result;
}

static bool take_any_of(struct bytes *text, const char *characters)
{
    if (text->size == 0 || text->data[0] == '\0' || strchr(characters, text->data[0]) == NULL)
        return false;
    *text = bytes_skip(*text, 1);
    return true;
}

static bool take_digits(struct bytes *text, int count, int most, int *value)
{
    struct bytes rest = *text;
    int number = 0;
    for (int i = 0; i < count; i++) {
        if (!take_any_of(&rest, "0123456789"))
            return false;
        number = number * 10 + (text->data[i] - '0');
    }
    *text = rest;
    *value = number;
    return number <= most;
}

static bool take_date(struct bytes *text, int64_t *instant)
{
    int year, month, day;
    if (!take_digits(text, 4, 9999, &year) || !take_any_of(text, "-") ||
        !take_digits(text, 2, 12, &month) || !take_any_of(text, "-") ||
        !take_digits(text, 2, 31, &day))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *instant = timegm(&date) * SECOND;
    /* timegm carries a day that the month lacks into another month. */
    return date.tm_mon == month - 1;
}

static bool take_hours_and_minutes(struct bytes *text, int64_t *duration)
{
    int hours, minutes;
    if (!take_digits(text, 2, 23, &hours))
        return false;
    (void)take_any_of(text, ":"); /* strftime's %z has none */
    if (!take_digits(text, 2, 59, &minutes))
        return false;
    *duration = hours * HOUR + minutes * MINUTE;
    return true;
}

static bool take_seconds(struct bytes *text, int64_t *duration)
{
    int number;
    if (!take_digits(text, 2, 60, &number))
        return false;
    *duration = number * SECOND;
    if (!take_any_of(text, "."))
        return true;
    size_t before = text->size;
    for (int64_t worth = 100; take_digits(text, 1, 9, &number); worth /= 10)
        *duration += number * worth;
    return text->size < before;
}

bool clock_parse(struct bytes text, int64_t *instant)
{
    int64_t minutes, seconds = 0, offset = 0;
    if (!take_date(&text, instant))
        return false;
    if (text.size == 0)
        return true;
    if (!take_any_of(&text, "Tt ") || !take_hours_and_minutes(&text, &minutes) ||
        (take_any_of(&text, ":") && !take_seconds(&text, &seconds)))
        return false;
    bool behind = bytes_starts_with(text, BYTES("-"));
    if (!take_any_of(&text, "Zz") &&
        !(take_any_of(&text, "+-") && take_hours_and_minutes(&text, &offset)))
        return false;
    *instant += minutes + seconds + (behind ? offset : -offset);
    return text.size == 0;
}
