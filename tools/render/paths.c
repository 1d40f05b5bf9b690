#include "render/paths.h"

#include <inttypes.h>

enum { OBJECT_COLUMN = 36 };

jvmscope_address read_object_operand(struct invocation *call, const char *expression,
                                     jvmscope_error *error)
{
    const jvmscope_value *value = jvmscope_read_expression(call->session, expression, NULL, error);
    jvmscope_address object = value ? jvmscope_value_object(value) : 0;
    if (value && !object) {
        const char *text = jvmscope_value_text(value);
        error->code = text ? JVMSCOPE_ERROR_NOT_FOUND : JVMSCOPE_ERROR_UNREADABLE;
        snprintf(error->message, sizeof error->message, "%s is %s; give an object", expression,
                 text ?: "unreadable");
    }
    return object;
}

static void write_loader(struct output *out, const char *loader)
{
    if (!loader)
        return;
    out_styled(out, STYLE_FAINT, " from loader ");
    out_styled(out, STYLE_FAINT, loader);
}

void write_class(struct output *out, const char *name, const char *loader)
{
    out_styled(out, STYLE_JAVA, name);
    write_loader(out, loader);
}

void write_object(struct output *out, const struct jvmscope_step *step)
{
    out_styled(out, STYLE_JAVA, step->class_name);
    out_plain(out, "@");
    out_address(out, step->address);
    write_loader(out, step->loader);
    if (step->detail) {
        out_plain(out, " (");
        out_text(out, step->detail);
        out_plain(out, ")");
    }
    out_newline(out);
}

void write_path(struct output *out, const struct jvmscope_path *path)
{
    for (size_t i = 0; i < path->count; i++) {
        const struct jvmscope_step *step = path->items[i];
        if (step->omitted)
            out_format(out, "    (%" PRIu64 " more steps)\n", step->omitted);
        out_plain(out, i ? "    " : "  ");
        out_styled(out, STYLE_PLACE, i ? step->via : path->root_description);
        if (step->repeats)
            out_format(out, " (%" PRIu64 " times)", step->repeats + 1);
        out_pad(out, OBJECT_COLUMN);
        write_object(out, step);
    }
}

void write_skipped(struct output *out, uint64_t bytes)
{
    if (!bytes)
        return;
    out_style(out, STYLE_CAUTION);
    out_format(out, "%" PRIu64 " bytes could not be walked.", bytes);
    out_style(out, STYLE_NONE);
    out_newline(out);
}

json_t *step_json(const struct jvmscope_step *step)
{
    json_t *object = json_object();
    put_address(object, "address", step->address);
    put_text(object, "class", step->class_name);
    put_text(object, "loader", step->loader);
    put_text(object, "detail", step->detail);
    put_text(object, "via", step->via);
    if (step->repeats)
        put_number(object, "repeats", (int64_t)step->repeats);
    if (step->omitted)
        put_number(object, "omitted", (int64_t)step->omitted);
    return object;
}

json_t *path_json(const struct jvmscope_path *path)
{
    json_t *steps = json_array(), *root = json_object();
    for (size_t i = 0; i < path->count; i++)
        json_array_append_new(steps, step_json(path->items[i]));
    put_text(root, "kind", path->root_kind);
    put_text(root, "description", path->root_description);
    put(json_array_get(steps, 0), "root", root);
    return steps;
}
