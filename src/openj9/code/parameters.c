#include "openj9/code/parameters.h"

#include "base/text.h"
#include "java/bytecode.h"
#include "java/descriptor.h"
#include "java/flow/origins.h"
#include "openj9/cpu/linkage.h"

static bool place(struct j9 *j9, const struct j9_method *method, struct parameter *by_slot)
{
    SCRATCH_ARENA(scratch);
    struct java_signature signature;
    LIST(enum java_type) types = {0};
    if (!(method->java.access & ACCESS_STATIC))
        LIST_ADD(&scratch, &types, JAVA_REFERENCE);
    if (!descriptor_parse_method(&scratch, method->java.descriptor, &signature) ||
        signature.slots + types.count != method->argument_slots)
        return false;
    LIST_EACH (descriptor, &signature.parameters)
        LIST_ADD(&scratch, &types, java_stack_type(java_type_of(*descriptor)));
    struct value_location *locations = ARENA_ARRAY(&scratch, struct value_location, types.count);
    j9_parameter_locations(&j9->vm, types.items, types.count, locations);
    for (size_t i = 0, slot = 0; i < types.count; slot += java_type_slots(types.items[i++]))
        by_slot[slot] = (struct parameter){types.items[i], locations[i].kind == LOCATION_REGISTER};
    return true;
}

/* The compiler turns such a call into a jump, and assigns to the parameters. */
static bool is_tail_recursion(struct vm *vm, const struct java_method *method,
                              const struct java_code *code, const struct bytecode *call)
{
    struct java_constant callee;
    struct bytecode next;
    return bytecode_decode(code->bytes, code->size, call->bci + call->length, &next) &&
           (opcode_table[next.opcode].action == ACTION_EXIT || next.opcode == OP_GOTO) &&
           (!vm->ops->metadata.constant(vm, method, call->bci, &callee) ||
            (equals(callee.name, method->name) && equals(callee.descriptor, method->descriptor)));
}

static bool strike_written(struct j9 *j9, const struct j9_method *method, struct parameter *by_slot)
{
    if (!method->java.code_size)
        return true;
    const struct java_code *code = vm_code(&j9->vm, &method->java);
    struct bytecode decoded;
    for (uint32_t bci = 0; code && bci < code->size; bci += decoded.length) {
        if (!bytecode_decode(code->bytes, code->size, bci, &decoded))
            return false;
        const struct opcode_info *info = &opcode_table[decoded.opcode];
        if (info->action == ACTION_INVOKE &&
            is_tail_recursion(&j9->vm, &method->java, code, &decoded))
            return false;
        if (info->action != ACTION_STORE && info->action != ACTION_INCREMENT)
            continue;
        uint32_t end = decoded.local + (java_type_slots(info->type) == 2 ? 2 : 1);
        for (uint32_t slot = 0; slot < method->argument_slots && slot < end; slot++)
            if (slot + java_type_slots(by_slot[slot].type) > decoded.local)
                by_slot[slot].type = 0;
    }
    return code;
}

const struct parameter *unchanging_parameter(struct j9 *j9, const struct j9_method *method,
                                             uint32_t slot, enum java_type type)
{
    if (slot >= method->argument_slots)
        return NULL;
    struct parameter *by_slot = map_get(&j9->now.parameters, method->java.address);
    if (!by_slot) {
        by_slot = ARENA_ARRAY(&j9->vm.arena, struct parameter, method->argument_slots);
        if (!place(j9, method, by_slot) || !strike_written(j9, method, by_slot))
            memset(by_slot, 0, method->argument_slots * sizeof *by_slot);
        map_put(&j9->vm.arena, &j9->now.parameters, method->java.address, by_slot);
    }
    return by_slot[slot].type == java_stack_type(type) ? &by_slot[slot] : NULL;
}
