#include "analysis/code/bytecode_listing.h"

#include "analysis/code/code_comments.h"
#include "analysis/values/scope.h"
#include "analysis/values/values.h"
#include "base/text.h"
#include "java/bytecode.h"
#include "vm/mapped_lines.h"

static const char *literal_text(struct vm *vm, const struct java_constant *constant)
{
    struct virtual_object string = {.kind = VIRTUAL_STRING_LITERAL,
                                    .literal = constant->literal,
                                    .literal_size = constant->literal_size};
    struct java_value value = {.type = JAVA_REFERENCE, .virtual_object = &string};
    if (constant->kind == CONSTANT_NUMBER)
        value = (struct java_value){.type = constant->type, .bits = constant->bits};
    return show_value(vm, NULL, value).text;
}

static const char *constant_text(struct vm *vm, const struct java_method *method, uint32_t bci)
{
    struct java_constant constant = {0};
    if (!vm->ops->metadata.constant(vm, method, bci, &constant)) {
        warn_partial(vm->warnings, "a constant of %s cannot be read",
                     method_title(&vm->arena, method));
        return "<unreadable>";
    }
    switch (constant.kind) {
    case CONSTANT_NUMBER:
    case CONSTANT_STRING:
        return literal_text(vm, &constant);
    case CONSTANT_CLASS:
        return constant.class_name;
    case CONSTANT_FIELD:
    case CONSTANT_METHOD:
        return arena_format(&vm->arena, "%s.%s:%s", constant.class_name, constant.name,
                            constant.descriptor);
    case CONSTANT_CALL_SITE:
        return arena_format(&vm->arena, "%s:%s", constant.name, constant.descriptor);
    default:
        return "<dynamic constant, method handle or method type>";
    }
}

static const char *array_type_name(int32_t code)
{
    enum { FIRST_CODE = 4 };
    static const char *const names[] = {"boolean", "char",  "float", "double",
                                        "byte",    "short", "int",   "long"};
    return code >= FIRST_CODE && code - FIRST_CODE < (int32_t)COUNT_OF(names)
               ? names[code - FIRST_CODE]
               : "<invalid type>";
}

static void add_cases(struct text *text, const uint8_t *code, const struct bytecode *decoded)
{
    for (uint32_t i = 0; i < decoded->case_count; i++) {
        struct switch_case one = bytecode_case(code, decoded, i);
        text_format(text, " %d: %u,", one.key, one.target);
    }
    text_format(text, " default: %u", decoded->target);
}

static const char *instruction_text(struct vm *vm, const struct java_method *method,
                                    const uint8_t *code, const struct bytecode *decoded)
{
    const struct opcode_info *info = &opcode_table[decoded->opcode];
    struct text text = {.arena = &vm->arena};
    text_format(&text, "%s%s", code[decoded->bci] == OP_WIDE ? "wide " : "", info->name);
    if (form_has_pool_operand(info->form))
        text_format(&text, " %s", constant_text(vm, method, decoded->bci));
    if (info->form == FORM_LOCAL || info->form == FORM_INCREMENT)
        text_format(&text, " %u", decoded->local);
    if (info->form == FORM_INCREMENT || info->form == FORM_DIMENSIONS)
        text_format(&text, ", %d", decoded->value);
    if (info->form == FORM_BYTE || info->form == FORM_SHORT)
        text_format(&text, " %d", decoded->value);
    if (info->form == FORM_ARRAY_TYPE)
        text_format(&text, " %s", array_type_name(decoded->value));
    if (info->form == FORM_BRANCH || info->form == FORM_FAR_BRANCH)
        text_format(&text, " %u", decoded->target);
    if (info->action == ACTION_SWITCH)
        add_cases(&text, code, decoded);
    return text_string(&text);
}

