#include "sweep/ranges.h"

#include "command/output.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

/* The table has three decimals, so a smaller step might not leave the real range. */
#define DOUBLE_STEP 0.001
#define LARGEST_PLAIN_DOUBLE 1e20

/* As in "intx Tier3LoadFeedback [ 0 ... 2147483647 ] {product} {default}". */
enum word { TYPE, NAME, OPENING, LOW, DOTS, HIGH, CLOSING, WORDS };

/* The values to try for one range, in order. A value that would equal its neighbour is NULL. */
struct four {
    char *below, *low, *high, *above;
};

static char *integer_text(__int128 number)
{
    unsigned __int128 size = number < 0 ? -number : number;
    const char *sign = number < 0 ? "-" : "";
    /* One past the largest 64-bit number has to be printed in two parts. */
    return size < 10 ? formatted("%s%d", sign, (int)size)
                     : formatted("%s%" PRIu64 "%d", sign, (uint64_t)(size / 10), (int)(size % 10));
}

static bool parse_integer(const char *text, __int128 *number)
{
    char *end;
    errno = 0;
    if (*text == '-')
        *number = strtoll(text, &end, 10);
    else
        *number = strtoull(text, &end, 10);
    return !errno && !*end;
}

static bool integer_values(char *const *words, struct four *values)
{
    __int128 low, high;
    if (!parse_integer(words[LOW], &low) || !parse_integer(words[HIGH], &high))
        return false;
    *values = (struct four){integer_text(low - 1), integer_text(low),
                            high == low ? NULL : integer_text(high), integer_text(high + 1)};
    return true;
}

/* HotSpot wants a decimal point, and has no room for all the digits of the largest number. */
static char *double_text(double number)
{
    bool plain = number > -LARGEST_PLAIN_DOUBLE && number < LARGEST_PLAIN_DOUBLE;
    return plain ? formatted("%.3f", number) : formatted("%.16e", number);
}

static bool double_values(char *const *words, struct four *values)
{
    char *low_end, *high_end;
    double low = strtod(words[LOW], &low_end), high = strtod(words[HIGH], &high_end);
    if (*low_end || *high_end)
        return false;
    *values = (struct four){low - DOUBLE_STEP < low ? double_text(low - DOUBLE_STEP) : NULL,
                            double_text(low), high > low ? double_text(high) : NULL,
                            high + DOUBLE_STEP > high ? double_text(high + DOUBLE_STEP) : NULL};
    return true;
}

static bool split_row(char *line, char **words, char **kinds)
{
    for (int i = 0; i < WORDS; i++)
        if (!(words[i] = strtok_r(i ? NULL : line, " ", kinds)))
            return false;
    const char *name = words[NAME];
    return strcmp(words[OPENING], "[") == 0 && strcmp(words[DOTS], "...") == 0 &&
           strcmp(words[CLOSING], "]") == 0 &&
           !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* A command that starts several JVMs prints the table several times. */
static bool is_wanted(const struct flag_values *values, const char *name, const char *const *globs)
{
    for (size_t i = 0; i < values->count; i++)
        if (strcmp(values->items[i].flag, name) == 0)
            return false;
    for (const char *const *glob = globs; *glob; glob++)
        if (fnmatch(*glob, name, 0) == 0)
            return true;
    return !*globs;
}

static void add_value(struct flag_values *values, const char *name, const char *kinds, char *value,
                      bool within_range)
{
    if (!value)
        return;
    const char *unlock = strstr(kinds, "diagnostic")     ? UNLOCK_DIAGNOSTIC
                         : strstr(kinds, "experimental") ? UNLOCK_EXPERIMENTAL
                                                         : NULL;
    values->items = checked(reallocarray(values->items, values->count + 1, sizeof *values->items));
    values->items[values->count++] =
        (struct flag_value){formatted("%s", name), formatted("%s", value), unlock, within_range};
    free(value);
}

struct flag_values values_to_try(const char *table, const char *const *globs)
{
    struct flag_values values = {0};
    OWNED_TEXT copy = formatted("%s", table);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        char *words[WORDS], *kinds;
        struct four four;
        if (!split_row(line, words, &kinds))
            continue;
        values.declared++;
        if (!is_wanted(&values, words[NAME], globs) ||
            !(strcmp(words[TYPE], "double") == 0 ? double_values : integer_values)(words, &four))
            continue;
        values.flags++;
        add_value(&values, words[NAME], kinds, four.below, false);
        add_value(&values, words[NAME], kinds, four.low, true);
        add_value(&values, words[NAME], kinds, four.high, true);
        add_value(&values, words[NAME], kinds, four.above, false);
    }
    return values;
}

void flag_values_free(struct flag_values *values)
{
    for (size_t i = 0; i < values->count; i++) {
        free(values->items[i].flag);
        free(values->items[i].value);
    }
    free(values->items);
}
