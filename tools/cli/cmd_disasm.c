#include "render/code.h"

#include <ctype.h>

static const char *check(const struct invocation *call)
{
    const char *what = call->operands[0];
    jvmscope_address address;
    return isdigit((unsigned char)what[0]) && !parse_address(what, &address)
               ? "an ADDRESS is 0x and up to 16 hexadecimal digits"
               : NULL;
}

static const void *read_code(struct invocation *call, jvmscope_error *error)
{
    struct jvmscope_code_options options = {.size = sizeof options,
                                            .bytecode = option_given(call, "bytecode")};
    jvmscope_address address;
    return parse_address(call->operands[0], &address)
               ? jvmscope_read_code_at(call->session, address, &options, error)
               : jvmscope_read_code_named(call->session, call->operands[0], &options, error);
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_listing *listing;
    for (size_t i = 0; (listing = jvmscope_code_listing(report, i)); i++) {
        if (i)
            out_newline(&call->out);
        write_listing_heading(&call->out, listing);
        write_instructions(&call->out, listing);
    }
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_listing *listing;
    stream_open_array(&call->json, "listings");
    for (size_t i = 0, first = 0; (listing = jvmscope_code_listing(report, i)); i++) {
        json_t *object = listing_json(listing);
        put_number(object, "first", (int64_t)first);
        put_number(object, "count", (int64_t)listing->count);
        stream_element(&call->json, object);
        first += listing->count;
    }
    stream_close(&call->json);
    stream_open_array(&call->json, "code");
    for (size_t i = 0; (listing = jvmscope_code_listing(report, i)); i++)
        stream_instructions(&call->json, listing);
    stream_close(&call->json);
}

const struct command disasm_command = {
    .name = "disasm",
    .operands = "ADDRESS|Class.method",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Annotated machine code or bytecode",
    .details =
        "An address gives the whole method, stub or function around it. A method gives every\n"
        "compiled version; add a descriptor, as in 'pkg.Class.method(I)V', to choose among\n"
        "overloads. A name without a dot is a native symbol.",
    .options =
        (const struct option_spec[]){
            {"bytecode", NULL, "show the method's bytecode, with its constants resolved", 0},
            {0},
        },
    .check = check,
    .read = read_code,
    .write_text = write_text,
    .write_json = write_json,
};
