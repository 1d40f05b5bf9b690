#include "analysis/code/machine_code.h"

#include "analysis/code/bytecode_listing.h"
#include "analysis/code/code_comments.h"
#include "analysis/values/scope.h"
#include "base/text.h"
#include "cpu/listing.h"

enum {
    MAX_CODE_SIZE = 1 << 22, /* bytes of one function */
    LOOSE_CODE_SIZE = 128,   /* bytes listed from an address that is in no known function */
};

/* A listing in the making. */
struct lister {
    struct vm *vm;
    struct listing listing;
    address_list boundaries;
    struct map positions; /* by the address at which their instruction ends */
    addr_t current;       /* or 0 */
    size_t before, after; /* lines around the current one; SIZE_MAX for all */
};

static void add_boundary(struct lister *lister, addr_t address)
{
    LIST_ADD(&lister->vm->arena, &lister->boundaries, address);
}

static void place_parameters(struct vm *vm, struct listing *listing)
{
    const struct scope *scope = entry_scope(vm, listing->method);
    size_t count = scope->variables.count;
    enum java_type *types = ARENA_ARRAY(&vm->arena, enum java_type, count);
    struct value_location *locations = ARENA_ARRAY(&vm->arena, struct value_location, count);
    for (size_t i = 0; i < count; i++)
        types[i] = java_type_of(scope->variables.items[i].descriptor);
    vm->ops->code.parameter_locations(vm, types, count, locations);
    for (size_t i = 0; i < count; i++) {
        const struct variable *parameter = &scope->variables.items[i];
        LIST_ADD(&vm->arena, &listing->parameters,
                 (struct parameter_place){parameter->name, parameter->descriptor, locations[i]});
    }
}

static void begin_blob(struct lister *lister, const struct code_blob *blob)
{
    struct vm *vm = lister->vm;
    lister->listing = (struct listing){
        .name = blob_title(&vm->arena, blob), .method = blob->method, .blob = blob};
    add_boundary(lister, blob->entry);
    for (size_t i = 0; i < COUNT_OF(blob->ranges); i++)
        add_boundary(lister, blob->ranges[i].start);
    LIST_EACH (label, &blob->labels)
        add_boundary(lister, label->address);
    if (!blob->method)
        return;

    /* Code that is entered at a loop gets the interpreter's locals, not parameters. */
    if (blob->osr_bci == NO_BCI)
        place_parameters(vm, &lister->listing);
    code_position_list positions = {0};
    vm->ops->code.code_positions(vm, blob, &positions);
    LIST_EACH (position, &positions) {
        add_boundary(lister, position->address);
        map_put(&vm->arena, &lister->positions, position->address, position);
    }
}

static void add_positions(struct lister *lister, struct code_line *line)
{
    struct vm *vm = lister->vm;
    const struct code_position *position =
        map_get(&lister->positions, line->address + line->length);
    if (!position)
        return;
    LIST_EACH (level, &position->levels) {
        LIST_ADD(&vm->arena, &line->positions,
                 (struct source_position){level->method, level->bci,
                                          level->method->holder->source_file,
                                          vm_line(vm, level->method, level->bci)});
    }
}

static const char *labels_at(struct arena *arena, const struct code_blob *blob, addr_t address)
{
    struct text names = {.arena = arena};
    LIST_EACH (label, &blob->labels) {
        if (label->address == address)
            text_format(&names, "%s%s", names.length ? ", " : "", label->name);
    }
    return names.length ? text_string(&names) : NULL;
}

static const char *data_text(struct arena *arena, const uint8_t *bytes, size_t length)
{
    struct text text = {.arena = arena};
    for (size_t i = 0; i < length; i++)
        text_format(&text, "%s0x%02x", i ? ", " : ".byte ", bytes[i]);
    return text_string(&text);
}

/* The reason is an argument, which is set somewhere in the straight run of code before the call. */
static void name_trap(struct vm *vm, struct range range, const uint8_t *bytes,
                      const struct code_piece *piece, addr_t target, struct code_line *line)
{
    const struct code_blob *callee = vm->ops->code.code_at(
        vm, range_holds(range, target) ? past_trampoline(vm, target) : target);
    while (callee && callee->read_trap && piece->offset && !line->trap.reason) {
        struct instruction earlier;
        piece--;
        if (piece->data ||
            !vm->cpu->decode(bytes + piece->offset, piece->length, range.start + piece->offset,
                             &earlier) ||
            earlier.is_call || earlier.target || !earlier.falls_through)
            return;
        callee->read_trap(vm, bytes + piece->offset, piece->length, &line->trap);
    }
    const struct source_position *innermost = line->positions.items;
    if (line->trap.reason)
        line->trap_bytecode = bytecode_text(vm, innermost->method, innermost->bci);
}

