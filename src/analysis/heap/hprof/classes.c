/* The records of classes: their names, fields and static values. */
#include "analysis/heap/hprof/dump.h"

#include "base/text.h"
#include "vm/objects.h"

enum { MAX_NAME_BYTES = 1 << 18 };

uint64_t dump_name(struct dump *dump, struct hprof_out *out, const char *name)
{
    uint64_t hash = hash_text(0, name);
    const uint64_t *known = map_get(&dump->names, hash);
    if (known)
        return *known;
    uint64_t id = dump->names.count + 1;
    map_put(&dump->arena, &dump->names, hash, arena_copy(&dump->arena, &id, sizeof id));
    size_t size = strnlen(name, MAX_NAME_BYTES);
    hprof_record(out, HPROF_STRING, (uint32_t)(HPROF_ID_SIZE + size));
    hprof_id(out, id);
    out->next = mempcpy(out->next, name, size);
    return id;
}

uint32_t dumped_class_serial(const struct dump *dump, const struct java_class *class)
{
    const struct object_shape *shape =
        class ? map_get(&dump->survey->plan.shapes.loaded, class->address) : NULL;
    return shape ? shape->index + 1 : 0;
}

/* As HotSpot spells it: with slashes, and a plus before a hidden class's number. */
static const char *internal_name(struct arena *arena, const char *name)
{
    char *internal = arena_string(arena, name);
    for (char *at = internal; *at; at++)
        *at = (char)(*at == '/' ? '+' : *at == '.' ? '/' : *at);
    return internal;
}

/* What Java code cannot name goes in angle brackets, as in HotSpot's own dumps. */
static uint64_t hidden_name(struct dump *dump, struct hprof_out *out, const char *name)
{
    SCRATCH_ARENA(scratch);
    return dump_name(dump, out, *name == '<' ? name : arena_format(&scratch, "<%s>", name));
}

/* Of the VM's own fields, only references matter: they keep objects alive. */
static bool is_dumped(const struct java_field *field)
{
    return !(field->access & ACCESS_STATIC) &&
           (!field->injected || java_type_of(field->descriptor) == JAVA_REFERENCE);
}

static void add_static(struct dump *dump, struct dumped_class *class, uint64_t name,
                       struct java_value value)
{
    if (value.status != VALUE_LIVE)
        warn_partial(dump->vm->warnings,
                     "some static fields cannot be read, and are dumped as zero");
    if (class->statics.count < UINT16_MAX)
        LIST_ADD(
            &dump->arena, &class->statics,
            (struct named_value){name, value.type, value.status == VALUE_LIVE ? value.bits : 0});
    else
        warn_partial(dump->vm->warnings,
                     "the format holds %d statics and constants of a class; "
                     "the rest are left out",
                     UINT16_MAX);
}

static void declare_fields(struct dump *dump, struct hprof_out *out, const struct java_class *java,
                           struct dumped_class *class)
{
    struct vm *vm = dump->vm;
    const field_list *fields = vm_fields(vm, java);
    if (!fields) {
        warn_partial(vm->warnings, "the fields of %s cannot be read, and are left out", java->name);
        return;
    }
    LIST_EACH (field, fields) {
        if (field->access & ACCESS_STATIC) {
            add_static(dump, class, dump_name(dump, out, field->name),
                       vm->ops->objects.field_value(vm, 0, field));
        } else if (is_dumped(field) && class->fields.count < UINT16_MAX) {
            uint64_t name = (field->injected ? hidden_name : dump_name)(dump, out, field->name);
            LIST_ADD(&dump->arena, &class->fields,
                     (struct named_value){name, java_type_of(field->descriptor), field->offset});
        }
    }
}

/* The format has no place for these, and what only they hold would seem to be garbage. */
static void declare_hidden_statics(struct dump *dump, struct hprof_out *out,
                                   const struct class_objects *objects, struct dumped_class *class)
{
    SCRATCH_ARENA(scratch);
    struct vm *vm = dump->vm;
    const struct java_class *mirror_class = object_class(vm, objects->mirror);
    const field_list *fields = mirror_class ? vm_fields(vm, mirror_class) : NULL;
    for (size_t i = 0; fields && i < fields->count; i++) {
        const struct java_field *field = &fields->items[i];
        if (!is_dumped(field) || java_type_of(field->descriptor) != JAVA_REFERENCE)
            continue;
        struct java_value value = vm->ops->objects.field_value(vm, objects->mirror, field);
        if (value_reference(value) && value.bits != objects->loader)
            add_static(dump, class, hidden_name(dump, out, field->name), value);
    }
    for (size_t i = 0; i < objects->constants.count; i++)
        add_static(
            dump, class, hidden_name(dump, out, arena_format(&scratch, "constant %zu", i)),
            (struct java_value){.type = JAVA_REFERENCE, .bits = objects->constants.items[i]});
}

