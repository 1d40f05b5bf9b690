#include "analysis/code/code_comments.h"

#include "analysis/values/values.h"
#include "base/text.h"
#include "java/descriptor.h"
#include "vm/mapped_lines.h"
#include "vm/tracing.h"

enum { COMMENT_CHARACTERS = 60 };

const char *method_title(struct arena *arena, const struct java_method *method)
{
    return arena_format(arena, "%s.%s%s", method->holder->name, method->name,
                        descriptor_parameter_text(arena, method->descriptor));
}

const char *blob_title(struct arena *arena, const struct code_blob *blob)
{
    if (!blob->method)
        return blob->name ? blob->name : "generated code";
    const char *title = method_title(arena, blob->method);
    return blob->tier ? arena_format(arena, "%s [%s]", title, blob->tier) : title;
}

const char *parameter_place_text(struct vm *vm, const struct parameter_place *place)
{
    const struct cpu *cpu = vm->cpu;
    if (place->location.kind == LOCATION_MEMORY)
        return arena_format(&vm->arena, "[%s+" ADDR_FORMAT "]", cpu->register_names[cpu->sp],
                            place->location.address);
    if (place->location.kind == LOCATION_REGISTER &&
        place->location.register_number < cpu->register_count)
        return cpu->register_names[place->location.register_number];
    return NULL;
}

static const char *with_offset(struct arena *arena, const char *name, uint64_t offset)
{
    return offset ? arena_format(arena, "%s+" ADDR_FORMAT, name, offset) : name;
}

static const char *label_at(const struct code_blob *blob, addr_t address)
{
    LIST_EACH (label, &blob->labels)
        if (label->address == address)
            return label->name;
    return NULL;
}

static const char *name_in_blob(struct arena *arena, const struct code_blob *blob, addr_t address)
{
    const char *title = blob_title(arena, blob), *label = label_at(blob, address);
    if (address == blob->entry || !range_holds(blob->ranges[0], address))
        return title;
    return label ? arena_format(arena, "%s, %s", title, label)
                 : with_offset(arena, title, address - blob->ranges[0].start);
}

static const char *name_native(struct vm *vm, addr_t address)
{
    struct native_symbol symbol;
    if (native_symbol_at(vm->native, address, &symbol))
        return with_offset(&vm->arena, symbol.name, address - symbol.range.start);
    const struct module *module = native_module_at(vm->native, address);
    return module ? with_offset(&vm->arena, module->name, address - module->range.start) : NULL;
}

static bool lists(const address_list *addresses, addr_t address)
{
    LIST_EACH (listed, addresses) {
        if (address && *listed == address)
            return true;
    }
    return false;
}

static const char *name_object(struct vm *vm, addr_t object)
{
    struct shown_value shown = show_value_within(
        vm, NULL, live_reference(object), (struct show_limits){.characters = COMMENT_CHARACTERS});
    return shown.text && shown.detail
               ? arena_format(&vm->arena, "%s (%s)", shown.text, shown.detail)
               : shown.text;
}

static const char *name_metadata(struct vm *vm, addr_t address)
{
    const struct java_class *class = vm->ops->metadata.class_at(vm, address);
    if (class)
        return arena_format(&vm->arena, "class %s", class->name);
    const struct java_method *method = vm->ops->metadata.method_at(vm, address);
    return method ? arena_format(&vm->arena, "method %s", method_title(&vm->arena, method)) : NULL;
}

static addr_t object_meant_by(struct vm *vm, uint64_t value)
{
    bool plain = vm->ops->objects.in_heap(vm, value) && vm->ops->objects.class_of(vm, value);
    return plain ? value : vm->ops->objects.decode_reference(vm, value);
}

/* Compact headers number the classes so closely that a plain constant may be one by chance. */
static const char *name_compressed_class(struct vm *vm, const struct code_blob *blob,
                                         uint64_t value)
{
    addr_t class = vm->ops->objects.decode_class ? vm->ops->objects.decode_class(vm, value) : 0;
    const char *name = lists(&blob->metadata, class) ? name_metadata(vm, class) : NULL;
    return name && value <= UINT16_MAX ? arena_format(&vm->arena, "perhaps %s", name) : name;
}

/*
 * A VM need not list all that its code embeds. What it leaves out is certain only when written as
 * a pointer: any short number may look like a compressed reference.
 */
static const char *name_embedded(struct vm *vm, const struct code_blob *blob,
                                 const struct instruction *instruction)
{
    uint64_t value = instruction->immediate;
    const char *class = name_compressed_class(vm, blob, value);
    if (class)
        return class;
    addr_t object = object_meant_by(vm, value);
    const char *name = object ? name_object(vm, object) : NULL;
    if (name && !instruction->full_width && !lists(&blob->objects, object))
        return arena_format(&vm->arena, "perhaps %s", name);
    if (!name && (instruction->full_width || lists(&blob->metadata, value)))
        return name_metadata(vm, value);
    return name;
}