const char *bytecode_text(struct vm *vm, const struct java_method *method, int32_t bci)
{
    const struct java_code *code = bci >= 0 ? vm_code(vm, method) : NULL;
    struct bytecode decoded;
    if (!code || !bytecode_decode(code->bytes, code->size, (uint32_t)bci, &decoded))
        return NULL;
    const struct opcode_info *info = &opcode_table[decoded.opcode];
    if (form_has_pool_operand(info->form) &&
        !vm->ops->metadata.constant(vm, method, decoded.bci, &(struct java_constant){0}))
        return info->name;
    return instruction_text(vm, method, code->bytes, &decoded);
}

static const char *variable_used(const variable_table *table, const struct bytecode *decoded)
{
    enum action action = opcode_table[decoded->opcode].action;
    if (action != ACTION_LOAD && action != ACTION_STORE && action != ACTION_INCREMENT)
        return NULL;
    /* A variable's scope starts after its first store, and may end with its last. */
    uint32_t latest = action == ACTION_STORE ? decoded->bci + decoded->length : decoded->bci;
    const char *name = NULL;
    LIST_EACH (variable, table) {
        if (variable->slot == decoded->local && variable->start_bci <= latest &&
            decoded->bci < variable->start_bci + variable->length)
            name = variable->name;
    }
    return name;
}

static const char *handler_label(struct arena *arena, const struct java_code *code, uint32_t bci)
{
    struct text text = {.arena = arena};
    LIST_EACH (handler, &code->handlers) {
        if (handler->handler_bci == bci)
            text_format(&text, "%s%u to %u", text.length ? ", " : "handler for ",
                        handler->start_bci, handler->end_bci);
    }
    return text.length ? text_string(&text) : NULL;
}

static const char *comment_for(struct vm *vm, const char *variable,
                               const struct source_position *position, bool new_line)
{
    if (!new_line || !position->line)
        return variable;
    struct text text = {.arena = &vm->arena};
    text_format(&text, "%s%s%s:%d", variable ? variable : "", variable ? "; " : "",
                position->file ? position->file : "line", position->line);
    const struct mapped_line *mapped = vm_mapped_line(vm, position->method, position->line);
    if (mapped)
        text_format(&text, " (%s)", mapped_line_text(&vm->arena, mapped));
    return text_string(&text);
}

static void add_line(struct vm *vm, struct listing *listing, const struct java_code *code,
                     const struct bytecode *decoded, int32_t current)
{
    const struct java_method *method = listing->method;
    int32_t bci = (int32_t)decoded->bci;
    struct source_position position = {method, bci, method->holder->source_file,
                                       vm_line(vm, method, bci)};
    size_t count = listing->lines.count;
    bool new_line =
        !count || listing->lines.items[count - 1].positions.items->line != position.line;
    struct code_line line = {
        .address = decoded->bci,
        .bytes = code->bytes + bci,
        .length = decoded->length,
        .text = instruction_text(vm, method, code->bytes, decoded),
        .comment = comment_for(vm, variable_used(checked_variables(vm, method), decoded), &position,
                               new_line),
        .label = handler_label(&vm->arena, code, decoded->bci),
        .current = bci == current,
    };
    LIST_ADD(&vm->arena, &line.positions, position);
    LIST_ADD(&vm->arena, &listing->lines, line);
}

struct listing list_bytecode(struct vm *vm, const struct java_method *method, int32_t current,
                             size_t context)
{
    struct listing listing = {
        .name = method_title(&vm->arena, method), .method = method, .bytecode = true};
    const struct java_code *code = vm_code(vm, method);
    SCRATCH_ARENA(scratch);
    LIST(struct bytecode) all = {0};
    struct bytecode decoded;
    uint32_t bci = 0;
    size_t centre = 0;
    for (; code && bytecode_decode(code->bytes, code->size, bci, &decoded); bci += decoded.length) {
        centre += (int32_t)bci < current;
        LIST_ADD(&scratch, &all, decoded);
    }
    if (!code || bci < code->size)
        warn_partial(vm->warnings, "the bytecode of %s cannot be read from index %u on",
                     listing.name, bci);
    for (size_t i = 0; i < all.count; i++) {
        if (current == NO_BCI || (i < centre ? centre - i : i - centre) <= context)
            add_line(vm, &listing, code, &all.items[i], current);
    }
    return listing;
}
