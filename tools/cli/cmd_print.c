#include "render/render.h"

static const char *check(const struct invocation *call)
{
    if (option_given(call, "thread") != option_given(call, "frame"))
        return "--thread and --frame go together";
    return check_limit(call);
}

static const void *read_value(struct invocation *call, jvmscope_error *error)
{
    struct jvmscope_print_options options = {.size = sizeof options,
                                             .depth = option_number(call, "depth", 1),
                                             .max_elements = option_number(call, "limit", 0),
                                             .view = chosen_view(call)};
    if (option_given(call, "thread")) {
        options.frame = read_chosen_frame(call, error);
        if (!options.frame)
            return NULL;
    }
    call->self_contained = true;
    const jvmscope_value *value =
        jvmscope_read_expression(call->session, call->operands[0], &options, error);
    call->partial |= value && jvmscope_value_status(value) == JVMSCOPE_VALUE_UNREADABLE;
    return value;
}

static void write_text(struct invocation *call, const void *value)
{
    write_value(call, value, 0);
}

static void write_json(struct invocation *call, const void *value)
{
    /* Here the type is that of the object itself, since an address has no declared one. */
    stream_value_members(call, value, jvmscope_value_class(value) ?: jvmscope_value_type(value));
}

const struct command print_command = {
    .name = "print",
    .operands = "EXPR",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "An object, a field or a local variable",
    .details = "EXPR is 0xADDRESS, pkg.Class.staticField or, with --thread and --frame, a local's\n"
               "name; then any .field, [index], [\"key\"] and .length.\n"
               "In a native frame, -> and * work as in C.",
    .options =
        (const struct option_spec[]){
            {"depth", "N", "expand N levels of objects (default 1)", 0},
            {"limit", "N", "show N elements of each array or collection (default 100)", 0},
            {"raw", NULL, "show the fields of collections and exceptions, not what they hold", 0},
            {"thread", "T", "the thread with this name, tid or glob", 0},
            {"frame", "N", "its frame of this number, as `stack` shows it", 0},
            {0},
        },
    .check = check,
    .read = read_value,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
