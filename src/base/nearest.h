/* Finds the name that a mistyped one may have meant. Start with `{.wanted = name}`. */
#pragma once

enum { LONGEST_NEAR_NAME = 255 };

struct nearest {
    const char *wanted;
    char name[LONGEST_NEAR_NAME + 1]; /* the nearest so far, and the first of equals; or empty */
    unsigned rank;
    char
        remark[LONGEST_NEAR_NAME + sizeof " (did you mean ''?)"]; /* to follow `wanted`; or empty */
};

/* Near is a few slips of the hand, in any case, and with or without a package or outer class. */
void nearest_consider(struct nearest *nearest, const char *name);
