#include "openj9/metadata/methods.h"

#include "java/bytecode.h"
#include "java/descriptor.h"
#include "openj9/metadata/bytecode.h"
#include "openj9/metadata/constants.h"
#include "openj9/metadata/debug_tables.h"

enum { MAX_METHODS = UINT16_MAX, MAX_TABLE_ENTRIES = 1 << 20, INTERFACE_COUNT_OPERAND = 3 };

/* The optional parts that follow a method's bytecode; 0 for one that it does not have. */
struct sections {
    addr_t exceptions, debug, end;
};

static uint32_t read_code_size(const struct j9_layout *l, struct reader *reader, addr_t rom)
{
    return read_u16(reader, rom + l->rom_method_size_low) |
           (uint32_t)read_u8(reader, rom + l->rom_method_size_high) << 16;
}

/* The class whose table of methods holds this address, or NULL. */
static const struct j9_class *find_holder(struct j9 *j9, addr_t address)
{
    const struct j9_layout *l = &j9->layout;
    addr_t pool = j9_word(j9, address, l->method_pool) & ~l->pool_tags;
    const struct j9_class *class = j9_class_at(j9, j9_word(j9, pool, l->pool_class));
    if (!class || class->java.element_type)
        return NULL;
    struct reader reader = j9_reader(j9);
    uint64_t distance = address - j9_word(j9, class->java.address, l->class_methods);
    bool listed = distance % l->method_size == 0 &&
                  distance / l->method_size < read_u32(&reader, class->rom + l->rom_method_count);
    return listed ? class : NULL;
}

const struct j9_method *j9_method_at(struct j9 *j9, addr_t address)
{
    const struct j9_layout *l = &j9->layout;
    const struct j9_method *known = map_get(&j9->now.methods, address);
    const struct j9_class *holder = known ? NULL : find_holder(j9, address);
    if (!holder)
        return known;

    struct reader reader = j9_reader(j9);
    struct j9_method method = {.java = {.address = address, .holder = &holder->java}};
    method.bytecodes = read_pointer(&reader, address + l->method_bytecodes);
    addr_t rom = method.bytecodes - l->rom_method_size;
    uint32_t modifiers = read_u32(&reader, rom + l->rom_method_modifiers);
    method.java.name = read_name(j9, &reader, rom + l->rom_method_name);
    method.java.descriptor = read_name(j9, &reader, rom + l->rom_method_name + l->name_descriptor);
    method.java.access = (uint16_t)modifiers;
    method.java.hidden = (holder->hidden && l->walk_skips_hidden != ABSENT) ||
                         has_flag(modifiers, l->method_skipped);
    method.java.max_stack = read_u16(&reader, rom + l->rom_method_max_stack);
    method.argument_slots = read_u8(&reader, rom + l->rom_method_arguments);
    method.java.max_locals = method.argument_slots;
    /* A native method has a summary of its descriptor in the place of bytecode. */
    if (!(modifiers & (ACCESS_NATIVE | ACCESS_ABSTRACT))) {
        method.java.code_size = read_code_size(l, &reader, rom);
        method.java.max_locals += read_u16(&reader, rom + l->rom_method_temporaries);
    }
    bool keeps_receiver =
        has_flag(modifiers, l->method_object_constructor) && !has_flag(modifiers, l->method_empty);
    method.frame_slots =
        method.java.max_locals + ((modifiers & ACCESS_SYNCHRONIZED) || keeps_receiver);
    if (reader.failed || method.java.descriptor[0] != '(')
        return NULL;
    known = arena_copy(&j9->vm.arena, &method, sizeof method);
    map_put(&j9->vm.arena, &j9->now.methods, address, known);
    return known;
}

bool j9_methods(struct vm *vm, const struct java_class *class, method_list *methods)
{
    struct j9 *j9 = j9_of(vm);
    if (class->element_type)
        return true;
    struct reader reader = j9_reader(j9);
    uint32_t count = read_u32(&reader, j9_class_of_java(class)->rom + j9->layout.rom_method_count);
    addr_t first = read_pointer(&reader, class->address + j9->layout.class_methods);
    for (uint32_t i = 0; i < count && count <= MAX_METHODS; i++) {
        const struct j9_method *method = j9_method_at(j9, first + i * j9->layout.method_size);
        if (!method)
            return false;
        LIST_ADD(&vm->arena, methods, &method->java);
    }
    return !reader.failed && count <= MAX_METHODS;
}

