/* The memory, threads and mappings of a core, a live process or a debugger's inferior. */
#pragma once

#include "base/error.h"
#include "cpu/cpu.h"

#include <string.h>

struct target;

/* The smallest that any CPU has, and the unit of our caches. A target's own is among its facts. */
enum { TARGET_PAGE_SIZE = 4096 };

/* The path of the library that the kernel supplies. No other mapping's is relative. */
#define VDSO_PATH "[vdso]"

struct os_signal {
    int number; /* 0 for none */
    int code;   /* si_code */
    int sender; /* the pid that sent it, as the target sees it; 0 when that is not known */
    bool has_address;
    addr_t address; /* of a fault */
};

/* A thread as the kernel knows it. */
struct os_thread {
    int tid;               /* as the user sees it */
    int inner_tid;         /* as the target sees it, in its own pid namespace */
    const char *name;      /* NULL in a core, which records none */
    addr_t thread_pointer; /* its pthread_t, or a little above as the CPU says; or 0 */
    struct registers registers;
    /* The same as the kernel lays them out; NULL where it did not give them to us. */
    const void *general_set, *float_set;
    const char *no_registers_because; /* set when none is known */
    struct os_signal signal;          /* the one that it was being sent */
    /* A stop would have harmed it, so it was read where it slept, with only a few registers. */
    bool left_asleep;
    bool woke; /* since then, before the pause ended */
    /* Where they were noted. Ask target/activity.h, which knows the other sources. */
    struct system_call call;
    bool has_cpu_time;
    uint64_t cpu_microseconds;
    const char *descriptor;
};

struct mapping {
    struct range range;
    uint64_t file_offset;
    const char *path; /* as the target saw it; NULL for anonymous memory */
    bool readable, writable, executable;
    bool deleted; /* the path no longer led to this file */
    /* Anonymous and writable, yet not in the core: never written to, unless kept out on purpose. */
    bool untouched;
};

/* A file of this machine, mapped into our memory. */
struct local_file {
    const char *path;
    uint8_t *bytes; /* a private mapping, since libelf writes to what it is given */
    size_t size;
};

typedef LIST(struct os_thread) os_thread_list;
typedef LIST(struct mapping) mapping_list;

/* Where to look for files that have moved. */
struct search_paths {
    const char *sysroot;
    string_list library_paths;
    string_list source_paths;
    /* Told how much of a compressed core has been unpacked. Optional. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
};

struct target_facts {
    const struct cpu *cpu;
    uint64_t page_size;
    const char *name; /* for messages: "core FILE" or "process PID" */
    bool live;
    bool in_debugger; /* which has stopped it, and sees each signal before its delivery */
    int pid;
    int inner_pid;            /* as a process in a pid namespace of its own sees it; otherwise 0 */
    const char *command_line; /* may be cut short in a core; NULL when unknown */
    os_thread_list threads;   /* of a live process: as of the last pause */
    bool left_sleepers;       /* that pause did not stop every thread at once */
    mapping_list mappings;    /* sorted by address */
    uint64_t missing_bytes;   /* by how much a core is truncated */
    const char *compression;  /* of a core's file, such as "zstd"; or NULL */
    uint64_t absent_reads;    /* so far, of memory that was mapped but that a core does not hold */
    uint64_t late_reads;      /* so far, of memory that may have changed since the last pause */
    struct warnings *warnings;
    const struct capture_summary *capture; /* NULL unless the core is a capture */
    const struct redaction *redaction;     /* NULL unless it is a redacted one */
    bool sparse; /* a capture without the heap, and with little but what its stacks lead to */
};

/* How to read a process that a debugger has stopped. */
struct target_callbacks {
    int pid;
    void *context;
    size_t (*copy)(void *context, addr_t address, void *buffer, size_t size);
    /* The text of /proc/PID/maps, or NULL. */
    const char *(*mappings)(void *context);
    /* False past the last. */
    bool (*thread)(void *context, size_t index, struct os_thread *thread);
};

/* The paths and the warnings outlive the target. Opening a process does not stop it. */
struct target *target_open_core(const char *path, const struct search_paths *paths,
                                struct warnings *warnings, struct error *error);
struct target *target_open_process(int pid, const struct search_paths *paths,
                                   struct warnings *warnings, struct error *error);
struct target *target_open_callbacks(const struct target_callbacks *callbacks,
                                     const struct search_paths *paths, struct warnings *warnings,
                                     struct error *error);
/* Libraries as files, to be asked about their debug data. Their paths are absolute. */
struct target *target_open_files(const string_list *libraries, const struct search_paths *paths,
                                 struct warnings *warnings);
void target_close(struct target *target);

const struct target_facts *target_facts(const struct target *target);
const struct mapping *target_mapping_at(const struct target *target, addr_t address);
/* Where the first mapping above the address starts, or UINT64_MAX. */
addr_t target_next_mapping(const struct target *target, addr_t address);
/* The bits of a return address that are no part of it. None on a CPU that does not sign them. */
addr_t target_signature_bits(const struct target *target);
/* For the code of a CPU. */
struct memory_access target_memory_access(struct target *target);
const struct search_paths *target_search_paths(const struct target *target);
/* Why a record could not be read, to follow "is" or "are": a capture is not damaged by its gaps. */
const char *target_absence(const struct target *target);
/* What to tell a user who needs memory that could not be read. */
const char *target_remedy_for_absence(const struct target *target);

/*
 * The file behind a mapping, or NULL. It is found on first use, and checked against the target's
 * memory: a file that only has the right name is refused.
 */
const struct local_file *target_mapped_file(struct target *target, const struct mapping *mapping);