static void plan_copies(struct dump *dump, const struct java_class *java,
                        struct dumped_class *class)
{
    unsigned reference_size = dump->survey->plan.map.reference_size;
    for (uint32_t serial; (serial = dumped_class_serial(dump, java)); java = java->super) {
        LIST_EACH (field, &dump->classes[serial - 1].fields) {
            uint8_t size = (uint8_t)java_primitive_size(field->type);
            LIST_ADD(&dump->arena, &class->copies,
                     (struct copied_field){(uint32_t)field->bits, size});
            class->record_bytes += hprof_type_size(field->type);
            class->read_bytes = max_u64(class->read_bytes, field->bits + (size ?: reference_size));
        }
    }
}

void declare_classes(struct dump *dump, struct hprof_out *out)
{
    const class_list *classes = vm_classes(dump->vm);
    dump->classes = ARENA_ARRAY(&dump->arena, struct dumped_class, classes->count);
    for (uint32_t i = 0; i < classes->count; i++) {
        SCRATCH_ARENA(scratch);
        const struct java_class *java = classes->items[i];
        const struct class_objects *objects = &dump->roots->classes[i];
        struct dumped_class *class = &dump->classes[i];
        bool has_mirror = objects->mirror && !map_get(&dump->mirrors, objects->mirror);
        class->id = has_mirror ? objects->mirror : java->address;
        class->element_tag = hprof_type(java->element_type);
        class->is_mirror_class = equals(java->name, "java.lang.Class");
        map_put(&dump->arena, &dump->mirrors, class->id, class);
        if (dump->listed_are_dumped && !dump->survey->plan.traced)
            address_set_add(dump->listed, class->id);
        declare_fields(dump, out, java, class);
        declare_hidden_statics(dump, out, objects, class);

        uint64_t name = dump_name(dump, out, internal_name(&scratch, java->name));
        hprof_record(out, HPROF_LOAD_CLASS, 2 * (sizeof(uint32_t) + HPROF_ID_SIZE));
        hprof_u32(out, i + 1);
        hprof_id(out, class->id);
        hprof_u32(out, HPROF_EMPTY_TRACE);
        hprof_id(out, name);
    }
    for (size_t i = 0; i < classes->count; i++)
        plan_copies(dump, classes->items[i], &dump->classes[i]);
}

/* Java gives every array Object, where HotSpot's record of String[] leads to Object[]. */
static const struct java_class *superclass(const struct java_class *class)
{
    const struct java_class *super = class->super;
    while (super && super->element_type)
        super = super->super;
    return super;
}

static void dump_class(struct dump *dump, struct hprof_out *out, size_t index)
{
    enum { FIXED_BYTES = 96, UNUSED_IDS = 4, FIELD_BYTES = HPROF_ID_SIZE + 1 };
    const struct dumped_class *class = &dump->classes[index];
    uint32_t super = dumped_class_serial(dump, superclass(vm_classes(dump->vm)->items[index]));
    addr_t loader = dump->roots->classes[index].loader;
    hprof_reserve(out, FIXED_BYTES + class->statics.count * (FIELD_BYTES + sizeof(uint64_t)) +
                           class->fields.count * FIELD_BYTES);
    hprof_u8(out, HPROF_CLASS);
    hprof_id(out, class->id);
    hprof_u32(out, HPROF_EMPTY_TRACE);
    hprof_id(out, super ? dump->classes[super - 1].id : 0);
    hprof_id(out, dumped_id(dump, loader));
    for (int i = 0; i < UNUSED_IDS; i++)
        hprof_id(out, 0);
    hprof_u32(out, (uint32_t) class->record_bytes);
    hprof_u16(out, 0); /* constants */
    hprof_u16(out, (uint16_t) class->statics.count);
    LIST_EACH (field, &class->statics) {
        hprof_id(out, field->name);
        hprof_u8(out, hprof_type(field->type));
        uint64_t bits =
            java_primitive_size(field->type) ? field->bits : dumped_id(dump, field->bits);
        out->next = hprof_put(out->next, bits, hprof_type_size(field->type));
    }
    hprof_u16(out, (uint16_t) class->fields.count);
    LIST_EACH (field, &class->fields) {
        hprof_id(out, field->name);
        hprof_u8(out, hprof_type(field->type));
    }
    if (!loader) {
        hprof_u8(out, HPROF_ROOT_SYSTEM_CLASS);
        hprof_id(out, class->id);
    }
}

void dump_classes(struct dump *dump, struct hprof_out *out)
{
    for (size_t i = 0; i < vm_classes(dump->vm)->count; i++)
        dump_class(dump, out, i);
}
