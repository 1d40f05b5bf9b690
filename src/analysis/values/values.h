/* Values as text, the same for every command. All of it is in the VM's arena. */
#pragma once

#include "analysis/values/collections.h"
#include "analysis/values/traces.h"

/* What a collection or a Throwable holds, as its users see it. */
struct shown_contents {
    enum collection_kind kind;         /* NO_COLLECTION for a Throwable */
    struct shown_value *keys, *values; /* `keys` is NULL but in a map; a Throwable has its cause */
    uint32_t count;
    int64_t size;   /* of the whole collection, or NO_LENGTH */
    bool truncated; /* more follow */
    bool changing;
    trace_line_list trace;
};

/* A local, a field, an element or an expression's result. Using one reads nothing more. */
struct shown_value {
    const char *name;       /* NULL for an element */
    const char *type;       /* as declared, spelled as by Class.getName() */
    const char *class_name; /* of the object that it refers to, or NULL */
    const char *text;       /* NULL when there is no value */
    const char *detail;     /* "class pkg.Name" for a Class; why there is no value; or NULL */
    const char *summary;    /* see summaries.h; or NULL */
    const struct shown_contents *contents; /* or NULL */
    addr_t object;                     /* 0 unless it refers to an object that can be followed */
    struct shown_value *members;       /* fields or elements, when expanded */
    const struct native_value *native; /* of a C value that can be expanded */
    uint32_t member_count;
    enum value_status status;
    int64_t length; /* of an array or a String; otherwise NO_LENGTH */
    struct value_location location;
    int32_t slot; /* NO_SLOT unless it is a local */
    bool parameter : 1;
    bool array : 1;
    bool is_native : 1;
    bool expandable : 1; /* of a C value */
    bool expanded : 1;
    bool truncated : 1;       /* characters or members were left out */
    bool repeated : 1;        /* not expanded, because the same object was expanded earlier */
    bool cycle : 1;           /* and that earlier one contains this one */
    bool scalar_replaced : 1; /* the object does not exist, but its members do */
};

enum { NO_LENGTH = -1, NO_SLOT = -1 };

/* What an expanded collection or Throwable shows. Instead of the JDK's fields, or besides. */
enum view { VIEW_FIELDS, VIEW_CONTENTS, VIEW_BOTH };

struct show_limits {
    unsigned depth;         /* levels of objects to expand */
    uint32_t first_element; /* of the outermost array */
    uint32_t elements;      /* of each array */
    uint32_t characters;    /* of the outermost value, if that is a String */
    enum view view;
    bool without_summary;
};

enum {
    USUAL_ELEMENTS = 100,
    USUAL_CHARACTERS = 4096,
    MAX_SHOWN_CHARACTERS = 1 << 24,
    MAX_SHOWN_DEPTH = 200,
    MAX_SHOWN_VALUES = 200000,
};

/* `descriptor` is the declared type, or NULL. A stale reference is never followed. */
struct shown_value show_value(struct vm *vm, const char *descriptor, struct java_value value);
struct shown_value show_value_within(struct vm *vm, const char *descriptor, struct java_value value,
                                     struct show_limits limits);

/* A String or a box, whose text is all that there is to show. */
bool is_simple_class(const char *name);

/* Always as pkg.Class@0xADDRESS, for where identity matters more than content, as with a lock. */
struct shown_value show_identity(struct vm *vm, struct java_value value);

static inline struct java_value live_reference(addr_t object)
{
    return (struct java_value){.type = JAVA_REFERENCE, .status = VALUE_LIVE, .bits = object};
}
