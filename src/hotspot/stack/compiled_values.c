/* The locals, monitors and other slots of a compiled frame at a safepoint. */
#include "hotspot/stack/frames.h"

#include "base/limits.h"
#include "hotspot/gc/objects.h"
#include "hotspot/gc/zgc.h"
#include "hotspot/metadata/classes.h"
#include "vm/objects.h"

#include <stdlib.h>

enum { MAX_OBJECT_NESTING = 64 };

struct evaluation {
    struct hotspot *hs;
    const struct frame *frame;
    struct frame_context context;
    struct map objects; /* the scalar-replaced ones met so far, which may form cycles */
    unsigned depth;
};

static struct java_value evaluate(struct evaluation *in, const struct scope_value *value,
                                  enum java_type type);

static struct java_value absent(enum java_type type, const char *reason)
{
    return (struct java_value){.type = type, .status = VALUE_OPTIMIZED_OUT, .reason = reason};
}

/* A long or a double takes two entries of a list, and is in the second. */
static struct java_value evaluate_entry(struct evaluation *in, const scope_value_list *list,
                                        size_t index, enum java_type type)
{
    index += java_type_slots(type) - 1;
    return index < list->count ? evaluate(in, list->items[index], type) : absent(type, NULL);
}

static struct java_value evaluate_location(struct evaluation *in, const struct scope_value *value,
                                           enum java_type type)
{
    struct hotspot *hs = in->hs;
    if ((type == JAVA_REFERENCE) != (value->holds != HOLDS_BITS))
        return absent(type, NULL);
    enum reference_form form =
        value->holds == HOLDS_NARROW_OOP ? REFERENCE_NARROW : in->context.form;
    if (value->kind == SCOPE_STACK) {
        addr_t address = in->frame->sp + value->number * STACK_UNIT;
        return type == JAVA_REFERENCE ? read_reference(hs, address, form, in->context.colour)
                                      : read_primitive(hs, address, type);
    }
    int number = register_of(hs, value->number);
    struct java_value result = {.type = type, .status = VALUE_LIVE};
    if (number < 0 || !packed_register(&in->frame->registers, (unsigned)number, &result.bits))
        return absent(type, "its register was not saved");
    if (type == JAVA_REFERENCE)
        result = resolve_reference(hs, result.bits, form, in->context.colour);
    result.location =
        (struct value_location){.kind = LOCATION_REGISTER, .register_number = (unsigned)number};
    return result;
}

static struct java_value evaluate_oop(struct evaluation *in, uint64_t index)
{
    const struct blob *blob = in->context.site->blob;
    addr_t slot = word_at(blob->oops.start, (int64_t)index - 1);
    struct java_value value = {.type = JAVA_REFERENCE, .status = VALUE_LIVE};
    if (index && !range_holds(blob->oops, slot))
        value.status = VALUE_UNREADABLE;
    else if (index)
        value = read_reference(in->hs, slot, REFERENCE_PLAIN, zgc_code_colour(in->hs, blob->entry));
    value.location = (struct value_location){.kind = LOCATION_CONSTANT};
    return value;
}

static bool add_instance_fields(struct vm *vm, const struct java_class *class,
                                field_pointer_list *pointers)
{
    const field_list *fields = vm_fields(vm, class);
    if (!fields || (class->super && !add_instance_fields(vm, class->super, pointers)))
        return false;
    LIST_EACH (field, fields)
        if (!(field->access & ACCESS_STATIC))
            LIST_ADD(&vm->arena, pointers, field);
    return true;
}

static int by_offset(const void *a, const void *b)
{
    uint32_t left = (*(const struct java_field *const *)a)->offset;
    uint32_t right = (*(const struct java_field *const *)b)->offset;
    return (left > right) - (left < right);
}