static addr_t skip_annotations(const struct j9_layout *l, struct reader *reader, addr_t next,
                               uint32_t modifiers, uint32_t extended)
{
    unsigned count = has_flag(modifiers, l->method_has_annotations) +
                     has_flag(modifiers, l->method_has_parameter_annotations) +
                     has_flag(modifiers, l->method_has_default) +
                     has_flag(extended, l->method_has_type_annotations) +
                     has_flag(extended, l->method_has_code_annotations);
    while (count--)
        next = skip_section(reader, next);
    return next;
}

static struct sections find_sections(const struct j9_layout *l, struct reader *reader, addr_t rom)
{
    struct sections sections = {0};
    uint32_t modifiers = read_u32(reader, rom + l->rom_method_modifiers), extended = 0;
    addr_t next =
        rom + l->rom_method_size + align_up(read_code_size(l, reader, rom), sizeof(uint32_t));
    if (has_flag(modifiers, l->method_has_extended)) {
        extended = read_u32(reader, next);
        next += sizeof(uint32_t);
    }
    if (has_flag(modifiers, l->method_has_generic))
        next += SRP_SIZE;
    if (has_flag(modifiers, l->method_has_exceptions)) {
        sections.exceptions = next;
        next += l->exceptions_size +
                read_u16(reader, next + l->exceptions_catches) * l->handler_size +
                read_u16(reader, next + l->exceptions_throws) * SRP_SIZE;
    }
    next = skip_annotations(l, reader, next, modifiers, extended);
    if (has_flag(modifiers, l->method_has_debug)) {
        /* An odd word is the size of tables that are right here. An even one points to them. */
        uint32_t word = read_u32(reader, next);
        sections.debug = word & 1 ? next : read_srp(reader, next);
        next += word & 1 ? word - 1 : SRP_SIZE;
    }
    if (has_flag(modifiers, l->method_has_stack_map))
        next += read_u32(reader, next);
    if (has_flag(modifiers, l->method_has_parameters))
        next = align_up(next + 1 + read_u8(reader, next) * l->parameter_size, sizeof(uint32_t));
    sections.end = next;
    return sections;
}

addr_t j9_original_bytecodes(struct j9 *j9, const struct j9_method *method)
{
    const struct j9_layout *l = &j9->layout;
    const struct j9_class *class = j9_class_of_java(method->java.holder);
    struct reader reader = j9_reader(j9);
    if (method->bytecodes - class->rom <= read_u32(&reader, class->rom + l->rom_length))
        return method->bytecodes;
    addr_t rom = read_srp(&reader, class->rom + l->rom_methods);
    addr_t first = read_pointer(&reader, class->java.address + l->class_methods);
    uint64_t index = (method->java.address - first) / l->method_size;
    for (uint64_t i = 0; i < index && index < MAX_METHODS && !reader.failed; i++)
        rom = find_sections(l, &reader, rom).end;
    return reader.failed || index >= MAX_METHODS ? 0 : rom + l->rom_method_size;
}

int32_t j9_standard_bci(struct j9 *j9, const struct j9_method *method, uint32_t offset)
{
    if (offset >= method->java.code_size)
        return NO_BCI;
    struct reader reader = j9_reader(j9);
    bool after_prefix = offset >= J9_INTERFACE_PREFIX &&
                        read_u8(&reader, method->bytecodes + offset) == OP_INVOKEINTERFACE;
    return (int32_t)(after_prefix ? offset - J9_INTERFACE_PREFIX : offset);
}

static struct sections method_sections(struct j9 *j9, struct reader *reader,
                                       const struct java_method *method)
{
    addr_t bytecodes = j9_original_bytecodes(j9, j9_method_of_java(method));
    return find_sections(&j9->layout, reader, bytecodes - j9->layout.rom_method_size);
}

/* One word holds both the count and the size, unless it is odd: then the size has its own. */
static struct range find_line_table(const struct j9_layout *l, struct reader *reader, addr_t debug,
                                    uint32_t *count)
{
    uint32_t word = read_u32(reader, debug + l->debug_line_count);
    addr_t start = debug + l->debug_size;
    *count = (word & 1 ? word : (uint16_t)word) >> 1;
    if (!(word & 1))
        return (struct range){start, start + (word >> 16)};
    addr_t table = start + sizeof(uint32_t);
    return (struct range){table, table + read_u32(reader, start)};
}