static void add_line(struct lister *lister, struct range range, const uint8_t *bytes,
                     const struct code_piece *piece)
{
    struct vm *vm = lister->vm;
    const struct code_blob *blob = lister->listing.blob;
    addr_t address = range.start + piece->offset;
    struct code_line line = {
        .address = address,
        .bytes = bytes + piece->offset,
        .length = piece->length,
        .label = blob ? labels_at(&vm->arena, blob, address) : NULL,
        .current = range_holds((struct range){address, address + piece->length}, lister->current),
        .unproven = piece->unproven,
    };
    struct instruction instruction;
    if (piece->data || !vm->cpu->decode(line.bytes, range.end - address, address, &instruction)) {
        line.text = data_text(&vm->arena, line.bytes, line.length);
    } else {
        const char *problem = vm->cpu->spell(line.bytes, &instruction);
        if (problem)
            warn_partial(vm->warnings, "instructions are shown as numbers: %s", problem);
        line.text = arena_string(&vm->arena, instruction.text);
        add_positions(lister, &line);
        note_operands(vm, blob, range, &instruction, &line);
        if (instruction.is_call && line.positions.count)
            name_trap(vm, range, bytes, piece, instruction.target, &line);
    }
    LIST_ADD(&vm->arena, &lister->listing.lines, line);
}

static void add_range(struct lister *lister, struct range range)
{
    struct vm *vm = lister->vm;
    if (range.end <= range.start)
        return;
    size_t size = range.end - range.start;
    const uint8_t *bytes =
        size <= MAX_CODE_SIZE ? target_view(vm->target, &vm->arena, range.start, size) : NULL;
    if (!bytes) {
        bool left_out = target_facts(vm->target)->sparse;
        warn_partial(vm->warnings, "the code at " ADDR_FORMAT " cannot be read%s%s", range.start,
                     left_out ? ": it is " : "", left_out ? target_absence(vm->target) : "");
        return;
    }

    SCRATCH_ARENA(scratch);
    code_piece_list pieces = split_code(vm->cpu, &scratch, bytes, range, &lister->boundaries);
    size_t current = 0;
    while (current < pieces.count &&
           range.start + pieces.items[current].offset + pieces.items[current].length <=
               lister->current)
        current++;
    for (size_t i = 0; i < pieces.count; i++) {
        if (i < current ? current - i <= lister->before : i - current <= lister->after)
            add_line(lister, range, bytes, &pieces.items[i]);
    }
}

static void add_blob(struct lister *lister, const struct code_blob *blob, addr_t inside)
{
    begin_blob(lister, blob);
    for (size_t i = 0; i < COUNT_OF(blob->ranges); i++) {
        if (lister->before == SIZE_MAX || range_holds(blob->ranges[i], inside))
            add_range(lister, blob->ranges[i]);
    }
}

static struct range loose_code_at(struct vm *vm, addr_t address)
{
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    uint64_t size = mapping ? min_u64(LOOSE_CODE_SIZE, mapping->range.end - address) : 1;
    return (struct range){address, address + size};
}

static void add_native(struct lister *lister, addr_t inside)
{
    struct vm *vm = lister->vm;
    struct range function;
    if (native_function_at(vm->native, inside, &function))
        add_boundary(lister, function.start);
    else
        function = loose_code_at(vm, lister->current);
    lister->listing.module = native_module_at(vm->native, inside);
    add_range(lister, function);
}

static struct listing list_inside(struct lister *lister, addr_t inside)
{
    const struct code_blob *blob = lister->vm->ops->code.code_at(lister->vm, inside);
    if (blob)
        add_blob(lister, blob, inside);
    else
        add_native(lister, inside);
    return lister->listing;
}

bool is_code(struct vm *vm, addr_t address)
{
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    return (mapping && mapping->executable) || vm->ops->code.code_at(vm, address);
}

struct listing list_blob(struct vm *vm, const struct code_blob *blob)
{
    struct lister lister = {.vm = vm, .before = SIZE_MAX, .after = SIZE_MAX};
    add_blob(&lister, blob, blob->entry);
    return lister.listing;
}

struct listing list_code_at(struct vm *vm, addr_t address)
{
    struct lister lister = {.vm = vm, .current = address, .before = SIZE_MAX, .after = SIZE_MAX};
    return list_inside(&lister, address);
}

struct listing list_around_frame(struct vm *vm, const struct frame *frame, size_t before,
                                 size_t after)
{
    struct lister lister = {.vm = vm, .current = frame->pc, .before = before, .after = after};
    add_boundary(&lister, frame->pc);
    return list_inside(&lister, frame_lookup_pc(frame));
}
