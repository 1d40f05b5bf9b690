/* The system refused the JVM memory or a thread. Its log has the limits, as of a moment later. */
#include "analysis/crash/machinery.h"
#include "base/text.h"
#include "findings/causes/cause.h"

#include <stdlib.h>

#define MEGABYTES(bytes) ((bytes) >> 20)

enum { USUAL_MAPPING_LIMIT = 65530, USUAL_THREAD_STACK = 1 << 20 };

struct request {
    uint64_t bytes;
    bool is_thread;
};

struct limit {
    const char *name, *evidence;
    bool certain;
};

static struct request request_in(const char *message)
{
    const char *size = strstr(message, " failed to ");
    size = size ? size + strcspn(size, "0123456789") : "";
    bool is_thread = strstr(message, "Cannot create") || strstr(message, "start thread");
    return (struct request){strtoull(size, NULL, 10) ?: USUAL_THREAD_STACK, is_thread};
}

static bool is_near(uint64_t used, uint64_t more, uint64_t limit)
{
    return limit && (used >= limit || more >= limit - used || limit - used - more < limit / 50);
}

static struct limit counted_limit(struct arena *arena, const struct error_log *log,
                                  struct request request)
{
    const struct logged_resources *has = &log->resources;
    uint64_t mapping_limit = has->mapping_limit ?: USUAL_MAPPING_LIMIT;
    if (is_near(has->mappings, 0, mapping_limit) && has->mappings <= mapping_limit + 2)
        return (struct limit){
            "it has as many mappings as the kernel allows",
            arena_format(arena, "%" PRIu64 " mappings, and vm.max_map_count is %s%" PRIu64,
                         has->mappings, has->mapping_limit ? "" : "usually ", mapping_limit),
            has->mapping_limit};
    if (request.is_thread && is_near(has->tasks, 1, has->task_limit))
        return (struct limit){"its container allows no more threads",
                              arena_format(arena, "%" PRIu64 " tasks, of at most %" PRIu64,
                                           has->tasks, has->task_limit),
                              true};
    if (request.is_thread && is_near(log->thread_count, 1, has->process_limit))
        return (struct limit){"its user may have no more threads",
                              arena_format(arena, "%zu threads, and `ulimit -u` is %" PRIu64,
                                           log->thread_count, has->process_limit),
                              true};
    return (struct limit){0};
}

static struct limit address_limit(struct arena *arena, const struct error_log *log,
                                  struct request request)
{
    /* The C library reserves this much for a thread's first allocation. */
    enum { ARENA_RESERVE = 128 << 20 };
    const struct logged_resources *has = &log->resources;
    if (has->address_limit && !has->address_used)
        return (struct limit){
            "its address space is limited",
            arena_format(arena, "`ulimit -v` is %" PRIu64 " MB", MEGABYTES(has->address_limit)),
            request.bytes > has->address_limit};
    if (is_near(has->address_used + ARENA_RESERVE, request.bytes, has->address_limit))
        return (struct limit){
            "its address space is limited",
            arena_format(arena, "it had %" PRIu64 " MB, and `ulimit -v` is %" PRIu64,
                         MEGABYTES(has->address_used), MEGABYTES(has->address_limit)),
            true};
    return (struct limit){0};
}