/* The members are left empty unless the values match the class's fields one for one. */
static void add_members(struct evaluation *in, const scope_value_list *parts,
                        struct virtual_object *object)
{
    struct vm *vm = &in->hs->vm;
    enum java_type element_type = object->class->element_type;
    field_pointer_list fields = {0};
    if (!element_type && !add_instance_fields(vm, object->class, &fields))
        return;
    if (fields.count && !in->hs->layout.fields_as_declared)
        qsort((void *)fields.items, fields.count, sizeof(void *), by_offset);
    size_t next = 1;
    for (size_t i = 0; element_type ? next < parts->count : i < fields.count; i++) {
        const struct java_field *field = element_type ? NULL : fields.items[i];
        enum java_type type = field ? java_type_of(field->descriptor) : element_type;
        LIST_ADD(&vm->arena, &object->members,
                 (struct virtual_member){field, evaluate_entry(in, parts, next, type)});
        next += max_u64(java_type_slots(type), 1);
    }
    if (next != parts->count)
        object->members.count = 0;
}

static struct java_value evaluate_object(struct evaluation *in, const struct scope_value *value)
{
    struct vm *vm = &in->hs->vm;
    struct java_value result = absent(JAVA_REFERENCE, "scalar-replaced");
    result.virtual_object = map_get(&in->objects, (uintptr_t)value);
    if (result.virtual_object)
        return result;
    addr_t mirror = live_object(evaluate_entry(in, &value->parts, 0, JAVA_REFERENCE));
    const struct java_class *class = hotspot_mirrored_class(vm, mirror);
    if (!class)
        return result;
    struct virtual_object *object = ARENA_NEW(&vm->arena, struct virtual_object);
    *object = (struct virtual_object){.kind = VIRTUAL_SCALAR_REPLACED, .class = class};
    map_put(&vm->arena, &in->objects, (uintptr_t)value, object);
    add_members(in, &value->parts, object);
    result.virtual_object = object;
    return result;
}

static struct java_value evaluate_merge(struct evaluation *in, const struct scope_value *value)
{
    enum { SELECTOR, FIRST_CANDIDATE = 2 };
    struct java_value selector = evaluate_entry(in, &value->parts, SELECTOR, JAVA_INT);
    int32_t chosen = (int32_t)selector.bits; /* -1 picks the real object, just before them */
    if (selector.status != VALUE_LIVE || chosen < -1)
        return absent(JAVA_REFERENCE, "scalar-replaced");
    return evaluate_entry(in, &value->parts, (size_t)(FIRST_CANDIDATE + (int64_t)chosen),
                          JAVA_REFERENCE);
}

static struct java_value evaluate(struct evaluation *in, const struct scope_value *value,
                                  enum java_type type)
{
    if (value->kind == SCOPE_STACK || value->kind == SCOPE_REGISTER)
        return evaluate_location(in, value, type);
    if (value->kind == SCOPE_NUMBER && type != JAVA_REFERENCE)
        return (struct java_value){.type = type,
                                   .status = VALUE_LIVE,
                                   .bits = value->number,
                                   .location = {.kind = LOCATION_CONSTANT}};
    if (value->kind == SCOPE_DEAD || value->kind == SCOPE_NUMBER || type != JAVA_REFERENCE ||
        in->depth >= MAX_OBJECT_NESTING)
        return absent(type, NULL);
    if (value->kind == SCOPE_OOP)
        return evaluate_oop(in, value->number);
    in->depth++;
    struct java_value result =
        value->kind == SCOPE_OBJECT ? evaluate_object(in, value) : evaluate_merge(in, value);
    in->depth--;
    return result;
}

static const struct scope *begin(struct evaluation *in, struct hotspot *hs,
                                 const struct frame *frame)
{
    *in = (struct evaluation){.hs = hs, .frame = frame, .context = frame_context(frame)};
    struct site *site = in->context.site;
    return in->context.level < site->scopes.count && site_decode_values(hs, site)
               ? &site->scopes.items[in->context.level]
               : NULL;
}

struct java_value compiled_local(struct hotspot *hs, const struct frame *frame, uint32_t slot,
                                 enum java_type type)
{
    struct evaluation in;
    const struct scope *scope = begin(&in, hs, frame);
    if (!scope)
        return (struct java_value){.type = type,
                                   .status = VALUE_UNREADABLE,
                                   .reason = target_facts(hs->vm.target)->sparse
                                                 ? NULL
                                                 : "its debug information is damaged"};
    return evaluate_entry(&in, &scope->locals, slot, type);
}

