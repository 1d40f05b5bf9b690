/*
 * A redacted capture holds the bytes that are needed and not one beside them. So a decoder must
 * read no more than it uses, or else preview the bytes and then confirm those that it did use.
 */
#pragma once

#include "target/capture/format.h"
#include "target/target.h"

/* Stands for a text that a redacted capture does not have. */
#define REMOVED_TEXT "<removed by --redact>"

/* What takes the place of memory that had to be searched, and that holds messages. */
struct redaction {
    struct fatal_record fatal;
    const char *fatal_source; /* or NULL */
};

static inline bool target_is_redacted(const struct target *target)
{
    return target_facts(target)->redaction;
}

/* As target_view, but in a redacted capture it is no read, and what was removed is zero. */
const uint8_t *target_preview(struct target *target, struct arena *arena, addr_t address,
                              size_t size);
/* The same for a word that a search tries, and that may be anyone's. 0 if it cannot be read. */
uint64_t target_preview_word(struct target *target, addr_t address);
/* Whether these bytes of a preview are real. This counts as reading them. */
bool target_confirm(struct target *target, addr_t address, size_t size);

enum { FILTER_WINDOWS = 256 };

/* Is told of each read that would succeed, and may fail it. target_copy is no read. */
struct read_filter {
    bool (*admits)(void *context, struct range range);
    void *context;
    struct window recent[FILTER_WINDOWS]; /* the target's own would let reads past */
};

/* From now on a capture is read as if it were redacted. Both outlive the target's use. */
void target_rehearse_redaction(struct target *target, const struct redaction *redaction);
/* The target is a capture. NULL ends the filtering. */
void target_filter(struct target *target, struct read_filter *filter);
