/** @file Where a JVM's resident memory has gone, outside the heap too. All sizes are in bytes. */
#pragma once

#include <jvmscope/findings.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** What the resident sizes count. */
enum jvmscope_residency {
    JVMSCOPE_RESIDENCY_EXACT,     /**< What the kernel counts for a live process. */
    JVMSCOPE_RESIDENCY_ANONYMOUS, /**< The same without the pages of files: a kernel's core. */
    JVMSCOPE_RESIDENCY_NONZERO,   /**< Only those of them that are not all zero: any other core. */
};

/** A report. */
struct jvmscope_memory_part {
    /** "java-heap", "gc", "metaspace", "code", "stacks", "malloc", "libraries", "files", "unknown"
     */
    const char *kind;
    const char *name; /**< Of a library or a file, its path. */
    uint64_t resident_bytes, reserved_bytes;
    uint64_t uncounted_bytes; /**< That may be resident too, though a core does not tell. */
};

/** A report on glibc's malloc. Sizes include each block's header. */
struct jvmscope_malloc {
    uint64_t arena_count;
    uint64_t in_use_bytes, in_use_resident_bytes;
    uint64_t free_bytes, free_resident_bytes;
    uint64_t thread_cached_bytes; /**< Of the free ones. `malloc_info` counts these as in use. */
    uint64_t mapped_bytes;        /**< Of those in use: blocks with mappings of their own. */
    uint64_t skipped_bytes;       /**< That could not be walked. A warning says why. */
    uint64_t unowned_count, unowned_bytes; /**< Of the blocks in use that have no Java owner. */
};

/** A report: the objects of one class that hold the addresses of blocks from malloc. */
struct jvmscope_memory_owner {
    const char *class_name;
    uint64_t count, bytes, resident_bytes;
    /** zlib streams that were dropped without `end()`. They are counted only among many. */
    uint64_t abandoned_count, abandoned_bytes;
};

/** A report: the blocks of one size that have no Java owner. */
struct jvmscope_block_size {
    uint64_t size, count, resident_bytes;
};

/** A report: a category of HotSpot's Native Memory Tracking, or of OpenJ9's accounts. */
struct jvmscope_tracked_memory {
    const char *name;
    uint64_t bytes; /**< Whether or not they are resident. */
    bool is_split;  /**< The rest are known. */
    uint64_t malloc_bytes, mapped_bytes;
    uint64_t mapped_reserved_bytes;
};

/** A report. Each list has the largest first. */
struct jvmscope_memory_use {
    enum jvmscope_residency residency;
    uint64_t resident_bytes; /**< The sum of the parts. */
    uint64_t swapped_bytes;  /**< Of a live process. */
    size_t part_count;
    const struct jvmscope_memory_part *const *parts;
    const char *allocator; /**< "glibc", the name of a library that replaces it, or NULL. */
    const struct jvmscope_malloc *blocks; /**< NULL unless glibc's malloc is in use. */
    size_t owner_count;
    const struct jvmscope_memory_owner *const *owners;
    size_t unowned_count; /**< Only the sizes that take the most memory are listed. */
    const struct jvmscope_block_size *const *unowned;
    size_t tracked_count;
    const struct jvmscope_tracked_memory *const *tracked;
    const struct jvmscope_texts *notes; /**< Sentences on what the figures leave out. */
};

struct jvmscope_memory_options {
    size_t size;                 /**< `sizeof(struct jvmscope_memory_options)` */
    jvmscope_progress *progress; /**< Or NULL. */
    void *progress_context;
};

/**
 * It walks the heap, so pause with jvmscope_pause_between_collections(). A capture is refused. The
 * findings are those of the area "native memory". `options` may be NULL.
 */
const struct jvmscope_memory_use *
jvmscope_read_memory_use(jvmscope_session *session, const struct jvmscope_memory_options *options,
                         jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
