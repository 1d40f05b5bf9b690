#include "render/groups.h"

#include "render/render.h"

enum { SHOWN_NAMES = 2, SHOWN_FRAMES = 10, SHOWN_NATIVE_NAMES = 6, CROWD = 3 };

static bool has_java_frames(const struct jvmscope_group *group)
{
    return jvmscope_thread_telling_frame(group->first);
}

static void write_names(struct output *out, const struct jvmscope_group *group)
{
    size_t shown = group->count > SHOWN_NAMES ? 1 : group->count;
    for (size_t i = 0; i < shown; i++) {
        out_plain(out, i ? ", \"" : "\"");
        out_styled(out, STYLE_HEADING, group->names[i]);
        out_plain(out, "\"");
    }
    out_plain(out, shown < group->count ? ", ..." : "");
}

/* What the first frames of a wait would say, the line on the wait has said. */
static bool is_plumbing(const jvmscope_frame *frame, const jvmscope_wait *wait)
{
    static const char *const packages[] = {
        "jdk.internal.",           "sun.misc.",         "java.util.concurrent.locks.",
        "java.lang.VirtualThread", "java.lang.System$", "java.lang.Object"};
    const char *class = jvmscope_frame_class(frame);
    if (!class)
        return wait && !is_wait_of_kind(wait, "native-mutex");
    for (size_t i = 0; wait && i < COUNT_OF(packages); i++)
        if (starts_with(class, packages[i]))
            return true;
    return false;
}

static void write_frames(struct invocation *call, const struct jvmscope_group *group,
                         bool java_only)
{
    const jvmscope_frame *frame;
    size_t index = 0, shown = 0, left_out = 0;
    while ((frame = jvmscope_thread_frame(group->first, index)) &&
           is_plumbing(frame, group->wait) && frame != jvmscope_thread_telling_frame(group->first))
        index++;
    bool past_native = java_only;
    for (; (frame = jvmscope_thread_frame(group->first, index)); index++) {
        unsigned flags = jvmscope_frame_flags(frame);
        past_native |= flags & JVMSCOPE_FRAME_JAVA;
        bool is_wanted =
            !(flags & JVMSCOPE_FRAME_HIDDEN) && (!past_native || flags & JVMSCOPE_FRAME_JAVA);
        if (is_wanted && shown++ < SHOWN_FRAMES)
            write_frame(call, frame);
        else
            left_out += is_wanted;
        if (!left_out)
            write_gap_after(&call->out, frame);
    }
    if (left_out)
        out_format(&call->out, "  ... %zu more\n", left_out);
    write_thread_ending(call, group->first);
}

static void write_group(struct invocation *call, const struct jvmscope_group *group, bool java_only)
{
    struct output *out = &call->out;
    const char *state = jvmscope_thread_state(group->first);
    out_format(out, "%zu %sthread%s%s", group->count,
               jvmscope_thread_is_virtual(group->first) ? "virtual " : "",
               group->count == 1 ? "" : "s", state ? " " : "");
    out_format(out, "%s: ", state ?: "");
    write_names(out, group);
    if (group->waiters)
        out_format(out, "; %zu wait%s for %s", group->waiters, group->waiters == 1 ? "s" : "",
                   group->count == 1 ? "it" : "them");
    out_newline(out);
    write_wait(out, group->count == 1 ? "waits" : "wait", group->wait);
    write_frames(call, group, java_only);
    out_newline(out);
}

/* A few threads that wait for nobody in particular, and that nobody waits for. */
static bool is_minor(const struct jvmscope_group *group)
{
    if (group->waiters || jvmscope_thread_stopped_because(group->first))
        return false;
    if (!has_java_frames(group))
        return !is_wait_of_kind(group->wait, "native-mutex");
    const char *class = jvmscope_frame_class(jvmscope_thread_telling_frame(group->first));
    return group->count < CROWD && (group->wait ? !jvmscope_wait_holder(group->wait)
                                                : starts_with(class, "java.lang.ref."));
}

static void write_minor(struct output *out, const struct jvmscope_group *group)
{
    const jvmscope_frame *frame = jvmscope_thread_telling_frame(group->first);
    write_names(out, group);
    bool in_wait = is_wait_of_kind(group->wait, "monitor") &&
                   !equals(jvmscope_thread_state(group->first), "BLOCKED");
    out_format(out, " (%s) in ",
               in_wait       ? "wait"
               : group->wait ? jvmscope_wait_kind(group->wait)
                             : "idle");
    out_styled(out, STYLE_JAVA, jvmscope_frame_class(frame));
    out_plain(out, ".");
    out_styled(out, STYLE_JAVA, jvmscope_frame_method(frame));
    out_newline(out);
}

static void write_frameless(struct output *out, const struct jvmscope_groups *groups)
{
    size_t count = 0, named = 0;
    for (size_t i = 0; i < groups->count; i++)
        if (is_minor(groups->items[i]) && !has_java_frames(groups->items[i]))
            count += groups->items[i]->count;
    if (!count)
        return;
    out_format(out, "%zu without Java frames: ", count);
    for (size_t i = 0; i < groups->count && named < SHOWN_NATIVE_NAMES; i++) {
        if (!is_minor(groups->items[i]) || has_java_frames(groups->items[i]))
            continue;
        out_plain(out, named++ ? ", \"" : "\"");
        out_text(out, groups->items[i]->names[0]);
        out_plain(out, "\"");
    }
    out_format(out, "%s\n", named < count ? ", ..." : "");
}

void write_groups(struct invocation *call, const struct jvmscope_groups *groups, bool java_only)
{
    for (size_t i = 0; i < groups->count; i++)
        if (!is_minor(groups->items[i]) &&
            (!java_only || jvmscope_thread_is_java(groups->items[i]->first)))
            write_group(call, groups->items[i], java_only);
    for (size_t i = 0; i < groups->count; i++)
        if (is_minor(groups->items[i]) && has_java_frames(groups->items[i]))
            write_minor(&call->out, groups->items[i]);
    if (!java_only)
        write_frameless(&call->out, groups);
}

void stream_groups(struct invocation *call, const struct jvmscope_groups *groups, bool java_only)
{
    struct json_stream *json = &call->json;
    stream_open_array(json, "groups");
    for (size_t i = 0; i < groups->count; i++) {
        const struct jvmscope_group *group = groups->items[i];
        const char *reason = jvmscope_thread_stopped_because(group->first);
        if (java_only && !jvmscope_thread_is_java(group->first))
            continue;
        call->partial |= reason != NULL;
        stream_open_object(json, NULL);
        stream_number(json, "count", group->count);
        stream_text(json, "state", jvmscope_thread_state(group->first));
        stream_bool(json, "java", jvmscope_thread_is_java(group->first));
        stream_bool(json, "virtual", jvmscope_thread_is_virtual(group->first));
        stream_bool(json, "complete", !reason);
        stream_text(json, "stopped_because", reason);
        stream_wait(json, group->wait);
        stream_number(json, "waiters", group->waiters);
        stream_members(json, json_pack("{so}", "threads", json_texts(group->names, group->count)));
        stream_frames(call, group->first, 0, java_only);
        stream_close(json);
    }
    stream_close(json);
}
