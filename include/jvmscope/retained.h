/**
 * @file
 * What keeps objects alive. Each call reads the whole heap, as those of heap.h do. Weak and phantom
 * references keep nothing, and soft ones are counted apart.
 */
#pragma once

#include <jvmscope/findings.h>
#include <jvmscope/print.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** A report. */
struct jvmscope_step {
    jvmscope_address address;
    const char *class_name;
    const char *loader; /**< Of that class, if another has the same name; or NULL. */
    const char *detail; /**< What a Class object stands for, or NULL. */
    const char *via;    /**< The field, `[index]` or `[key]` that leads to it; or NULL. */
    uint64_t repeats;   /**< How many more times that field was followed, as along a list. */
    uint64_t omitted;   /**< Steps before this one that a very long path leaves out. */
};

/** A report. The insides of collections are left out. */
struct jvmscope_path {
    /** "static", "class", "thread", "frame", "monitor", "jni-local", "jni-global" or "vm". */
    const char *root_kind;
    const char *root_description;
    size_t count;
    const struct jvmscope_step *const *items; /**< From the root's object on. */
    uint64_t object_count;                    /**< That have a path like this one. */
};

/** A report. */
struct jvmscope_held_class {
    const char *class_name, *loader;
    uint64_t count, bytes;
};

/** A report. An object that would go with a holder. */
struct jvmscope_held_object {
    const struct jvmscope_step *object; /**< It has a `via` if the one above refers to it. */
    uint32_t depth;                     /**< 1 for what the holder itself dominates. */
    uint64_t bytes, retained_count, retained_bytes;
};

/**
 * A report. One object, the values of a ThreadLocal, or objects of a class that no one object
 * holds. Of several, `object`, `path` and `parts` are the largest one's.
 */
struct jvmscope_holder {
    const char *name;
    const struct jvmscope_step *object;
    uint64_t count, bytes;                   /**< Of those objects alone. */
    uint64_t retained_count, retained_bytes; /**< With all that would go with them. */
    const struct jvmscope_path *path;
    size_t class_count;
    const struct jvmscope_held_class *const *classes; /**< The largest first. */
    size_t part_count;
    const struct jvmscope_held_object *const *parts; /**< Each before what it dominates. */
};

/** A report. */
struct jvmscope_retained {
    size_t count;
    const struct jvmscope_holder *const *items; /**< The largest first. */
    uint64_t reachable_count, reachable_bytes;
    uint64_t soft_count, soft_bytes; /**< Of what only soft references keep. */
    uint64_t skipped_bytes;
    const struct jvmscope_findings *findings; /**< NULL unless they were asked for. */
};

struct jvmscope_retained_options {
    size_t size;                 /**< `sizeof(struct jvmscope_retained_options)` */
    jvmscope_progress *progress; /**< Or NULL. */
    void *progress_context;
    /** The one holder, unless it is not reachable. 0 asks where memory piles up. */
    jvmscope_address object;
    uint32_t limit; /**< Of holders, of each one's classes, and of an object's parts. 0 means 10. */
    uint32_t depth; /**< Levels of parts. */
    /** Asks for the findings of leaks, when there is no `object`; or NULL. */
    const struct jvmscope_finding_options *findings;
    /** Lets a live target run once its references are copied. Keys are then shown by address. */
    bool resume;
};

/** `options` may be NULL. */
const struct jvmscope_retained *
jvmscope_read_retained(jvmscope_session *session, const struct jvmscope_retained_options *options,
                       jvmscope_error *error);

/** A report. */
struct jvmscope_paths {
    size_t count;
    const struct jvmscope_path *const *items; /**< None if nothing keeps it alive. */
    uint64_t object_count;                    /**< Of those asked about that are reachable. */
    uint64_t skipped_bytes;
};

struct jvmscope_path_options {
    size_t size;                 /**< `sizeof(struct jvmscope_path_options)` */
    jvmscope_progress *progress; /**< Or NULL. */
    void *progress_context;
    /** Gets a path through each object that refers to it, the shortest first. */
    jvmscope_address object;
    /** Instead: the shortest paths to its instances, merged, and the commonest first. */
    const char *class_name;
    uint32_t limit; /**< 0 means 10. */
    bool resume;    /**< As in jvmscope_retained_options. */
};

const struct jvmscope_paths *jvmscope_read_paths(jvmscope_session *session,
                                                 const struct jvmscope_path_options *options,
                                                 jvmscope_error *error);

/** A report. */
struct jvmscope_objects {
    size_t count;
    const jvmscope_value *const *items; /**< By address. */
    const char *const *loaders;         /**< For each, as in jvmscope_step. */
    uint64_t total_count, total_bytes;  /**< Whatever the limit. */
    uint64_t skipped_bytes;
    bool reachable_only; /**< Otherwise they include garbage not yet collected. */
};

struct jvmscope_object_options {
    size_t size;                 /**< `sizeof(struct jvmscope_object_options)` */
    jvmscope_progress *progress; /**< Or NULL. */
    void *progress_context;
    uint32_t limit;      /**< 0 means 100. */
    uint32_t depth;      /**< Levels of each object to expand. */
    bool reachable_only; /**< By strong references. It takes the heap's graph. */
    enum jvmscope_view view;
};

/**
 * The instances of every class of that name, without those of subclasses. An array's may be spelt
 * `byte[]` or `[B`. `options` may be NULL.
 */
const struct jvmscope_objects *jvmscope_read_objects(jvmscope_session *session,
                                                     const char *class_name,
                                                     const struct jvmscope_object_options *options,
                                                     jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