bool j9_lines(struct vm *vm, const struct java_method *method, line_list *lines)
{
    struct j9 *j9 = j9_of(vm);
    struct reader reader = j9_reader(j9);
    addr_t debug = method_sections(j9, &reader, method).debug;
    if (!debug)
        return !reader.failed;
    uint32_t count;
    struct range range = find_line_table(&j9->layout, &reader, debug, &count);
    if (reader.failed || count > MAX_TABLE_ENTRIES)
        return false;
    size_t size = min_u64(range.end - range.start, (size_t)count * MAX_LINE_ENTRY_SIZE);
    struct cursor table = j9_view_up_to(j9, &vm->arena, range.start, size);
    for (struct java_line entry = {0}; count; count--) {
        if (!next_line_entry(&table, &entry))
            return false;
        LIST_ADD(&vm->arena, lines, entry);
    }
    return j9_confirm(j9, range.start, &table);
}

static bool read_variables(struct j9 *j9, addr_t debug, struct java_code *code)
{
    const struct j9_layout *l = &j9->layout;
    struct reader reader = j9_reader(j9);
    uint32_t line_count, count = read_u32(&reader, debug + l->debug_variable_count);
    if (!count || count > MAX_TABLE_ENTRIES)
        return !count && !reader.failed;
    addr_t start = read_u32(&reader, debug + l->debug_variables) & 1
                       ? find_line_table(l, &reader, debug, &line_count).end
                       : read_srp(&reader, debug + l->debug_variables);
    struct cursor table =
        j9_view_up_to(j9, &j9->vm.arena, start, (size_t)count * MAX_VARIABLE_ENTRY_SIZE);
    for (struct variable_entry entry = {0}; count && !reader.failed; count--) {
        if (!next_variable_entry(&table, &entry))
            return false;
        struct java_variable variable = {.name = read_name(j9, &reader, start + entry.names),
                                         .descriptor =
                                             read_name(j9, &reader, start + entry.names + SRP_SIZE),
                                         .slot = entry.slot,
                                         .start_bci = entry.start_bci,
                                         .length = entry.length};
        LIST_ADD(&j9->vm.arena, &code->variables, variable);
    }
    return !reader.failed && j9_confirm(j9, start, &table);
}

static void read_handlers(struct j9 *j9, struct reader *reader, addr_t exceptions,
                          struct java_code *code)
{
    const struct j9_layout *l = &j9->layout;
    uint16_t count = read_u16(reader, exceptions + l->exceptions_catches);
    for (uint16_t i = 0; i < count && !reader->failed; i++) {
        addr_t handler = exceptions + l->exceptions_size + i * l->handler_size;
        LIST_ADD(&j9->vm.arena, &code->handlers,
                 (struct java_handler){read_u32(reader, handler + l->handler_start),
                                       read_u32(reader, handler + l->handler_end),
                                       read_u32(reader, handler + l->handler_target),
                                       !read_u32(reader, handler + l->handler_class)});
    }
}

static void restore_argument_counts(struct vm *vm, const struct java_method *method, uint8_t *code)
{
    SCRATCH_ARENA(scratch);
    struct bytecode decoded;
    for (uint32_t bci = 0; bytecode_decode(code, method->code_size, bci, &decoded);
         bci += decoded.length) {
        struct java_constant callee;
        struct java_signature signature;
        if (decoded.opcode == OP_INVOKEINTERFACE && j9_constant(vm, method, bci, &callee) &&
            descriptor_parse_method(&scratch, callee.descriptor, &signature))
            code[bci + INTERFACE_COUNT_OPERAND] = (uint8_t)(signature.slots + 1);
    }
}

bool j9_code(struct vm *vm, const struct java_method *method, struct java_code *code)
{
    struct j9 *j9 = j9_of(vm);
    struct java_signature signature;
    if (!descriptor_parse_method(&vm->arena, method->descriptor, &signature))
        return false;
    uint8_t *bytes = arena_alloc(&vm->arena, method->code_size);
    addr_t original = j9_original_bytecodes(j9, j9_method_of_java(method));
    if (!target_read(vm->target, original, bytes, method->code_size) ||
        !j9_restore_bytecode(bytes, method->code_size, java_type_of(signature.result)))
        return false;
    restore_argument_counts(vm, method, bytes);
    code->bytes = bytes;
    code->size = method->code_size;

    struct reader reader = j9_reader(j9);
    struct sections sections = method_sections(j9, &reader, method);
    if (sections.exceptions)
        read_handlers(j9, &reader, sections.exceptions, code);
    return !reader.failed && (!sections.debug || read_variables(j9, sections.debug, code));
}
