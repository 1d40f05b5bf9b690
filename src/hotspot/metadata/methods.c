#include "hotspot/metadata/methods.h"

#include "hotspot/metadata/classes.h"
#include "hotspot/metadata/kotlin_map.h"
#include "hotspot/metadata/stream.h"
#include "hotspot/metadata/symbols.h"

enum { MAX_METHODS = 1 << 20, MAX_BODY_SIZE = 4 << 20 };

static bool read_method(struct hotspot *hs, addr_t address, struct method *method)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t body = read_field(&reader, address, layout->method_const);
    addr_t pool = read_field(&reader, body, layout->const_pool);
    const struct java_class *holder =
        hotspot_class_at(&hs->vm, read_field(&reader, pool, layout->pool_holder));
    if (!holder)
        return false;
    uint64_t size = read_field(&reader, body, layout->const_words) * WORD_SIZE;
    addr_t hidden_in = layout->hidden.in_const_method ? body : address;
    *method = (struct method){
        .method = {.address = address,
                   .holder = holder,
                   .access = (uint16_t)read_field(&reader, address, layout->method_access),
                   .hidden =
                       read_field(&reader, hidden_in, layout->hidden.field) & layout->hidden.mask,
                   .replaced = pool != klass_of(holder)->pool,
                   .code_size = (uint16_t)read_field(&reader, body, layout->const_code_size),
                   .max_locals = (uint16_t)read_field(&reader, body, layout->const_max_locals),
                   .max_stack = (uint16_t)read_field(&reader, body, layout->const_max_stack)},
        .pool = pool,
        .body = {body, body + size},
        .code = body + layout->const_size.value,
        .flags = (uint32_t)read_field(&reader, body, layout->const_flags),
        .name_index = (uint16_t)read_field(&reader, body, layout->const_name),
        .signature_index = (uint16_t)read_field(&reader, body, layout->const_signature),
        .parameter_slots = (uint16_t)read_field(&reader, body, layout->const_parameter_slots)};
    method->method.name = read_pool_symbol(hs, &reader, pool, method->name_index);
    method->method.descriptor = read_pool_symbol(hs, &reader, pool, method->signature_index);
    /* A native method declares no locals, but its frame holds its parameters. */
    method->method.max_locals =
        (uint32_t)max_u64(method->method.max_locals, method->parameter_slots);
    return !reader.failed && method->method.descriptor[0] == '(' && size <= MAX_BODY_SIZE &&
           layout->const_size.value + method->method.code_size <= size;
}

const struct java_method *hotspot_method_at(struct vm *vm, addr_t address)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct method *known = map_get(&hs->now.methods, address);
    if (!known) {
        struct method method;
        if (address % WORD_SIZE || !read_method(hs, address, &method))
            return NULL;
        known = arena_copy(&vm->arena, &method, sizeof method);
        map_put(&vm->arena, &hs->now.methods, address, known);
    }
    return &known->method;
}

bool hotspot_methods(struct vm *vm, const struct java_class *class, method_list *methods)
{
    if (class->element_type)
        return true;
    const struct layout *layout = &hotspot_of(vm)->layout;
    struct reader reader = reader_of(vm->target);
    addr_t array = read_field(&reader, class->address, layout->klass_methods);
    uint64_t count = read_field(&reader, array, layout->array_length);
    if (reader.failed || count > MAX_METHODS)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        addr_t slot = word_at(array + layout->array_pointers.value, (int64_t)i);
        const struct java_method *method = hotspot_method_at(vm, read_pointer(&reader, slot));
        if (!method)
            return false;
        LIST_ADD(&vm->arena, methods, method);
    }
    return true;
}

/* All that follows the bytecode. */
static struct cursor tables_of(struct hotspot *hs, const struct method *method)
{
    addr_t start = method->code + method->method.code_size;
    size_t size = method->body.end - start;
    return cursor_over(
        size ? target_view(hs->vm.target, &hs->vm.arena, start, size) : (const uint8_t *)"", size);
}

