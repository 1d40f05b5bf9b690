/* Where long work says how far it has come. A zeroed sink takes no reports. */
#pragma once

#include "base/common.h"

struct progress_sink {
    void (*report)(void *context, uint64_t done, uint64_t total);
    void *context;
};

static inline void report_progress(struct progress_sink sink, uint64_t done, uint64_t total)
{
    if (sink.report)
        sink.report(sink.context, done, total);
}
