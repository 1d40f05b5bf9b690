#include "analysis/values/entry_values.h"

#include "base/text.h"
#include "java/conversions.h"

static const struct cache_key known_entry_values;

enum {
    MAX_COPIES = 8,          /* followed from one local to the next */
    PARAMETER_SLOT_BITS = 8, /* a method has at most 255 slots of parameters */
};

/* Values here have the types of the operand stack, until parameter_entry_value narrows one. */
static const struct java_value unknown = {.status = VALUE_OPTIMIZED_OUT};

/* The VM links these calls to methods of its own choice, with no frame in between. */
static bool is_signature_polymorphic(const struct java_constant *method)
{
    return equals(method->class_name, "java.lang.invoke.MethodHandle") ||
           equals(method->class_name, "java.lang.invoke.VarHandle");
}

/*
 * A compiler may replace a call with one to a namesake in another class. An inherited method
 * counts when the caller's own superclasses show that the named class inherits it.
 */
static bool names_holder(const char *class_name, const struct java_class *caller,
                         const struct java_class *holder)
{
    if (equals(class_name, holder->name))
        return true;
    while (caller && !equals(caller->name, class_name))
        caller = caller->super;
    while (caller && caller != holder)
        caller = caller->super;
    return caller != NULL;
}

static bool call_reaches(const struct frame *caller, const struct scope *scope,
                         const struct java_method *callee)
{
    const struct java_constant *named = &scope->call->method;
    enum opcode opcode = scope->point->instruction.opcode;
    bool dispatched = opcode == OP_INVOKEVIRTUAL || opcode == OP_INVOKEINTERFACE;
    return equals(named->name, callee->name) && equals(named->descriptor, callee->descriptor) &&
           (opcode == OP_INVOKESTATIC) == ((callee->access & ACCESS_STATIC) != 0) &&
           !is_signature_polymorphic(named) &&
           (dispatched || names_holder(named->class_name, caller->method->holder, callee->holder));
}

/*
 * Whether the next frame is bytecode that stands at a known instruction, with nothing in between.
 * Whatever the VM itself calls, such as a class loader, has native frames or a stub below it. An
 * approximate callee does no harm unless it is inlined: its code belongs to one method throughout.
 */
static bool is_right_below(const struct frame *callee, const struct frame *caller)
{
    bool inlined = callee->kind == FRAME_INLINED;
    return (caller->kind == FRAME_INTERPRETED || caller->kind == FRAME_COMPILED ||
            caller->kind == FRAME_INLINED) &&
           !callee->gap_follows && callee->in_virtual_thread == caller->in_virtual_thread &&
           caller->bci >= 0 && !caller->approximate &&
           (inlined ? !callee->approximate : !caller->interrupted);
}

/* The scope of the frame's direct caller, at the call; or NULL. */
static const struct scope *calling_scope(struct vm *vm, const frame_list *frames, size_t index)
{
    const struct frame *callee = &frames->items[index], *caller = callee + 1;
    if (index + 1 >= frames->count || !is_right_below(callee, caller))
        return NULL;
    const struct scope *scope = frame_scope(vm, caller);
    return scope->call && call_reaches(caller, scope, callee->method) ? scope : NULL;
}

static struct java_value box(struct arena *arena, enum java_type type, struct java_value content)
{
    if (content.type != java_stack_type(type) || !java_fits(type, content.bits))
        return unknown;
    struct virtual_object *object = ARENA_NEW(arena, struct virtual_object);
    content.type = type;
    *object = (struct virtual_object){.kind = VIRTUAL_BOX, .boxed = content};
    return (struct java_value){
        .type = JAVA_REFERENCE, .status = VALUE_ENTRY, .virtual_object = object};
}

/* Applies an origin's conversions and boxes to the value of its root. */
static struct java_value apply(struct arena *arena, const struct origin *origin,
                               struct java_value root)
{
    if (!origin->operand)
        return root.type == origin->type ? root : unknown;
    struct java_value value = apply(arena, origin->operand, root);
    if (value.status != VALUE_ENTRY)
        return unknown;
    if (origin->kind == ORIGIN_BOX)
        return box(arena, origin->boxed, value);
    value.type = origin->type;
    return java_convert(origin->conversion, &value.bits) ? value : unknown;
}

static struct java_value constant_value(struct arena *arena, const struct origin *constant)
{
    struct java_value value = {.type = constant->type, .status = VALUE_ENTRY};
    if (constant->kind == ORIGIN_NUMBER) {
        value.bits = constant->bits;
        return value;
    }
    struct virtual_object literal = {.kind = VIRTUAL_STRING_LITERAL,
                                     .literal = constant->literal,
                                     .literal_size = constant->literal_size};
    value.virtual_object = arena_copy(arena, &literal, sizeof literal);
    return value;
}

