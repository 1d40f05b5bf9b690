#include "render/events.h"

#include "render/words.h"

void write_events(struct output *out, const struct jvmscope_events *events, size_t most)
{
    if (!events || !events->count)
        return;
    write_section(out, "The VM's last events");
    out_newline(out);
    for (size_t i = events->count - min_u64(most, events->count); i < events->count; i++) {
        const struct jvmscope_event *event = events->items[i];
        out_style(out, STYLE_FAINT);
        out_format(out, "  %9.3f s  ", event->seconds);
        if (event->thread) {
            out_text(out, event->thread);
            out_plain(out, ": ");
        }
        out_style(out, STYLE_NONE);
        out_text(out, event->text);
        out_newline(out);
    }
}

void stream_events(struct json_stream *json, const struct jvmscope_events *events)
{
    if (!events)
        return;
    stream_open_array(json, "events");
    for (size_t i = 0; i < events->count; i++) {
        json_t *object = json_object();
        put_text(object, "kind", events->items[i]->kind);
        put_decimal(object, "seconds", events->items[i]->seconds);
        put_text(object, "thread", events->items[i]->thread);
        put_text(object, "text", events->items[i]->text);
        stream_element(json, object);
    }
    stream_close(json);
}