bool hotspot_lines(struct vm *vm, const struct java_method *method, line_list *lines)
{
    enum { END = 0, WIDE_DELTAS = 0xff, LINE_BITS = 3 };
    struct hotspot *hs = hotspot_of(vm);
    if (!(method_of(method)->flags & HAS_LINES))
        return true;
    find_kotlin_map(hs, method->holder);
    struct stream stream = {tables_of(hs, method_of(method)), hs->layout.stream_bias};
    struct java_line line = {0};
    for (uint8_t deltas; (deltas = cursor_u8(&stream.cursor)) != END;) {
        if (deltas == WIDE_DELTAS) {
            line.bci += (uint32_t)stream_int(&stream);
            line.line += (uint32_t)stream_int(&stream);
        } else {
            line.bci += deltas >> LINE_BITS;
            line.line += deltas & ((1 << LINE_BITS) - 1);
        }
        LIST_ADD(&vm->arena, lines, line);
    }
    return !stream.cursor.failed;
}

/* The tables are laid out from the end backwards. This takes `size` bytes off that end. */
static struct cursor take_from_end(struct cursor *tables, size_t size)
{
    tables->failed |= size > tables->size;
    if (tables->failed)
        return cursor_over(NULL, 0);
    tables->size -= size;
    return cursor_over(tables->bytes + tables->size, size);
}

/* A table's count lies above its rows. */
static struct cursor take_table(struct cursor *tables, bool present, size_t shorts_per_row)
{
    if (!present)
        return take_from_end(tables, 0);
    struct cursor count = take_from_end(tables, sizeof(uint16_t));
    return take_from_end(tables, cursor_u16(&count) * shorts_per_row * sizeof(uint16_t));
}

bool read_method_tables(struct hotspot *hs, const struct method *method, struct java_code *code)
{
    enum { PARAMETER_SHORTS = 2, EXCEPTION_SHORTS = 1, HANDLER_SHORTS = 4, VARIABLE_SHORTS = 6 };
    struct cursor tables = tables_of(hs, method);
    uint32_t flags = method->flags;
    take_from_end(&tables, (size_t)__builtin_popcount(flags & HAS_ANNOTATIONS) * WORD_SIZE);
    take_from_end(&tables, flags & HAS_GENERIC_SIGNATURE ? sizeof(uint16_t) : 0);
    take_table(&tables, flags & HAS_PARAMETERS, PARAMETER_SHORTS);
    take_table(&tables, flags & HAS_CHECKED_EXCEPTIONS, EXCEPTION_SHORTS);

    struct cursor rows = take_table(&tables, flags & HAS_HANDLERS, HANDLER_SHORTS);
    while (cursor_left(&rows)) {
        struct java_handler handler;
        handler.start_bci = cursor_u16(&rows);
        handler.end_bci = cursor_u16(&rows);
        handler.handler_bci = cursor_u16(&rows);
        handler.catches_all = !cursor_u16(&rows);
        LIST_ADD(&hs->vm.arena, &code->handlers, handler);
    }

    struct reader reader = hotspot_reader(hs);
    rows = take_table(&tables, flags & HAS_VARIABLES, VARIABLE_SHORTS);
    while (cursor_left(&rows)) {
        struct java_variable variable;
        variable.start_bci = cursor_u16(&rows);
        variable.length = cursor_u16(&rows);
        variable.name = read_pool_symbol(hs, &reader, method->pool, cursor_u16(&rows));
        variable.descriptor = read_pool_symbol(hs, &reader, method->pool, cursor_u16(&rows));
        cursor_u16(&rows); /* the generic signature */
        variable.slot = cursor_u16(&rows);
        LIST_ADD(&hs->vm.arena, &code->variables, variable);
    }
    return !tables.failed && !reader.failed;
}