struct missing_file {
    const char *problem; /* a sentence that begins with a path; NULL when nothing is missing */
    const char *remedy;
};

struct missing_file target_missing_file(struct target *target, const struct mapping *mapping);
/* Warns that the answer lacks something for want of that file. Libraries share one warning. */
void target_miss_file(struct target *target, const struct mapping *mapping);
/* The way to an absolute path under the target's own root directory. */
const char *target_path_in_root(const struct target *target, struct arena *arena, const char *path);
/* The ways to it under the sysroot, if there is one. */
string_list target_sysroot_paths(const struct target *target, struct arena *arena,
                                 const char *path);
/*
 * The target's idea of a path, as the paths on this machine where that file may be, likeliest
 * first: under the sysroot, in the library paths, under the target's own root, and under ours.
 */
string_list target_local_paths(const struct target *target, struct arena *arena, const char *path);

/* Reads a running process's mappings again, unless that was done just now. True if it did. */
bool target_refresh_mappings(struct target *target);
/*
 * Stops a live process, but for the threads that a stop would harm, and drops the memory cached so
 * far. Threads and mappings are those of this moment afterwards. The thread `must_stop`, unless
 * that is 0, is stopped wherever it is. For a core, both calls do nothing.
 */
bool target_pause(struct target *target, int must_stop, struct error *error);
/* It warns if the process died meanwhile, or if a thread that was left asleep woke. */
void target_resume(struct target *target);
/* Between a pause of ours and its end. Nothing slow should be done then. */
bool target_is_held(const struct target *target);
/* The process ended after it was opened, so reads may have failed for that alone. */
bool target_died(struct target *target);
/* Fails if it did. */
bool target_check_alive(struct target *target, struct error *error);

/* Adds what else belongs to one thread, besides its C stack. It reads by target_copy only. */
typedef void thread_memory_finder(void *context, const struct os_thread *thread,
                                  struct arena *arena, range_list *ranges);
/*
 * Copies the memory of each thread that this pause left asleep. The copies stand in for it until
 * the next pause, so a thread that wakes later is still read as it slept. One that has woken
 * already is caught again, which changes the list of threads, and drops the memory cached so far.
 */
void target_hold_sleepers(struct target *target, thread_memory_finder *find, void *context);

/* A look at one thread of a live process, while the others run. */
struct glimpse {
    struct os_thread thread; /* the caller sets its tid */
    void *context;
    /* Is asked at the last moment, on another thread of ours. It may read the target. */
    bool (*may_stop)(void *context);
    thread_memory_finder *find;
};

enum glimpse_result { GLIMPSE_TAKEN, GLIMPSE_DECLINED, GLIMPSE_MISSED, GLIMPSE_FAILED };

/*
 * Stops the thread for as long as it takes to copy its registers and its stack. The copies stand in
 * for its memory until target_forget_memory. Only GLIMPSE_FAILED sets the error.
 */
enum glimpse_result target_glimpse(struct target *target, struct glimpse *glimpse,
                                   struct error *error);
/* Sets the name and the inner tid of a live process's thread, which has only its tid. */
void target_identify(const struct target *target, struct arena *arena, struct os_thread *thread);
/* Drops all copies of a running process's memory. */
void target_forget_memory(struct target *target);
bool target_thread_woke(const struct target *target, const struct os_thread *thread);
/*
 * Copies at most `limit` bytes of a paused process's memory, and resumes it even on failure. Reads
 * come from the copy until the next pause.
 */
bool target_snapshot(struct target *target, uint64_t limit, struct error *error);

/* A run of the target's memory that lies in one piece in ours. */
struct window {
    addr_t start;
    uint64_t size;
    const uint8_t *bytes;
};

/* A target begins with the windows that it used last, so that target_read can be inlined. */
enum { RECENT_WINDOWS = 1024 };

static inline struct window *target_recent_window(struct target *target, addr_t address)
{
    return (struct window *)target + address / TARGET_PAGE_SIZE % RECENT_WINDOWS;
}

static inline bool window_holds(const struct window *window, addr_t address, size_t size)
{
    uint64_t offset = address - window->start;
    return offset < window->size && size <= window->size - offset;
}

bool target_read_windows(struct target *target, addr_t address, void *buffer, size_t size);

/* All of the bytes or none. Made for many small reads: a live target's pages are cached. */
static inline bool target_read(struct target *target, addr_t address, void *buffer, size_t size)
{
    const struct window *window = target_recent_window(target, address);
    if (__builtin_expect(!window_holds(window, address, size), false))
        return target_read_windows(target, address, buffer, size);
    memcpy(buffer, window->bytes + (address - window->start), size);
    return true;
}

/*
 * Copies up to the first byte that the target itself does not hold, and returns the count. This
 * uses no cache and no mapped file, so it suits large reads, and several threads may call it.
 */
size_t target_copy(const struct target *target, addr_t address, void *buffer, size_t size);

/* As target_copy, but it goes on past what the target lacks, and leaves those bytes as they are. */
void target_copy_scattered(const struct target *target, addr_t address, void *buffer, size_t size);

/* Where target_copy may find something again, after an address at which it finds nothing. */
addr_t target_gap_end(const struct target *target, addr_t address);

/*
 * The bytes in one piece, or NULL. They are a core's own where they can be, and otherwise a copy
 * in the arena. Callers bound the size. The result is not aligned.
 */
const uint8_t *target_view(struct target *target, struct arena *arena, addr_t address, size_t size);

/* Says that the range is about to be read, so that a live target can fetch it in one call. */
void target_prefetch(struct target *target, struct range range);