bool compiled_locks(struct hotspot *hs, const struct frame *frame, frame_lock_list *locks)
{
    struct frame_context context = frame_context(frame);
    if (!context.site->scopes.items[context.level].monitors_offset)
        return true;
    struct evaluation in;
    const struct scope *scope = begin(&in, hs, frame);
    if (!scope || scope->monitors.count > MAX_FRAME_LOCKS)
        return false;
    LIST_EACH (monitor, &scope->monitors)
        LIST_ADD(&hs->vm.arena, locks,
                 (struct frame_lock){evaluate(&in, monitor->owner, JAVA_REFERENCE),
                                     monitor->eliminated});
    return true;
}

/* The wrapper keeps a native method's references in its frame, the receiver lowest. */
bool native_wrapper_lock(struct hotspot *hs, const struct frame *frame, frame_lock_list *locks)
{
    struct frame_context context = frame_context(frame);
    struct frame_lock lock = {0};
    if (frame->method->access & ACCESS_STATIC) {
        lock.object = class_mirror(hs, frame->method->holder);
    } else {
        uint64_t lowest = UINT64_MAX;
        LIST_EACH (slot, site_slots(hs, context.site))
            lowest = min_u64(lowest, slot->offset);
        if (lowest == UINT64_MAX)
            return false;
        lock.object = read_reference(hs, frame->sp + lowest, context.form, context.colour);
    }
    LIST_ADD(&hs->vm.arena, locks, lock);
    return true;
}

void compiled_references(struct hotspot *hs, const struct frame *frame, value_list *values)
{
    struct evaluation in;
    const struct scope *scope = begin(&in, hs, frame);
    if (scope) {
        LIST_EACH (operand, &scope->operands)
            LIST_ADD(&hs->vm.arena, values, evaluate(&in, *operand, JAVA_REFERENCE));
    } else if (frame->kind == FRAME_NATIVE_METHOD) {
        LIST_EACH (slot, site_slots(hs, in.context.site))
            LIST_ADD(
                &hs->vm.arena, values,
                read_reference(hs, frame->sp + slot->offset, in.context.form, in.context.colour));
    }
}

static void add_slot(struct evaluation *in, slot_meaning_list *slots, uint64_t offset,
                     const char *meaning)
{
    addr_t address = in->frame->sp + offset;
    LIST_EACH (slot, slots)
        if (slot->address == address)
            return;
    LIST_ADD(&in->hs->vm.arena, slots, (struct slot_meaning){address, meaning});
}

static void add_value_slot(struct evaluation *in, slot_meaning_list *slots,
                           const struct scope_value *value, const char *meaning)
{
    if (value->kind == SCOPE_STACK)
        add_slot(in, slots, value->number * STACK_UNIT, meaning);
}

void compiled_slots(struct hotspot *hs, const struct frame *frame, slot_meaning_list *slots)
{
    struct evaluation in;
    const struct scope *scope = begin(&in, hs, frame);
    struct site *site = in.context.site;
    uint64_t size = site->blob->frame_size;
    add_slot(&in, slots, word_at(size, RETURN_ADDRESS_SLOT), "return address");
    add_slot(&in, slots, word_at(size, SAVED_FP_SLOT), saved_register_text(hs, hs->vm.cpu->fp));
    if (frame->deoptimized)
        add_slot(&in, slots, (uint64_t)site->blob->original_pc_offset, "pc before deoptimization");
    if (scope) {
        LIST_EACH (monitor, &scope->monitors) {
            add_value_slot(&in, slots, &monitor->record, "lock record");
            add_value_slot(&in, slots, monitor->owner, "locked object");
        }
        LIST_EACH (operand, &scope->operands)
            add_value_slot(&in, slots, *operand, "operand");
    }
    LIST_EACH (slot, site_slots(hs, site))
        add_slot(&in, slots, slot->offset,
                 slot->saved_register < 0
                     ? "reference"
                     : saved_register_text(hs, (unsigned)slot->saved_register));
}
