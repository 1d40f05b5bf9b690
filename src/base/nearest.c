#include "base/nearest.h"

#include "base/common.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SLIPS = 3, LETTERS_PER_SLIP = 5, SHORTEST_WITH_A_SLIP = 3 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* A slip adds, drops or changes a letter, or swaps two. The recursion is `slips` deep. */
static bool is_within(const char *a, const char *b, unsigned slips)
{
    for (; *a && same_letter(*a, *b); a++)
        b++;
    if (!*a || !*b)
        return strnlen(*a ? a : b, slips + 1) <= slips;
    if (!slips--)
        return false;
    return is_within(a + 1, b + 1, slips) || is_within(a + 1, b, slips) ||
           is_within(a, b + 1, slips) ||
           (same_letter(a[0], b[1]) && same_letter(a[1], b[0]) && is_within(a + 2, b + 2, slips));
}

static void consider_ending(struct nearest *nearest, const char *name, const char *ending)
{
    size_t length = strnlen(nearest->wanted, LONGEST_NEAR_NAME), other = strlen(ending);
    size_t most = length < SHORTEST_WITH_A_SLIP
                      ? 0
                      : min_u64(MOST_SLIPS, 1 + (length - 1) / LETTERS_PER_SLIP);
    for (size_t slips = length > other ? length - other : other - length; slips <= most; slips++) {
        /* Of as many slips, the very letters go first, and then a whole name. */
        unsigned rank =
            4 * (unsigned)slips + (strcmp(ending, nearest->wanted) ? 2 : 0) + (ending != name);
        if (*nearest->name && rank >= nearest->rank)
            return;
        if (is_within(nearest->wanted, ending, (unsigned)slips)) {
            nearest->rank = rank;
            snprintf(nearest->name, sizeof nearest->name, "%s", name);
            snprintf(nearest->remark, sizeof nearest->remark, " (did you mean '%s'?)", name);
            return;
        }
    }
}

void nearest_consider(struct nearest *nearest, const char *name)
{
    if (!name || strnlen(name, LONGEST_NEAR_NAME + 1) > LONGEST_NEAR_NAME ||
        strcmp(name, nearest->wanted) == 0)
        return;
    for (const char *at = name; *at; at++)
        if (at == name || at[-1] == '.' || at[-1] == '$')
            consider_ending(nearest, name, at);
}
