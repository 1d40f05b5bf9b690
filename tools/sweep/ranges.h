/* The values to try, from the table that -XX:+PrintFlagsRanges prints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define UNLOCK_DIAGNOSTIC "-XX:+UnlockDiagnosticVMOptions"
#define UNLOCK_EXPERIMENTAL "-XX:+UnlockExperimentalVMOptions"

struct flag_value {
    char *flag, *value;
    const char *unlock; /* the option that has to come first, or NULL */
    bool within_range;
};

struct flag_values {
    struct flag_value *items; /* grouped by flag, in ascending order within a flag */
    size_t count;
    size_t flags;    /* how many flags have values in `items` */
    size_t declared; /* how many flags have a range, whether they match or not */
};

/* Both ends of each range, and a step beyond them. With no `globs`, every flag matches. */
struct flag_values values_to_try(const char *table, const char *const *globs);
void flag_values_free(struct flag_values *values);
