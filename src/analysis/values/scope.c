#include "analysis/values/scope.h"

#include "base/text.h"
#include "java/descriptor.h"

#include <stdlib.h>

static const struct cache_key known_flows;

struct method_scopes {
    const struct java_code *code; /* NULL when it has none, or none that can be read */
    struct flow *flow;            /* or NULL */
    variable_table table;
    struct scope entry;
    struct map by_bci;
};

static bool resolve_constant(void *context, const struct java_method *method, uint32_t bci,
                             struct java_constant *constant)
{
    struct vm *vm = context;
    return vm->ops->metadata.constant(vm, method, bci, constant);
}

static variable_table parameters_of(struct arena *arena, const struct java_method *method)
{
    variable_table parameters = {0};
    struct java_signature signature;
    if (!descriptor_parse_method(arena, method->descriptor, &signature))
        return parameters;
    uint32_t slot = 0;
    if (!(method->access & ACCESS_STATIC)) {
        const char *descriptor = descriptor_of_class(arena, method->holder->name);
        LIST_ADD(arena, &parameters,
                 (struct java_variable){.name = "this", .descriptor = descriptor, .slot = slot++});
    }
    for (size_t i = 0; i < signature.parameters.count; i++) {
        const char *name = arena_format(arena, "arg%zu", i);
        const char *descriptor = signature.parameters.items[i];
        LIST_ADD(arena, &parameters,
                 (struct java_variable){.name = name, .descriptor = descriptor, .slot = slot});
        slot += java_type_slots(java_type_of(descriptor));
    }
    return parameters;
}

static const struct java_variable *row_at(const variable_table *table, uint32_t slot, uint32_t bci)
{
    LIST_EACH (row, table) {
        if (row->slot == slot && variable_covers(row, bci))
            return row;
    }
    return NULL;
}

static void name_parameters(struct arena *arena, const struct java_method *method,
                            struct method_scopes *scopes)
{
    variable_table parameters = parameters_of(arena, method);
    if (scopes->code)
        scopes->table = check_variable_table(arena, &parameters, scopes->code);
    LIST_EACH (parameter, &parameters) {
        const struct java_variable *row = row_at(&scopes->table, parameter->slot, 0);
        LIST_ADD(arena, &scopes->entry.variables,
                 (struct variable){.name = row ? row->name : parameter->name,
                                   .descriptor = parameter->descriptor,
                                   .slot = parameter->slot,
                                   .parameter = true});
    }
}

static struct method_scopes *scopes_of(struct vm *vm, const struct java_method *method)
{
    struct method_scopes *scopes = map_get(vm_cache(vm, &known_flows), method->address);
    if (scopes)
        return scopes;
    scopes = ARENA_NEW(&vm->arena, struct method_scopes);
    if (!(method->access & (ACCESS_NATIVE | ACCESS_ABSTRACT)))
        scopes->code = vm_code(vm, method);
    if (scopes->code)
        scopes->flow = flow_analyze(&vm->arena, method, scopes->code,
                                    (struct constant_source){resolve_constant, vm});
    name_parameters(&vm->arena, method, scopes);
    map_put(&vm->arena, vm_cache(vm, &known_flows), method->address, scopes);
    return scopes;
}

const struct scope *entry_scope(struct vm *vm, const struct java_method *method)
{
    return &scopes_of(vm, method)->entry;
}

const variable_table *checked_variables(struct vm *vm, const struct java_method *method)
{
    return &scopes_of(vm, method)->table;
}

static bool names_parameter(const struct java_variable *row, const struct variable *parameter)
{
    return parameter->slot == row->slot && equals(parameter->name, row->name) &&
           java_stack_type(java_type_of(parameter->descriptor)) ==
               java_stack_type(java_type_of(row->descriptor));
}

static bool is_parameter(const struct scope *entry, const struct java_variable *row)
{
    LIST_EACH (parameter, &entry->variables) {
        if (names_parameter(row, parameter))
            return true;
    }
    return false;
}

static bool holds_entry_value(const struct flow_point *point, uint32_t slot)
{
    const struct origin *origin =
        point && slot < point->local_count ? point->locals[slot].origin : NULL;
    return origin && origin->kind == ORIGIN_PARAMETER && origin->slot == slot;
}

/* Past the end of a parameter's row, its slot may hold a value that has no name. */
static bool is_displaced(const variable_table *table, const struct variable *parameter,
                         const struct flow_point *point, uint32_t bci)
{
    const struct java_variable *row = row_at(table, parameter->slot, bci);
    if (row)
        return !names_parameter(row, parameter);
    return row_at(table, parameter->slot, 0) && !holds_entry_value(point, parameter->slot);
}

static void add_named_locals(struct arena *arena, const struct method_scopes *scopes, uint32_t bci,
                             struct scope *scope)
{
    LIST_EACH (parameter, &scope->variables)
        parameter->displaced = is_displaced(&scopes->table, parameter, scope->point, bci);
    LIST_EACH (row, &scopes->table) {
        if (variable_covers(row, bci) && !is_parameter(&scopes->entry, row))
            LIST_ADD(arena, &scope->variables,
                     (struct variable){.name = row->name,
                                       .descriptor = row->descriptor,
                                       .slot = row->slot,
                                       .since = row->start_bci});
    }
}

