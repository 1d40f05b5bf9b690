/* Objects of the class library in a few words, as a programmer thinks of them. */
#pragma once

#include "vm/vm.h"

/* NULL for any other class, and when a part cannot be read. It is in the VM's arena. */
const char *object_summary(struct vm *vm, addr_t object);

/* What the files of the summaries share. */
struct summarizing {
    struct vm *vm;
    unsigned depth;
    bool failed;
};

typedef const char *summarizer(struct summarizing *in, addr_t object);

summarizer summarize_big_integer, summarize_big_decimal, summarize_instant, summarize_duration,
    summarize_date, summarize_local_date, summarize_local_time, summarize_date_time,
    summarize_offset_time, summarize_zoned_time;

/* These fail the summary if the field cannot be read. A number is extended by its sign. */
int64_t number_in(struct summarizing *in, addr_t object, const char *field);
addr_t reference_in(struct summarizing *in, addr_t object, const char *field);
const char *string_in(struct summarizing *in, addr_t object, const char *field);