static void note_address(struct vm *vm, addr_t address, struct code_line *line)
{
    const struct code_blob *blob = vm->ops->code.code_at(vm, address);
    const char *name = blob ? name_in_blob(&vm->arena, blob, address) : NULL;
    LIST_ADD(&vm->arena, &line->notes, (struct operand_note){name, address});
}

addr_t past_trampoline(struct vm *vm, addr_t address)
{
    struct instruction first;
    addr_t target;
    return instruction_at(vm, address, &first) && first.jumps_via_memory &&
                   target_read(vm->target, first.memory, &target, sizeof target)
               ? target
               : address;
}

void note_operands(struct vm *vm, const struct code_blob *blob, struct range range,
                   const struct instruction *instruction, struct code_line *line)
{
    addr_t target = instruction->target;
    if (instruction->jumps_via_memory)
        target = past_trampoline(vm, instruction->address);
    else if (instruction->is_call && range_holds(range, target))
        target = past_trampoline(vm, target);
    bool recursive = target == (blob ? blob->entry : range.start);
    if (target && (recursive || !range_holds(range, target)))
        note_address(vm, target, line);
    else if (blob && instruction->is_call && label_at(blob, target))
        LIST_ADD(&vm->arena, &line->notes, (struct operand_note){.name = label_at(blob, target)});
    if (instruction->memory && !range_holds(range, instruction->memory))
        note_address(vm, instruction->memory, line);
    uint64_t value = instruction->immediate;
    const char *embedded = blob && value ? name_embedded(vm, blob, instruction) : NULL;
    if (embedded)
        LIST_ADD(&vm->arena, &line->notes, (struct operand_note){.name = embedded});
    else if (value > UINT32_MAX && !range_holds(range, value))
        note_address(vm, value, line);
}

static void add_parameters(struct vm *vm, struct text *comment, const struct listing *listing)
{
    LIST_EACH (parameter, &listing->parameters) {
        const char *place = parameter_place_text(vm, parameter);
        if (place)
            text_format(comment, "%s%s in %s", comment->length ? ", " : "", parameter->name, place);
    }
}

static void add_positions(struct vm *vm, struct text *comment, const struct code_line *line)
{
    LIST_EACH (position, &line->positions) {
        const struct java_method *method = position->method;
        if (position != line->positions.items)
            text_add(comment, ", inlined in ");
        else if (comment->length)
            text_add(comment, "; ");
        if (method)
            text_format(comment, "%s.%s", method->holder->name, method->name);
        if (method && position->bci >= 0)
            text_format(comment, "@%d", position->bci);
        if (position->file && position->line)
            text_format(comment, "%s%s:%d", method ? " " : "", position->file, position->line);
        const struct mapped_line *mapped =
            method ? vm_mapped_line(vm, method, position->line) : NULL;
        if (mapped)
            text_format(comment, " (%s)", mapped_line_text(comment->arena, mapped));
    }
}

static const char *comment_on(struct vm *vm, const struct listing *listing,
                              const struct code_line *line)
{
    struct text comment = {.arena = &vm->arena};
    if (listing->blob && line->address == listing->blob->entry)
        add_parameters(vm, &comment, listing);
    LIST_EACH (note, &line->notes) {
        const char *name = note->name ? note->name : name_native(vm, note->address);
        if (name)
            text_format(&comment, "%s%s", comment.length ? "; " : "", name);
    }
    add_positions(vm, &comment, line);
    return comment.length ? text_string(&comment) : NULL;
}

/* An instruction has a position only where the source line changes. */
static void annotate_native(struct vm *vm, struct listing *listing)
{
    addr_t start = listing->lines.count ? listing->lines.items->address : 0;
    struct native_symbol symbol;
    const char *name =
        native_symbol_at(vm->native, start, &symbol) ? symbol.name : name_native(vm, start);
    listing->name = name ? name : "native code";
    struct source_line previous = {.file = ""}, source;
    LIST_EACH (line, &listing->lines) {
        if (!native_line_at(vm->native, line->address, &source) ||
            (source.line == previous.line && equals(source.file, previous.file)))
            continue;
        previous = source;
        LIST_ADD(&vm->arena, &line->positions,
                 (struct source_position){NULL, NO_BCI, source.file, source.line});
    }
}

void annotate_listing(struct vm *vm, struct listing *listing)
{
    if (listing->bytecode)
        return;
    if (!listing->blob)
        annotate_native(vm, listing);
    LIST_EACH (line, &listing->lines)
        line->comment = comment_on(vm, listing, line);
}
