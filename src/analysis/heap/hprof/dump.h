/* What the parts of the HPROF writer share. */
#pragma once

#include "analysis/heap/hprof/records.h"
#include "analysis/heap/survey.h"

/* How one value goes from an object to its record. */
struct copied_field {
    uint32_t offset;
    uint8_t size; /* 0 for a reference */
};

struct named_value {
    uint64_t name;
    enum java_type type;
    uint64_t bits;
};

struct dumped_class {
    uint64_t id;
    LIST(struct named_value) statics, fields; /* its own; a field has its offset for a value */
    LIST(struct copied_field) copies;         /* for an instance: its own, then those inherited */
    uint64_t record_bytes, read_bytes;        /* that those write, and read from the object */
    uint8_t element_tag;
    bool is_mirror_class;
};

struct dump {
    struct vm *vm;
    struct survey *survey;
    const struct heap_roots *roots;
    struct hprof_file file;
    struct arena arena;
    struct map names;             /* by hash: those already written */
    struct dumped_class *classes; /* for each of vm_classes */
    struct map mirrors;           /* by address: the objects that class records stand for */
    /* The objects in the dump, where references may dangle; otherwise the few left out. */
    struct address_set *listed;
    bool listed_are_dumped;
};

/* The identifier of an object, or null for one that has no record. */
static inline uint64_t dumped_id(const struct dump *dump, addr_t object)
{
    return address_set_has(dump->listed, object) == dump->listed_are_dumped ? object : 0;
}

/* Writes a string's record on first use, so `out` is outside segments. Gives its identifier. */
uint64_t dump_name(struct dump *dump, struct hprof_out *out, const char *name);
/* A class's serial number; 0 if it is not loaded. */
uint32_t dumped_class_serial(const struct dump *dump, const struct java_class *class);

/* The records that come before the segments, and then those in them. */
void declare_classes(struct dump *dump, struct hprof_out *out);
void declare_stacks(struct dump *dump, struct hprof_out *out);
void dump_classes(struct dump *dump, struct hprof_out *out);
void dump_roots(struct dump *dump, struct hprof_out *out);
/* Gives their number. */
uint64_t dump_objects(struct dump *dump, struct progress_sink progress);
