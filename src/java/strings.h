/* Java's text encodings. */
#pragma once

#include "base/arena.h"

/* Text as Java holds it: UTF-16 code units, which need not be well formed. */
struct java_string {
    const uint16_t *units;
    size_t length;
    size_t full_length; /* more than length when only the start was read */
};

struct java_string java_string_from_modified_utf8(struct arena *arena, const uint8_t *bytes,
                                                  size_t size);

/* Valid UTF-8. What a C string of it cannot hold, NUL and lone surrogates, is written \uXXXX. */
const char *java_string_to_utf8(struct arena *arena, struct java_string string);

/* Both of the above in one, for the names in a class file. */
const char *java_name_to_utf8(struct arena *arena, const uint8_t *bytes, size_t size);

/* As a Java literal between the given quotes. Control characters and lone surrogates are escaped.
 */
const char *java_string_quote(struct arena *arena, struct java_string string, char quote);

enum escape_mode {
    ESCAPE_INVALID,  /* bytes that are not UTF-8 become \xNN */
    ESCAPE_CONTROLS, /* and control characters become \n or \uXXXX */
};

/* Any bytes as valid UTF-8. Printable ASCII comes back as it is, with no copy. */
const char *escape_text(struct arena *arena, const char *string, enum escape_mode mode);
/* The same with its controls escaped, between two of the mark. */
const char *quote_text(struct arena *arena, const char *raw, char mark);
