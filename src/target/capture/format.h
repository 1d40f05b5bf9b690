/*
 * The notes that make an ELF core a capture. docs/internals/captures.md describes them, and is a
 * promise: never change a record. Add a type of note, which older readers pass over, and raise the
 * version only when they would misread a file without it.
 */
#pragma once

#include "cpu/system_call.h"

#define CAPTURE_NOTE_OWNER "JVMSCOPE"

/* A reader of version 1 would take a redacted capture for a damaged one. */
enum { CAPTURE_VERSION = 1, REDACTED_VERSION = 2 };

/* Far from the kernel's numbers, since gdb goes by a note's type whoever owns it. */
enum capture_note {
    NOTE_CAPTURE = 0x4a530001,
    NOTE_THREAD,
    NOTE_MAPPING,
    NOTE_EXPORTS,
    NOTE_SYMBOLS,
    NOTE_LINES,
    NOTE_REGISTERS,
    NOTE_FATAL,
    NOTE_PIECES,
    NOTE_ACTIVITY,
    NOTE_SITES,
};

enum {
    CAPTURE_HAS_HEAP = 1 << 0,
    CAPTURE_OF_PROCESS = 1 << 1,
    CAPTURE_REDACTED = 1 << 2,
    CAPTURE_FILES_UNLISTED = 1 << 3, /* in the core that it came from */
};

/* The file's first note. Two strings follow: the writer's version, and the command line. */
struct capture_record {
    uint32_t version, flags;
    int32_t pid, inner_pid;
    uint64_t depth;
    uint64_t time;          /* in seconds since 1970 */
    uint64_t missing_bytes; /* by how much the core that it came from was truncated */
};

enum {
    THREAD_HAS_REGISTERS = 1 << 0,
    THREAD_HAS_FAULT_ADDRESS = 1 << 1,
    /* Instead of HAS_REGISTERS: its standard notes have only sp, pc and its call's arguments. */
    THREAD_LEFT_ASLEEP = 1 << 2,
    THREAD_HAS_FRAME_POINTER = 1 << 3, /* besides those */
    THREAD_WOKE = 1 << 4,
    THREAD_HAS_LINK = 1 << 5, /* as THREAD_HAS_FRAME_POINTER, for the return address's register */
};

/* After the thread's standard notes. Two strings follow: its name, and why it has no registers. */
struct thread_record {
    int32_t tid, inner_tid, signal, signal_code, signal_sender;
    uint32_t flags;
    uint64_t fault_address, thread_pointer;
};

/*
 * NOTE_REGISTERS follows the record of a redacted capture's thread: a word with a bit for each, by
 * its DWARF number, and then their values. The standard notes have no way to leave one out.
 */

enum { ACTIVITY_HAS_CALL = 1 << 0, ACTIVITY_LOST_FIRST = 1 << 1, ACTIVITY_HAS_TIME = 1 << 2 };

/* After a thread's record. A string follows: what the descriptor of its system call is open on. */
struct activity_record {
    uint64_t flags, cpu_microseconds;
    int64_t call;
    uint64_t arguments[KEPT_ARGUMENTS];
};

enum { MAPPING_DELETED = 1 << 3, MAPPING_UNTOUCHED = 1 << 4 }; /* beside PF_R, PF_W and PF_X */

/* One for each mapping of the process, in order of address. Its path follows. */
struct mapping_record {
    uint64_t start, end, file_offset, flags;
};

enum { TABLE_IS_WHOLE = 1 << 0 };

/*
 * Of a module. `count` rows follow, and then their strings: Elf64_Sym, struct line_row, or the
 * words of NOTE_SITES, which native/captured_sites.c describes.
 */
struct table_record {
    uint64_t module_start, flags, count;
};

/* Of that one address. */
struct line_row {
    uint64_t address; /* as the module's file has it */
    uint32_t line, file;
};

enum {
    FATAL_RECORDED = 1 << 0,
    FATAL_HAD_MESSAGE = 1 << 1,
    FATAL_SIGNAL_SENT = 1 << 2,
    CRASH_HAD_MESSAGE = 1 << 3, /* the VM's or the C library's */
};

/* What the VM recorded when it gave up, less the message. Its FILE:LINE follows. */
struct fatal_record {
    uint64_t flags;
    int32_t tid, signal;
    uint64_t fault_address;
    struct range reporter;
};

/*
 * NOTE_PIECES has a redacted capture's memory: a word that counts the pieces, and for each its
 * distance from the end of the last and its size, both in unsigned LEB128, and then its bytes.
 */
enum { LEB_DIGIT_BITS = 7, LEB_MORE = 1 << LEB_DIGIT_BITS };
