/* Bounds on every walk of target data, well above what real programs reach. See docs/limits.md. */
#pragma once

enum {
    MAX_THREADS = 1 << 20,
    MAX_VIRTUAL_THREADS = 1 << 24,
    MAX_FRAMES = 1 << 20,      /* in one thread */
    MAX_INLINE_DEPTH = 256,    /* Java frames in one machine frame */
    MAX_CLASSES = 1 << 22,     /* loaded in one VM */
    MAX_CLASS_DEPTH = 1024,    /* superclasses of one class */
    MAX_FRAME_LOCKS = 1024,    /* monitors held by one frame */
    MAX_QUEUED = 1 << 20,      /* methods in one of a compiler's queues */
    MAX_C_STRING = 128 * 1024, /* bytes: the kernel's limit on one command-line argument */
    MAX_LOG_SIZE = 64 << 20,   /* bytes of an error log, unpacked */
    MAX_LOGGED_FRAMES = 1 << 16,
    MAX_LOGGED_REGISTERS = 256,
    MAX_LOGGED_MESSAGE = 4096,
};

/* Bytes that a compressed core may unpack to. */
#define MAX_UNPACKED_SIZE ((uint64_t)4 << 40)