static struct limit system_limit(struct arena *arena, const struct error_log *log,
                                 struct request request)
{
    const struct logged_resources *has = &log->resources;
    uint64_t free = has->has_available ? has->ram_available : has->ram_free;
    bool commits = !starts_with(log->platform ?: "", "linux-");
    bool over_commit = is_near(has->committed, request.bytes, has->commit_limit);
    const char *committed =
        arena_format(arena, "%" PRIu64 " MB were committed, of at most %" PRIu64,
                     MEGABYTES(has->committed), MEGABYTES(has->commit_limit));
    if (commits && over_commit && log->platform)
        return (struct limit){"RAM and the paging file are used up", committed, true};
    /* Without MemAvailable, memory that only caches files counts as used. */
    if (has->ram &&
        is_near(has->ram - min_u64(has->ram, free + has->swap_free), request.bytes, has->ram) &&
        free + has->swap_free < request.bytes + has->ram / 50)
        return (struct limit){
            "RAM and swap have no room for it",
            arena_format(
                arena, "%" PRIu64 " of %" PRIu64 " MB of RAM were free, and %" PRIu64 " MB of swap",
                MEGABYTES(free), MEGABYTES(has->ram), MEGABYTES(has->swap_free)),
            (has->has_available ? free : has->ram) + has->swap_free < request.bytes};
    if (has->container_used && is_near(has->container_used, request.bytes, has->container_limit))
        return (struct limit){
            "its container's memory is used up",
            arena_format(arena, "the container used %" PRIu64 " MB, of at most %" PRIu64,
                         MEGABYTES(has->container_used), MEGABYTES(has->container_limit)),
            false};
    if (over_commit && !request.is_thread)
        return (struct limit){"the kernel commits no more, as under vm.overcommit_memory=2",
                              committed, false};
    return (struct limit){0};
}

static struct limit likely_limit(struct arena *arena, const struct error_log *log,
                                 struct request request)
{
    if (log->is_32_bit)
        return (struct limit){"a 32-bit process has little address space", "use a 64-bit JVM",
                              false};
    if (request.is_thread && log->resources.process_limit)
        return (struct limit){"a limit on threads may have been reached",
                              arena_format(arena,
                                           "`ulimit -u` is %" PRIu64
                                           ", and counts all threads of the user's processes",
                                           log->resources.process_limit),
                              false};
    return (struct limit){"its log shows no limit that was reached",
                          "memory may have been freed again before the log was written", false};
}

/* A core has what the process used, but none of the limits. */
static struct finding *explain_from_memory(struct inquiry *inquiry, const struct crash *crash)
{
    const struct target_facts *facts = target_facts(inquiry->vm->target);
    bool in_rust = crash->kind == CRASH_ABORT &&
                   is_under_function(inquiry->vm, crash, "alloc::handle_alloc_error");
    if (!in_rust && !starts_with(crash->message ?: "", "out of native memory"))
        return NULL;
    struct finding *finding =
        add_finding(inquiry, "native-out-of-memory", PROBLEM, true, "%s was refused native memory",
                    in_rust ? "Rust code" : "The JVM");
    uint64_t reserved = 0, writable = 0;
    LIST_EACH (mapping, &facts->mappings) {
        reserved += mapping->range.end - mapping->range.start;
        writable += mapping->writable ? mapping->range.end - mapping->range.start : 0;
    }
    if (!facts->capture)
        add_evidence(inquiry, finding,
                     "it had %" PRIu64 " MB of address space, %" PRIu64
                     " MB of it writable, in %zu mappings",
                     MEGABYTES(reserved), MEGABYTES(writable), facts->mappings.count);
    if (!facts->capture && is_near(facts->mappings.count, 0, USUAL_MAPPING_LIMIT))
        add_evidence(inquiry, finding, "vm.max_map_count is usually %d", USUAL_MAPPING_LIMIT);
    if (!in_rust)
        add_evidence(inquiry, finding,
                     "to learn which limit it reached, run `why` on its hs_err log");
    return finding;
}

struct finding *explain_native_memory(struct inquiry *inquiry, const struct crash *crash)
{
    struct arena *arena = &inquiry->vm->arena;
    const struct error_log *log = inquiry->log;
    if (!log)
        return explain_from_memory(inquiry, crash);
    if (log->failure != LOGGED_NO_MEMORY)
        return NULL;
    struct request request = request_in(crash->message ?: "");
    struct limit limit = counted_limit(arena, log, request);
    limit = limit.name ? limit : address_limit(arena, log, request);
    limit = limit.name ? limit : system_limit(arena, log, request);
    limit = limit.name ? limit : likely_limit(arena, log, request);
    struct finding *finding = add_finding(
        inquiry, "native-out-of-memory", PROBLEM, limit.certain, "The JVM was refused %s: %s",
        request.is_thread ? "a thread" : "native memory", limit.name);
    add_evidence(inquiry, finding, "%s", limit.evidence);
    return finding;
}
