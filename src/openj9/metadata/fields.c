#include "openj9/metadata/fields.h"

#include "base/text.h"
#include "java/descriptor.h"
#include "openj9/metadata/classes.h"
#include "openj9/metadata/placement.h"

enum { MAX_FIELDS = UINT16_MAX, MAX_HIDDEN_FIELDS = 1024, GAP_SIZE = 4 };

/* Reads a J9ROMFieldShape, and returns the address of the next. */
static addr_t read_field(struct j9 *j9, struct reader *reader, addr_t shape,
                         struct java_field *field)
{
    const struct j9_layout *l = &j9->layout;
    uint32_t modifiers = read_u32(reader, shape + l->field_modifiers);
    field->access = (uint16_t)modifiers;
    field->name = read_name(j9, reader, shape + l->field_name);
    field->descriptor = read_name(j9, reader, shape + l->field_name + l->name_descriptor);
    if (!descriptor_skip(field->descriptor))
        reader_fail(reader, shape);

    addr_t next = shape + l->field_size;
    if (has_flag(modifiers, l->field_has_constant))
        next += field_group(field->descriptor) == GROUP_WIDE ? sizeof(uint64_t) : sizeof(uint32_t);
    if (has_flag(modifiers, l->field_has_generic))
        next += SRP_SIZE;
    if (has_flag(modifiers, l->field_has_annotations))
        next = skip_section(reader, next);
    if (has_flag(modifiers, l->field_has_type_annotations))
        next = skip_section(reader, next);
    return next;
}

/* Statics take a word each: references, then narrow primitives, then wide ones. */
static void place_statics(struct j9 *j9, struct reader *reader, addr_t rom, field_list *fields)
{
    uint32_t next[GROUP_COUNT] = {0};
    next[GROUP_NARROW] = read_u32(reader, rom + j9->layout.rom_reference_statics);
    next[GROUP_WIDE] = next[GROUP_NARROW] + read_u32(reader, rom + j9->layout.rom_narrow_statics);
    LIST_EACH (field, fields)
        if (field->access & ACCESS_STATIC)
            field->offset = WORD_SIZE * next[field_group(field->descriptor)]++;
}

/* The fields that the VM adds to certain classes of the class library. It records their offsets. */
static field_list injected_fields(struct j9 *j9, struct reader *reader,
                                  const struct java_class *class)
{
    const struct j9_layout *l = &j9->layout;
    field_list fields = {0};
    addr_t entry = read_pointer(reader, j9->java_vm + l->vm_hidden_fields);
    for (int i = 0; entry && i < MAX_HIDDEN_FIELDS; i++) {
        size_t size;
        addr_t utf8 = read_pointer(reader, entry + l->hidden_field_class);
        const uint8_t *name = read_utf8_bytes(j9, reader, utf8, &size);
        struct arena *arena = &j9->vm.arena;
        if (name && size == strlen(class->name) &&
            equals(dotted_name(arena, arena_substring(arena, (const char *)name, size)),
                   class->name)) {
            struct java_field field = {.holder = class, .injected = true};
            read_field(j9, reader, read_pointer(reader, entry + l->hidden_field_shape), &field);
            field.offset = read_u32(reader, entry + l->hidden_field_offset);
            LIST_ADD(arena, &fields, field);
        }
        entry = read_pointer(reader, entry + l->hidden_field_next);
    }
    return fields;
}

static void inherit(struct j9 *j9, struct reader *reader, const struct j9_class *class,
                    struct placement_rules *rules)
{
    const struct j9_class *super = j9_class_of_java(class->java.super);
    rules->super_end += super->instance_size;
    uint32_t gap = read_u32(reader, super->java.address + j9->layout.class_backfill);
    if (gap != rules->super_end)
        rules->super_gap = (int32_t)gap;

    /* A direct subclass of Object that goes without a lock word has the use of its space. */
    if (!super->java.super && super->lock_offset != ABSENT && class->lock_offset == ABSENT) {
        rules->super_end -= rules->reference_size + (rules->super_gap == NO_GAP ? 0 : GAP_SIZE);
        rules->super_gap = NO_GAP;
    }
}

/* The lock word and the finalizer's link are in the first class that needs them. */
static uint32_t count_own_words(struct j9 *j9, const struct j9_class *class)
{
    const struct j9_class *super = j9_class_of_java(class->java.super);
    uint64_t link = j9->layout.class_finalize_link;
    return (class->lock_offset != ABSENT && (!super || super->lock_offset == ABSENT)) +
           (j9_word(j9, class->java.address, link) &&
            (!super || !j9_word(j9, super->java.address, link)));
}

static bool place_instance_fields(struct j9 *j9, struct reader *reader,
                                  const struct j9_class *class, field_list *fields)
{
    uint32_t word = j9->now.heap.reference_size;
    struct placement_rules rules = {.reference_size = word, .super_end = word, .super_gap = NO_GAP};
    if (class->java.super)
        inherit(j9, reader, class, &rules);
    if (class->contended)
        rules.cache_line = (uint32_t)j9_word(j9, j9->java_vm, j9->layout.vm_cache_line);
    rules.hidden[word == WORD_SIZE ? GROUP_WIDE : GROUP_NARROW] = count_own_words(j9, class);
    field_list injected = injected_fields(j9, reader, &class->java);
    LIST_EACH (field, &injected)
        rules.hidden[field_group(field->descriptor)]++;

    uint32_t size = place_fields(&rules, fields);
    LIST_EACH (field, &injected)
        LIST_ADD(&j9->vm.arena, fields, *field);
    return size == word + class->instance_size;
}

bool j9_fields(struct vm *vm, const struct java_class *java_class, field_list *fields)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_class *class = j9_class_of_java(java_class);
    if (java_class->element_type)
        return true;
    struct reader reader = j9_reader(j9);
    uint32_t count = read_u32(&reader, class->rom + j9->layout.rom_field_count);
    addr_t shape = read_srp(&reader, class->rom + j9->layout.rom_fields);
    if (count > MAX_FIELDS)
        return false;
    for (uint32_t i = 0; i < count && !reader.failed; i++) {
        struct java_field field = {.holder = java_class};
        shape = read_field(j9, &reader, shape, &field);
        LIST_ADD(&vm->arena, fields, field);
    }
    place_statics(j9, &reader, class->rom, fields);
    if (java_class->access & ACCESS_INTERFACE ||
        place_instance_fields(j9, &reader, class, fields) || reader.failed)
        return !reader.failed;
    warn_partial(vm->warnings, "the fields of %s do not add up to its size, so none is read",
                 java_class->name);
    return false;
}
