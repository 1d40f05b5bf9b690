/* HotSpot's error log, hs_err_pid….log, from any system. A member that it lacks is 0 or NULL. */
#pragma once

#include "base/error.h"
#include "vm/vm.h"

struct logged_frame {
    enum frame_kind kind;
    addr_t pc;
    struct logged_place place;               /* of native code; a stub has only a function */
    const char *class, *method, *descriptor; /* of Java code */
    const char *tier;
    int32_t bci;
    bool osr;
};

typedef LIST(struct logged_frame) logged_frame_list;

struct logged_mapping {
    struct range range;
    uint64_t file_offset;
    const char *path;
};

struct logged_register {
    const char *name; /* in lower case */
    uint64_t value;
};

/* In bytes, or as counts. What may truly be 0 is known only where the total beside it is. */
struct logged_resources {
    uint64_t ram, ram_free, swap, swap_free;
    bool has_available;
    uint64_t ram_available;
    uint64_t commit_limit, committed; /* on Windows: of the paging file */
    uint64_t container_limit, container_used;
    uint64_t address_limit, address_used;
    uint64_t process_limit, task_limit, tasks;
    uint64_t mapping_limit, mappings;
};

enum logged_failure { LOGGED_NOTHING, LOGGED_SIGNAL, LOGGED_ERROR, LOGGED_NO_MEMORY };

enum { LOGGED_CODE_REACH = 512 };

struct error_log {
    const char *path, *compression;
    bool has_end;

    enum logged_failure failure;
    const char *signal_name; /* as logged, which may be that of a Windows exception */
    struct os_signal signal; /* in Linux's numbers */
    const char *message;     /* of an internal error, or of the allocation that failed */
    const char *source;      /* "FILE:LINE" */
    int pid;
    addr_t pc;

    const char *version, *platform; /* such as "linux-amd64" */
    bool is_32_bit;
    const char *collector, *arguments, *command;
    double uptime;
    flag_list flags;

    const char *thread_name, *thread_kind; /* such as "JavaThread" */
    bool daemon, in_native;
    bool collecting; /* the VM's own thread was at a collection */
    int tid;
    struct range stack;
    addr_t sp;
    const char *compiled; /* the method that a compiler thread was at, as "pkg.Class::name" */
    logged_frame_list problematic, native_frames, java_frames;
    bool frames_cut;
    size_t thread_count;

    LIST(struct logged_register) registers;
    /* The bytes from LOGGED_CODE_REACH before the pc, of which `code_range` were logged. */
    uint8_t code[2 * LOGGED_CODE_REACH];
    struct range code_range;

    LIST(struct logged_mapping) mappings; /* those of files */
    struct logged_resources resources;
    const char *java_memory_errors; /* the VM's count of OutOfMemoryErrors, by kind */
};

/*
 * Sets the log, which is in the arena, or NULL if the file is something else. False for a log that
 * cannot be read.
 */
bool read_error_log(struct arena *arena, const char *path, struct error_log **log,
                    struct warnings *warnings, struct error *error);
/* The same from a file's bytes, once they are unpacked. */
struct error_log *parse_error_log(struct arena *arena, const uint8_t *bytes, size_t size,
                                  struct warnings *warnings);
/* NULL unless it is one that we can decode. */
const struct cpu *logged_cpu(const struct error_log *log);
/* The logged bytes from an address on, and their count; or NULL. */
const uint8_t *logged_code_at(const struct error_log *log, addr_t address, size_t *size);
/* The first mapping of the library with that file name, or NULL. */
const struct logged_mapping *logged_library(const struct error_log *log, const char *name);
/* A VM that knows its version and nothing else. */
struct vm *open_logged_vm(const struct error_log *log, struct target *target,
                          struct native *native);
