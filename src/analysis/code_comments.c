#include "analysis/code_comments.h"

#include "analysis/values.h"
#include "base/text.h"
#include "java/descriptor.h"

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
    const struct arch *arch = vm->arch;
    if (place->location.kind == LOCATION_MEMORY)
        return arena_format(&vm->arena, "[%s+" ADDR_FORMAT "]", arch->register_names[arch->sp],
                            place->location.address);
    if (place->location.kind == LOCATION_REGISTER &&
        place->location.register_number < arch->register_count)
        return arch->register_names[place->location.register_number];
    return NULL;
}

static const char *with_offset(struct arena *arena, const char *name, uint64_t offset)
{
    return offset ? arena_format(arena, "%s+" ADDR_FORMAT, name, offset) : name;
}

static const char *name_in_blob(struct arena *arena, const struct code_blob *blob, addr_t address)
{
    const char *title = blob_title(arena, blob);
    if (address == blob->entry || !range_holds(blob->ranges[0], address))
        return title;
    LIST_EACH (label, &blob->labels) {
        if (label->address == address)
            return arena_format(arena, "%s, %s", title, label->name);
    }
    return with_offset(arena, title, address - blob->ranges[0].start);
}

static const char *name_address(struct vm *vm, addr_t address)
{
    const struct code_blob *blob = vm->ops->code_at(vm, address);
    if (blob)
        return name_in_blob(&vm->arena, blob, address);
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
    const struct java_class *class = vm->ops->class_at(vm, address);
    if (class)
        return arena_format(&vm->arena, "class %s", class->name);
    const struct java_method *method = vm->ops->method_at(vm, address);
    return method ? arena_format(&vm->arena, "method %s", method_title(&vm->arena, method)) : NULL;
}

/* Any number may look like a reference, so it counts as one only if the code says it has that. */
static const char *name_immediate(struct vm *vm, const struct code_blob *blob, uint64_t value)
{
    if (blob) {
        addr_t object = lists(&blob->objects, value) ? value : vm->ops->decode_reference(vm, value);
        if (lists(&blob->objects, object))
            return name_object(vm, object);
        if (lists(&blob->metadata, value))
            return name_metadata(vm, value);
    }
    return value > UINT32_MAX ? name_address(vm, value) : NULL;
}

static void add_part(struct text *comment, const char *part)
{
    if (part)
        text_format(comment, "%s%s", comment->length ? "; " : "", part);
}

static void add_parameters(struct vm *vm, struct text *comment, const struct listing *listing)
{
    LIST_EACH (parameter, &listing->parameters) {
        const char *place = parameter_place_text(vm, parameter);
        if (place)
            text_format(comment, "%s%s in %s", comment->length ? ", " : "", parameter->name, place);
    }
}

static void add_positions(struct text *comment, const struct code_line *line)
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
    }
}

const char *comment_on(struct vm *vm, const struct listing *listing, struct range range,
                       const struct code_line *line, const struct instruction *instruction)
{
    struct text comment = {.arena = &vm->arena};
    if (listing->blob && instruction->address == listing->blob->entry)
        add_parameters(vm, &comment, listing);
    bool recursive = instruction->target == (listing->blob ? listing->blob->entry : range.start);
    if (instruction->target && (recursive || !range_holds(range, instruction->target)))
        add_part(&comment, name_address(vm, instruction->target));
    if (instruction->memory && !range_holds(range, instruction->memory))
        add_part(&comment, name_address(vm, instruction->memory));
    if (instruction->immediate)
        add_part(&comment, name_immediate(vm, listing->blob, instruction->immediate));
    add_positions(&comment, line);
    return comment.length ? text_string(&comment) : NULL;
}
