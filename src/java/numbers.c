#include "java/numbers.h"

#include "java/strings.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_DIGITS = 2, /* Java prints one after the point anyway, so it picks the closest two */
    NUMBER_SIZE = 40,
    FIRST_PLAIN_EXPONENT = -3,
    LAST_PLAIN_EXPONENT = 6,
};

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* Neither of these two depends on the locale's decimal point. */
static struct decimal nearest_decimal(double number, int length)
{
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%.*e", length - 1, number);
    struct decimal decimal = {0};
    const char *next = text;
    for (; *next != 'e'; next++)
        if (isdigit((unsigned char)*next))
            decimal.digits = 10 * decimal.digits + (uint64_t)(*next - '0');
    decimal.exponent = (int)strtol(next + 1, NULL, 10) - (length - 1);
    return decimal;
}

static bool reads_back(struct decimal decimal, double number, enum java_type type)
{
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return (type == JAVA_FLOAT ? strtof(text, NULL) : strtod(text, NULL)) == number;
}

static bool fits_in(int length, double number, enum java_type type, struct decimal *decimal)
{
    *decimal = nearest_decimal(number, length);
    if (reads_back(*decimal, number, type))
        return true;
    /* A power of two has twice the room above it, so the decimal further off may still do. */
    decimal->digits++;
    return reads_back(*decimal, number, type);
}

static struct decimal shortest_decimal(double number, enum java_type type)
{
    int low = FEWEST_DIGITS, high = type == JAVA_FLOAT ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    struct decimal best = nearest_decimal(number, high), candidate;
    while (low < high) {
        int middle = (low + high) / 2;
        if (fits_in(middle, number, type, &candidate)) {
            best = candidate;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    for (; best.digits % 10 == 0; best.digits /= 10)
        best.exponent++;
    return best;
}

static const char *floating_text(struct arena *arena, double number, enum java_type type)
{
    if (isnan(number))
        return "NaN";
    const char *sign = signbit(number) ? "-" : "";
    if (isinf(number) || number == 0)
        return arena_format(arena, "%s%s", sign, number == 0 ? "0.0" : "Infinity");

    struct decimal decimal = shortest_decimal(fabs(number), type);
    char digits[NUMBER_SIZE];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, decimal.digits);
    int exponent = decimal.exponent + length - 1; /* of the first digit */
    if (exponent < FIRST_PLAIN_EXPONENT || exponent > LAST_PLAIN_EXPONENT)
        return arena_format(arena, "%s%c.%sE%d", sign, digits[0], length > 1 ? digits + 1 : "0",
                            exponent);
    if (exponent < 0)
        return arena_format(arena, "%s0.%.*s%s", sign, -exponent - 1, "00", digits);
    if (decimal.exponent >= 0)
        return arena_format(arena, "%s%s%.*s.0", sign, digits, decimal.exponent, "000000");
    return arena_format(arena, "%s%.*s.%s", sign, exponent + 1, digits, digits + exponent + 1);
}

const char *java_primitive_text(struct arena *arena, enum java_type type, uint64_t bits)
{
    union {
        uint64_t bits;
        uint16_t unit;
        float single;
        double twice;
    } as = {bits};
    switch (type) {
    case JAVA_BOOLEAN:
        return (uint8_t)bits ? "true" : "false";
    case JAVA_CHAR:
        return java_string_quote(arena, (struct java_string){&as.unit, 1, 1}, '\'');
    case JAVA_BYTE:
        return arena_format(arena, "%d", (int8_t)bits);
    case JAVA_SHORT:
        return arena_format(arena, "%d", (int16_t)bits);
    case JAVA_INT:
        return arena_format(arena, "%" PRId32, (int32_t)bits);
    case JAVA_LONG:
        return arena_format(arena, "%" PRId64, (int64_t)bits);
    case JAVA_FLOAT:
        return floating_text(arena, as.single, type);
    case JAVA_DOUBLE:
        return floating_text(arena, as.twice, type);
    default:
        return NULL;
    }
}
