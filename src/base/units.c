#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/clock.h"
#include "base/file.h"

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define GIB ((uint64_t)MIB * KIB)
/* Digits of a fraction beyond this are finer than any unit. */
#define FINEST_FRACTION UINT64_C(1000000000000000)

struct unit {
    const char *name;
    uint64_t worth;
};

struct quantity {
    const char *noun;
    const char *examples;
    const struct unit *units;
};

static const struct unit time_units[] = {
    {"", SECOND},  {"ns", 1},     {"us", MICROSECOND}, {"µs", MICROSECOND}, {"ms", MILLISECOND},
    {"s", SECOND}, {"m", MINUTE}, {"min", MINUTE},     {"h", HOUR},         {0},
};

static const struct unit size_units[] = {
    {"", 1},     {"B", 1},     {"K", KIB}, {"KB", KIB}, {"KiB", KIB}, {"M", MIB},
    {"MB", MIB}, {"MiB", MIB}, {"G", GIB}, {"GB", GIB}, {"GiB", GIB}, {0},
};

/* Steps over the digits. False if they overflow. */
static bool read_whole(const char **text, uint64_t *number)
{
    bool overflow = false;
    for (*number = 0; isdigit((unsigned char)**text); ++*text) {
        overflow |= __builtin_mul_overflow(*number, 10, number);
        overflow |= __builtin_add_overflow(*number, **text - '0', number);
    }
    return !overflow;
}

static void read_fraction(const char **text, uint64_t *numerator, uint64_t *denominator)
{
    *numerator = 0;
    *denominator = 1;
    if (**text != '.' || !isdigit((unsigned char)(*text)[1]))
        return;
    for (++*text; isdigit((unsigned char)**text); ++*text) {
        if (*denominator < FINEST_FRACTION) {
            *numerator = *numerator * 10 + (**text - '0');
            *denominator *= 10;
        }
    }
}

static struct error *parse_quantity(const char *text, const struct quantity *quantity,
                                    uint64_t *result)
{
    const char *at = text;
    uint64_t whole;
    uint64_t numerator;
    uint64_t denominator;
    bool fits = read_whole(&at, &whole);
    read_fraction(&at, &numerator, &denominator);
    const struct unit *unit = quantity->units;
    while (unit->name && strcasecmp(unit->name, at) != 0)
        unit++;
    if (at == text || !unit->name)
        return error_with_fix(error_new("'%s' is not a %s", text, quantity->noun),
                              "Write it like %s.", quantity->examples);
    uint64_t part = (uint64_t)((long double)numerator * unit->worth / denominator + 0.5L);
    uint64_t total;
    /* Half of the range is left, so that a caller may add two, or add one to the clock. */
    if (!fits || __builtin_mul_overflow(whole, unit->worth, &total) ||
        __builtin_add_overflow(total, part, &total) || total > INT64_MAX / 2)
        return error_new("'%s' is too large", text);
    *result = total;
    return NULL;
}

struct error *units_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count)
{
    const char *at = text;
    uint64_t number;
    if (!read_whole(&at, &number) || at == text || *at || number < least || number > most)
        return error_new("'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, least,
                         most);
    *count = number;
    return NULL;
}

struct error *units_parse_time(const char *text, uint64_t *nanoseconds)
{
    static const struct quantity time = {"time", "25us, 10ms, 1.5s or 2m", time_units};
    return parse_quantity(text, &time, nanoseconds);
}

struct error *units_parse_size(const char *text, uint64_t *bytes)
{
    static const struct quantity size = {"size", "512, 32K or 64M", size_units};
    return parse_quantity(text, &size, bytes);
}

/* `units` ascend. */
static struct units_text format_quantity(uint64_t amount, const struct unit *units)
{
    const struct unit *unit = units;
    while (unit[1].name && amount >= unit[1].worth)
        unit++;
    double number = (double)amount / (double)unit->worth;
    int decimals = amount % unit->worth ? (number < 9.995) + (number < 99.95) : 0;
    struct units_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, number, unit->name);
    return result;
}

struct units_text units_time(uint64_t nanoseconds)
{
    static const struct unit units[] = {
        {"ns", 1}, {"us", MICROSECOND}, {"ms", MILLISECOND}, {"s", SECOND}, {0}};
    return format_quantity(nanoseconds, units);
}

struct units_text units_size(uint64_t bytes)
{
    static const struct unit units[] = {{"B", 1}, {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB}, {0}};
    return format_quantity(bytes, units);
}

struct units_text units_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct units_text result = {0};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}
