#include "render/code.h"
#include "render/render.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHOWN_BYTES = 10, TEXT_COLUMN = 41, COMMENT_COLUMN = 80, BYTECODE_COMMENT_COLUMN = 56 };

void write_listing_heading(struct output *out, const struct jvmscope_listing *listing)
{
    out_styled(out, STYLE_HEADING, listing->name);
    if (listing->module) {
        out_plain(out, " in ");
        out_text(out, listing->module);
    }
    if (listing->osr_bci >= 0)
        out_format(out, ", entered at the loop at bci %d", listing->osr_bci);
    if (listing->state) {
        out_plain(out, ", ");
        out_styled(out, STYLE_CAUTION, listing->state);
    }
    out_newline(out);
}

static void write_address_and_bytes(struct output *out,
                                    const struct jvmscope_instruction *instruction)
{
    out_format(out, "0x%-13" PRIx64 " ", instruction->address);
    out_style(out, STYLE_FAINT);
    bool cut = instruction->length > SHOWN_BYTES;
    for (size_t i = 0; i < (cut ? SHOWN_BYTES - 1 : instruction->length); i++)
        out_format(out, "%02x", instruction->bytes[i]);
    out_plain(out, cut ? ".." : "");
    out_style(out, STYLE_NONE);
    out_pad(out, TEXT_COLUMN);
}

static void write_trap(struct output *out, const struct jvmscope_instruction *instruction)
{
    out_pad(out, COMMENT_COLUMN);
    out_styled(out, STYLE_FAINT, "; ");
    OWNED_TEXT text =
        formatted("trap: %s, action %s%s%s", instruction->trap_reason, instruction->trap_action,
                  instruction->trap_bytecode ? ", at " : "", instruction->trap_bytecode ?: "");
    out_styled(out, STYLE_CAUTION, text);
    out_newline(out);
}

static void write_instruction(struct output *out, const struct jvmscope_instruction *instruction,
                              bool bytecode)
{
    if (instruction->label) {
        out_plain(out, "  ");
        out_styled(out, STYLE_PLACE, instruction->label);
        out_format(out, ":\n");
    }
    out_styled(out, STYLE_CAUTION,
               instruction->current    ? "=> "
               : instruction->unproven ? " ? "
                                       : "   ");
    if (bytecode)
        out_format(out, "%5" PRIu64 "  ", instruction->address);
    else
        write_address_and_bytes(out, instruction);
    out_styled(out, instruction->current ? STYLE_HEADING : STYLE_NONE, instruction->text);
    if (instruction->comment) {
        out_pad(out, bytecode ? BYTECODE_COMMENT_COLUMN : COMMENT_COLUMN);
        out_styled(out, STYLE_FAINT, "; ");
        out_styled(out, STYLE_JAVA, instruction->comment);
    }
    out_newline(out);
    if (instruction->trap_reason)
        write_trap(out, instruction);
}

void write_instructions(struct output *out, const struct jvmscope_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        write_instruction(out, listing->items[i], listing->bytecode);
}

static json_t *parameters_json(const struct jvmscope_listing *listing)
{
    json_t *list = json_array();
    for (size_t i = 0; i < listing->parameter_count; i++) {
        json_t *object = json_object();
        put_text(object, "name", listing->parameters[i]->name);
        put_text(object, "type", listing->parameters[i]->type);
        put_text(object, "location", listing->parameters[i]->location);
        json_array_append_new(list, object);
    }
    return list;
}

json_t *listing_json(const struct jvmscope_listing *listing)
{
    json_t *object = json_object();
    put_text(object, "name", listing->name);
    put_text(object, "class", listing->class_name);
    put_text(object, "method", listing->method);
    put_text(object, "descriptor", listing->descriptor);
    put_text(object, "tier", listing->tier);
    put_text(object, "state", listing->state);
    put_text(object, "module", listing->module);
    if (listing->osr_bci >= 0)
        put_number(object, "osr_bci", listing->osr_bci);
    put_address(object, "entry", listing->entry);
    if (listing->parameter_count)
        put(object, "parameters", parameters_json(listing));
    return object;
}

static json_t *positions_json(const struct jvmscope_instruction *instruction)
{
    json_t *list = json_array();
    for (size_t i = 0; i < instruction->position_count; i++) {
        const struct jvmscope_position *position = instruction->positions[i];
        json_t *object = json_object();
        put_text(object, "class", position->class_name);
        put_text(object, "method", position->method);
        put_text(object, "descriptor", position->descriptor);
        if (position->bci >= 0)
            put_number(object, "bci", position->bci);
        put_text(object, "file", position->file);
        if (position->line > 0)
            put_number(object, "line", position->line);
        put(object, "mapped", mapped_json(position->mapped));
        json_array_append_new(list, object);
    }
    return list;
}

static void put_bytes(json_t *object, const struct jvmscope_instruction *instruction)
{
    char *digits = checked(calloc(instruction->length + 1, 2));
    for (size_t i = 0; i < instruction->length; i++)
        snprintf(digits + 2 * i, sizeof "00", "%02x", instruction->bytes[i]);
    put_text(object, "bytes", digits);
    free(digits);
}

void stream_instructions(struct json_stream *json, const struct jvmscope_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        const struct jvmscope_instruction *instruction = listing->items[i];
        json_t *object = json_object();
        put(object, "address", json_address(instruction->address));
        if (listing->bytecode)
            put_number(object, "bci", (int64_t)instruction->address);
        put_bytes(object, instruction);
        put_text(object, "text", instruction->text);
        put_text(object, "comment", instruction->comment);
        put_text(object, "label", instruction->label);
        if (instruction->position_count)
            put(object, "positions", positions_json(instruction));
        if (instruction->trap_reason)
            put(object, "trap",
                json_pack("{ssssso*}", "reason", instruction->trap_reason, "action",
                          instruction->trap_action, "bytecode",
                          json_text(instruction->trap_bytecode)));
        put_bool(object, "current", instruction->current);
        put_flag(object, "unproven", instruction->unproven);
        stream_element(json, object);
    }
}
