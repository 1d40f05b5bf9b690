#include "render/render.h"

static const char *check(const struct invocation *call)
{
    jvmscope_address address;
    return parse_address(call->operands[0], &address)
               ? NULL
               : "ADDRESS is 0x and up to 16 hexadecimal digits";
}

static const void *read_explanation(struct invocation *call, jvmscope_error *error)
{
    jvmscope_address address = 0;
    parse_address(call->operands[0], &address);
    const jvmscope_explanation *explanation =
        jvmscope_read_explanation(call->session, address, error);
    call->self_contained =
        explanation && jvmscope_explanation_kind(explanation) != JVMSCOPE_ADDRESS_UNKNOWN;
    return explanation;
}

static void write_text(struct invocation *call, const void *explanation)
{
    out_address(&call->out, jvmscope_explanation_address(explanation));
    out_plain(&call->out, ": ");
    out_text(&call->out, jvmscope_explanation_text(explanation));
    out_newline(&call->out);
}

static void write_json(struct invocation *call, const void *explanation)
{
    json_t *object = json_object();
    put(object, "address", json_address(jvmscope_explanation_address(explanation)));
    put_text(object, "kind", jvmscope_address_kind_name(jvmscope_explanation_kind(explanation)));
    put_text(object, "description", jvmscope_explanation_text(explanation));
    put_address(object, "start", jvmscope_explanation_start(explanation));
    put_text(object, "class", jvmscope_explanation_class(explanation));
    put_text(object, "method", jvmscope_explanation_method(explanation));
    put_text(object, "descriptor", jvmscope_explanation_descriptor(explanation));
    put_text(object, "symbol", jvmscope_explanation_symbol(explanation));
    put_text(object, "module", jvmscope_explanation_module(explanation));
    const jvmscope_thread *thread = jvmscope_explanation_thread(explanation);
    if (thread)
        put_text(object, "thread", jvmscope_thread_name(thread));
    const jvmscope_frame *frame = jvmscope_explanation_frame(explanation);
    if (frame)
        put_number(object, "frame", (int64_t)jvmscope_frame_index(frame));
    stream_members(&call->json, object);
}

const struct command whatis_command = {
    .name = "whatis",
    .operands = "ADDRESS",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Which object, method, stub, stack slot, class or symbol an address is",
    .check = check,
    .read = read_explanation,
    .write_text = write_text,
    .write_json = write_json,
};
