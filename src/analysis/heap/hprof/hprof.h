/* Writes the heap as an HPROF file, in the form that HotSpot's own dumps have. */
#pragma once

#include "analysis/heap/survey.h"

struct hprof_request {
    const char *path;
    bool overwrite, gzip;
    struct progress_sink progress;
};

struct hprof_summary {
    uint64_t objects, classes, roots, threads, file_bytes, skipped_bytes;
    bool reachable_only;
};

bool write_hprof(struct vm *vm, const struct hprof_request *request, struct hprof_summary *summary,
                 struct error *error);