/* Clojure and Kotlin let a variable hide another. As in the source, the name means the newest. */
static void rename_hidden(struct arena *arena, struct scope *scope)
{
    SCRATCH_ARENA(scratch);
    struct map newest = {0};
    LIST_EACH (variable, &scope->variables) {
        uint64_t key = hash_text(0, variable->name);
        struct variable *rival = map_get(&newest, key);
        struct variable *hidden = rival && rival->since > variable->since ? variable : rival;
        if (hidden != variable)
            map_put(&scratch, &newest, key, variable);
        if (hidden)
            hidden->name = arena_format(arena, "%s@%u", hidden->name, hidden->slot);
    }
}

static bool holds_parameter(const struct scope *entry, uint32_t slot, enum java_type type)
{
    LIST_EACH (parameter, &entry->variables) {
        if (parameter->slot == slot)
            return java_stack_type(java_type_of(parameter->descriptor)) == type;
    }
    return false;
}

static void add_numbered_locals(struct arena *arena, const struct scope *entry, struct scope *scope)
{
    for (uint32_t slot = 0; slot < scope->point->local_count; slot++) {
        enum java_type type = scope->point->locals[slot].type;
        if (!type || holds_parameter(entry, slot, type))
            continue;
        const char *descriptor =
            type == JAVA_REFERENCE ? "Ljava/lang/Object;" : arena_format(arena, "%c", type);
        LIST_EACH (parameter, &scope->variables) {
            if (!parameter->parameter)
                break;
            parameter->displaced |= parameter->slot == slot;
        }
        const char *name = arena_format(arena, "local%u", slot);
        LIST_ADD(arena, &scope->variables,
                 (struct variable){.name = name, .descriptor = descriptor, .slot = slot});
    }
}

/* A parameter comes before a variable that has taken over its slot. */
static int compare_variables(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;
    return a->slot != b->slot ? (a->slot > b->slot) - (a->slot < b->slot)
                              : b->parameter - a->parameter;
}

static const struct call *call_at(struct vm *vm, const struct java_method *method,
                                  const struct flow_point *point)
{
    enum opcode opcode = point->instruction.opcode;
    struct call call = {0};
    struct java_signature signature;
    if (opcode_table[opcode].action != ACTION_INVOKE ||
        !vm->ops->metadata.constant(vm, method, point->instruction.bci, &call.method) ||
        call.method.kind != CONSTANT_METHOD ||
        !descriptor_parse_method(&vm->arena, call.method.descriptor, &signature))
        return NULL;
    uint32_t slots = signature.slots + opcode_table[opcode].pops;
    if (slots > point->depth)
        return NULL;
    call.first_operand = point->depth - slots;
    return arena_copy(&vm->arena, &call, sizeof call);
}

static const struct scope *make_scope(struct vm *vm, const struct java_method *method,
                                      const struct method_scopes *scopes, uint32_t bci)
{
    struct scope *scope = ARENA_NEW(&vm->arena, struct scope);
    scope->point = scopes->flow ? flow_at(scopes->flow, bci) : NULL;
    scope->call = scope->point ? call_at(vm, method, scope->point) : NULL;
    LIST_EACH (parameter, &scopes->entry.variables)
        LIST_ADD(&vm->arena, &scope->variables, *parameter);
    if (scopes->table.count)
        add_named_locals(&vm->arena, scopes, bci, scope);
    else if (scope->point)
        add_numbered_locals(&vm->arena, &scopes->entry, scope);
    if (scope->variables.count)
        qsort(scope->variables.items, scope->variables.count, sizeof(struct variable),
              compare_variables);
    if (scopes->table.count)
        rename_hidden(&vm->arena, scope);
    return scope;
}

const struct scope *frame_scope(struct vm *vm, const struct frame *frame)
{
    struct method_scopes *scopes = scopes_of(vm, frame->method);
    if (!scopes->code)
        return &scopes->entry;
    /* A frame that has no bci is about to start. */
    uint32_t bci = frame->bci < 0 ? 0 : (uint32_t)frame->bci;
    const struct scope *scope = map_get(&scopes->by_bci, bci);
    if (!scope) {
        scope = make_scope(vm, frame->method, scopes, bci);
        map_put(&vm->arena, &scopes->by_bci, bci, scope);
    }
    return scope;
}

/* An interpreter that was stopped in the middle of a store may have written the slot or not. */
static bool is_being_stored(const struct frame *frame, const struct bytecode *instruction,
                            uint32_t slot, enum java_type type)
{
    const struct opcode_info *info = &opcode_table[instruction->opcode];
    return frame->interrupted && frame->kind == FRAME_INTERPRETED && info->action == ACTION_STORE &&
           slot < instruction->local + java_type_slots(info->type) &&
           instruction->local < slot + java_type_slots(type);
}

struct java_value frame_slot_value(struct vm *vm, const struct frame *frame,
                                   const struct scope *scope, uint32_t slot, enum java_type type)
{
    const struct flow_point *point = scope->point;
    if (frame->method->access & ACCESS_NATIVE)
        return vm->ops->stacks.local(vm, frame, slot, type, false);
    if (!point)
        return (struct java_value){.type = type,
                                   .status =
                                       frame->approximate ? VALUE_OPTIMIZED_OUT : VALUE_UNREADABLE,
                                   .reason = "the method's bytecode cannot be analysed"};
    if (slot >= point->local_count || point->locals[slot].type != java_stack_type(type) ||
        is_being_stored(frame, &point->instruction, slot, type))
        return (struct java_value){.type = type, .status = VALUE_OPTIMIZED_OUT};
    return vm->ops->stacks.local(vm, frame, slot, type, !point->locals[slot].live);
}
