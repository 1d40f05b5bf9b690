/* Decodes a method once, and asks the VM what each constant pool operand is. */
#include "java/flow/graph.h"

#include "base/text.h"
#include "java/descriptor.h"

static const struct box {
    const char *class_name, *value_of;
} boxes[] = {
    {"java.lang.Boolean", "(Z)Ljava/lang/Boolean;"},
    {"java.lang.Byte", "(B)Ljava/lang/Byte;"},
    {"java.lang.Character", "(C)Ljava/lang/Character;"},
    {"java.lang.Short", "(S)Ljava/lang/Short;"},
    {"java.lang.Integer", "(I)Ljava/lang/Integer;"},
    {"java.lang.Long", "(J)Ljava/lang/Long;"},
    {"java.lang.Float", "(F)Ljava/lang/Float;"},
    {"java.lang.Double", "(D)Ljava/lang/Double;"},
};

static uint8_t type_boxed_by(const struct java_constant *method)
{
    if (!equals(method->name, "valueOf"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        if (equals(method->class_name, boxes[i].class_name) &&
            equals(method->descriptor, boxes[i].value_of))
            return (uint8_t)method->descriptor[1];
    }
    return 0;
}

static uint64_t bits_of_small_number(enum java_type type, int32_t value)
{
    union {
        uint64_t bits;
        float as_float;
        double as_double;
    } number = {0};
    if (type == JAVA_FLOAT)
        number.as_float = (float)value;
    else if (type == JAVA_DOUBLE)
        number.as_double = value;
    else
        number.bits = (uint32_t)value;
    return number.bits;
}

static origin_id number_origin(struct flow *flow, enum java_type type, uint64_t bits)
{
    if (java_type_slots(type) == 1)
        bits = (uint32_t)bits;
    return origin_intern(&flow->origins,
                         (struct origin){.kind = ORIGIN_NUMBER, .type = type, .bits = bits});
}

static bool resolve_ldc(struct flow *flow, struct step *step, const struct java_constant *constant)
{
    step->pushes = JAVA_REFERENCE;
    switch (constant->kind) {
    case CONSTANT_NUMBER:
        step->pushes = constant->type;
        step->constant = number_origin(flow, constant->type, constant->bits);
        return true;
    case CONSTANT_STRING:
        step->constant =
            origin_intern(&flow->origins, (struct origin){.kind = ORIGIN_STRING,
                                                          .type = JAVA_REFERENCE,
                                                          .bits = (uint64_t)step->code.value,
                                                          .literal = constant->literal,
                                                          .literal_size = constant->literal_size});
        return flow_spend_memory(flow, constant->literal_size);
    case CONSTANT_OTHER:
        step->pushes = java_stack_type(constant->type);
        return constant->type != 0;
    default:
        return constant->kind == CONSTANT_CLASS;
    }
}

static bool resolve_field(struct step *step, const struct java_constant *field)
{
    if (field->kind != CONSTANT_FIELD || !descriptor_skip(field->descriptor))
        return false;
    enum java_type type = java_stack_type(java_type_of(field->descriptor));
    if (step_action(step) == ACTION_GET)
        step->pushes = type;
    else
        step->pops += java_type_slots(type);
    return true;
}

static bool resolve_call(struct flow *flow, struct step *step, const struct java_constant *method)
{
    SCRATCH_ARENA(scratch);
    struct java_signature signature;
    bool dynamic = step->code.opcode == OP_INVOKEDYNAMIC;
    if (method->kind != (dynamic ? CONSTANT_CALL_SITE : CONSTANT_METHOD) ||
        !flow_spend_work(flow, strlen(method->descriptor)) ||
        !descriptor_parse_method(&scratch, method->descriptor, &signature))
        return false;
    enum java_type result = java_type_of(signature.result);
    step->pops += signature.slots;
    step->pushes = result == JAVA_VOID ? 0 : java_stack_type(result);
    if (step->code.opcode == OP_INVOKESTATIC)
        step->boxes = type_boxed_by(method);
    return true;
}

static bool uses_local(enum action action)
{
    return action == ACTION_LOAD || action == ACTION_STORE || action == ACTION_INCREMENT ||
           action == ACTION_RET;
}

static bool complete_step(struct flow *flow, struct step *step, struct constant_source constants)
{
    const struct opcode_info *info = &opcode_table[step->code.opcode];
    step->pops = info->form == FORM_DIMENSIONS ? (uint16_t)step->code.value : info->pops;
    step->pushes = info->type;
    if (uses_local(info->action))
        return step->code.local + java_type_slots(info->type) <= flow->method->max_locals;

    struct java_constant constant = {0};
    switch (info->action) {
    case ACTION_NUMBER:
        step->constant =
            number_origin(flow, info->type, bits_of_small_number(info->type, step->code.value));
        return true;
    case ACTION_LDC:
    case ACTION_GET:
    case ACTION_PUT:
    case ACTION_INVOKE:
        if (!constants.resolve(constants.context, flow->method, step->code.bci, &constant))
            return false;
        if (info->action == ACTION_LDC)
            return resolve_ldc(flow, step, &constant);
        return info->action == ACTION_INVOKE ? resolve_call(flow, step, &constant)
                                             : resolve_field(step, &constant);
    default:
        return true;
    }
}

bool flow_read_steps(struct flow *flow, const struct java_code *code,
                     struct constant_source constants)
{
    for (uint32_t bci = 0; bci < code->size;) {
        struct step step = {0};
        if (!bytecode_decode(code->bytes, code->size, bci, &step.code) ||
            !complete_step(flow, &step, constants))
            return false;
        LIST_ADD(flow->arena, &flow->steps, step);
        bci += step.code.length;
    }
    return true;
}