static struct java_value live_local(struct vm *vm, const struct frame *frame,
                                    const struct scope *scope, uint32_t slot, enum java_type type)
{
    struct java_value value = frame_slot_value(vm, frame, scope, slot, type);
    if (value.status != VALUE_LIVE)
        return unknown;
    return (struct java_value){.type = type,
                               .status = VALUE_ENTRY,
                               .bits = value.bits,
                               .virtual_object = value.virtual_object};
}

/* Reads the local that a value was copied from, or the one that this was copied from, and so on. */
static struct java_value read_copy(struct vm *vm, const struct frame *frame,
                                   const struct scope *scope, const struct origin *copy,
                                   unsigned copies_left)
{
    if (!copy || !copies_left)
        return unknown;
    const struct origin *local = origin_root(copy);
    struct java_value value = live_local(vm, frame, scope, local->slot, local->type);
    if (value.status != VALUE_ENTRY)
        value =
            read_copy(vm, frame, scope, scope->point->locals[local->slot].copy, copies_left - 1);
    return value.status == VALUE_ENTRY ? apply(&vm->arena, copy, value) : unknown;
}

/* Reads a local that was given the same parameter or the same other local as `origin` is made of.
 */
static struct java_value read_twin(struct vm *vm, const struct frame *frame,
                                   const struct scope *scope, const struct origin *origin)
{
    const struct origin *root = origin ? origin_root(origin) : NULL;
    for (uint32_t slot = 0; root && slot < scope->point->local_count; slot++) {
        const struct flow_value *local = &scope->point->locals[slot];
        if (slot == root->slot || (local->origin != root && local->copy != root))
            continue;
        struct java_value value = live_local(vm, frame, scope, slot, root->type);
        if (value.status == VALUE_ENTRY)
            return apply(&vm->arena, origin, value);
    }
    return unknown;
}

/* What one caller says of a parameter: its value, or how it follows from the caller's own. */
struct clue {
    struct java_value value;
    const struct origin *from_parameter;
};

static struct clue ask_caller(struct vm *vm, const frame_list *frames, size_t index, uint32_t slot)
{
    const struct scope *scope = calling_scope(vm, frames, index);
    if (!scope || scope->call->first_operand + slot >= scope->point->depth)
        return (struct clue){unknown, NULL};
    const struct flow_value *operand = &scope->point->stack[scope->call->first_operand + slot];
    const struct origin *root = operand->origin ? origin_root(operand->origin) : NULL;
    if (root && root->kind != ORIGIN_PARAMETER)
        return (struct clue){apply(&vm->arena, operand->origin, constant_value(&vm->arena, root)),
                             NULL};
    const struct frame *caller = &frames->items[index + 1];
    struct java_value value = read_copy(vm, caller, scope, operand->copy, MAX_COPIES);
    if (value.status != VALUE_ENTRY)
        value = read_twin(vm, caller, scope, operand->copy);
    if (value.status != VALUE_ENTRY)
        value = read_twin(vm, caller, scope, operand->origin);
    return (struct clue){value, value.status == VALUE_ENTRY ? NULL : operand->origin};
}

static uint64_t cache_key(const frame_list *frames, size_t index, uint32_t slot)
{
    return (uint64_t)(uintptr_t)&frames->items[index] << PARAMETER_SLOT_BITS | slot;
}

/* A parameter that waits for the value of its caller's. */
struct waiting {
    uint64_t key;
    const struct origin *origin;
};

/* Goes down the callers until one knows, then back up. Stacks are too deep for recursion. */
static struct java_value operand_value(struct vm *vm, const frame_list *frames, size_t index,
                                       uint32_t slot)
{
    SCRATCH_ARENA(scratch);
    LIST(struct waiting) chain = {0};
    const struct java_value *value = NULL;
    for (; !value; index++) {
        uint64_t key = cache_key(frames, index, slot);
        value = map_get(vm_cache(vm, &known_entry_values), key);
        if (value)
            break;
        struct clue clue = ask_caller(vm, frames, index, slot);
        if (clue.from_parameter) {
            LIST_ADD(&scratch, &chain, (struct waiting){key, clue.from_parameter});
            slot = origin_root(clue.from_parameter)->slot;
        } else if (chain.count) {
            value = arena_copy(&vm->arena, &clue.value, sizeof clue.value);
        } else {
            return clue.value;
        }
    }
    while (chain.count) {
        const struct waiting *waiting = &chain.items[--chain.count];
        if (waiting->origin->operand) {
            struct java_value applied = apply(&vm->arena, waiting->origin, *value);
            value = arena_copy(&vm->arena, &applied, sizeof applied);
        }
        map_put(&vm->arena, vm_cache(vm, &known_entry_values), waiting->key, value);
    }
    return *value;
}

bool parameter_entry_value(struct vm *vm, const frame_list *frames, size_t index,
                           const struct variable *parameter, struct java_value *value)
{
    enum java_type type = java_type_of(parameter->descriptor);
    struct java_value operand = operand_value(vm, frames, index, parameter->slot);
    if (operand.status != VALUE_ENTRY || operand.type != java_stack_type(type) ||
        !java_fits(type, operand.bits))
        return false;
    *value = operand;
    value->type = type;
    return true;
}
