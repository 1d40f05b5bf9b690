/** @file Java and C values: locals, fields, array elements and the results of expressions. */
#pragma once

#include <jvmscope/base.h>

JVMSCOPE_BEGIN_DECLARATIONS

typedef struct jvmscope_value jvmscope_value;

/** A report. */
struct jvmscope_values {
    size_t count;
    const jvmscope_value *const *items;
};

enum jvmscope_value_status {
    JVMSCOPE_VALUE_LIVE,          /**< Read from the frame or the object. */
    JVMSCOPE_VALUE_ENTRY,         /**< Worked out from the caller: the parameter on entry. */
    JVMSCOPE_VALUE_STALE,         /**< A dead slot, which may be out of date. */
    JVMSCOPE_VALUE_OPTIMIZED_OUT, /**< No value. */
    JVMSCOPE_VALUE_UNREADABLE,    /**< No value. */
};

enum jvmscope_value_flag {
    JVMSCOPE_VALUE_PARAMETER = 1 << 0,
    JVMSCOPE_VALUE_ARRAY = 1 << 1,     /**< Its members are elements, not fields. */
    JVMSCOPE_VALUE_EXPANDED = 1 << 2,  /**< Its members were read. */
    JVMSCOPE_VALUE_TRUNCATED = 1 << 3, /**< Characters or members were left out. */
    JVMSCOPE_VALUE_REPEATED = 1 << 4,  /**< Not expanded, since the same object was earlier. */
    JVMSCOPE_VALUE_CYCLE = 1 << 5,     /**< Repeated, inside that earlier expansion. */
    /** The compiler removed the object, so it is optimized out, but it kept the members. */
    JVMSCOPE_VALUE_SCALAR_REPLACED = 1 << 6,
    JVMSCOPE_VALUE_SIMPLE = 1 << 7, /**< A String or a box, which is never expanded. */
    JVMSCOPE_VALUE_NATIVE = 1 << 8, /**< A C value. That of a JNI reference has its object too. */
    JVMSCOPE_VALUE_EXPANDABLE =
        1 << 9, /**< A C struct, array or pointer that has members to read. */
};

enum jvmscope_value_status jvmscope_value_status(const jvmscope_value *value);
/** "live", "entry", "stale", "optimized-out" or "unreadable". */
const char *jvmscope_value_status_name(enum jvmscope_value_status status);
/** A set of enum jvmscope_value_flag. */
unsigned jvmscope_value_flags(const jvmscope_value *value);

/** NULL for an array's element. */
const char *jvmscope_value_name(const jvmscope_value *value);
/** The declared type as Class.getName() or C spells it; NULL when not known. */
const char *jvmscope_value_type(const jvmscope_value *value);
/** The class of the object that it refers to, or NULL. */
const char *jvmscope_value_class(const jvmscope_value *value);

/**
 * Numbers, booleans and null as Java prints them; a char or String as a literal; a box as its
 * primitive; an enum by its name; another object as `pkg.Class@0xADDRESS`; a stale reference as a
 * bare address. A C struct or array is summed up in braces. NULL when there is no value.
 */
const char *jvmscope_value_text(const jvmscope_value *value);
/** What a Class object stands for, or why there is no value; or NULL. */
const char *jvmscope_value_detail(const jvmscope_value *value);
/** The address of the object that it refers to; 0 when there is none that is safe to follow. */
jvmscope_address jvmscope_value_object(const jvmscope_value *value);
/** The whole length of an array or a String; otherwise -1. */
int64_t jvmscope_value_length(const jvmscope_value *value);

/** A local's slot; otherwise -1. */
int jvmscope_value_slot(const jvmscope_value *value);
/** Where it is kept: "0xADDRESS", a register's name or "constant"; or NULL. */
const char *jvmscope_value_location(const jvmscope_value *value);

/** The fields or elements of an expanded value. */
size_t jvmscope_value_member_count(const jvmscope_value *value);
/** NULL past the last. */
const jvmscope_value *jvmscope_value_member(const jvmscope_value *value, size_t index);

/** A few words on an object of the class library: a list's size, a path, a date; or NULL. */
const char *jvmscope_value_summary(const jvmscope_value *value);

/** A report. */
struct jvmscope_trace_line {
    const char *class_name, *method;
    const char *file; /**< Or NULL. */
    int line;         /**< Or 0. */
};

/** A report: what a collection or a Throwable holds. */
struct jvmscope_contents {
    size_t count;
    const jvmscope_value *const *keys;   /**< NULL unless it is a map. */
    const jvmscope_value *const *values; /**< NULL for a Throwable. */
    int64_t size;                        /**< Of the whole collection; -1 when not known. */
    bool truncated;                      /**< More follow. */
    bool changing; /**< It was caught in mid-change, so these may not be all. */
    size_t trace_count;
    const struct jvmscope_trace_line *const *trace;
    const jvmscope_value *cause; /**< Or NULL. */
};

/** NULL unless it was expanded with a view that has them, and they could be read. */
const struct jvmscope_contents *jvmscope_value_contents(const jvmscope_value *value);

JVMSCOPE_END_DECLARATIONS
