#include "render/jstack.h"

#include "render/render.h"

#include <inttypes.h>
#include <time.h>

#define JSTACK_ADDRESS "0x%016" PRIx64

void write_jstack_start(struct invocation *call)
{
    const struct jvmscope_capture *capture = jvmscope_target_capture(call->session);
    time_t moment = capture ? (time_t)capture->time : time(NULL);
    char date[sizeof "-2147483648-01-01 00:00:00"] = "";
    struct tm parts;
    if (localtime_r(&moment, &parts))
        strftime(date, sizeof date, "%F %T", &parts);
    bool is_hotspot = equals(jvmscope_vm_kind(call->session), "hotspot");
    out_format(&call->out, "%s\nFull thread dump %s (", date,
               is_hotspot ? "OpenJDK 64-Bit Server VM" : "Eclipse OpenJ9 VM");
    out_text(&call->out, jvmscope_vm_version(call->session) ?: "unknown");
    out_format(&call->out, " mixed mode):\n\n");
}

/* What the heading says, and what follows the state. */
struct state_words {
    const char *heading, *detail;
};

static struct state_words words_for(const jvmscope_thread *thread, const jvmscope_wait *wait)
{
    const char *state = jvmscope_thread_state(thread) ?: "";
    if (!ends_with(state, "WAITING") && !equals(state, "BLOCKED"))
        return (struct state_words){"runnable", ""};
    const jvmscope_frame *frame;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)) && !jvmscope_frame_class(frame);)
        i++;
    if (frame && equals(jvmscope_frame_class(frame), "java.lang.Object"))
        return (struct state_words){"in Object.wait()", " (on object monitor)"};
    if (equals(state, "BLOCKED"))
        return (struct state_words){"waiting for monitor entry", " (on object monitor)"};
    return (struct state_words){"waiting on condition",
                                is_wait_of_kind(wait, "sleep") ? " (sleeping)" : " (parking)"};
}

static void write_heading(struct output *out, const jvmscope_thread *thread,
                          struct state_words words)
{
    const struct jvmscope_thread_details *details = jvmscope_thread_details(thread);
    int tid = jvmscope_thread_inner_tid(thread) ?: jvmscope_thread_tid(thread) ?: jvmscope_thread_carrier(thread);
    out_plain(out, "\"");
    out_text(out, jvmscope_thread_name(thread));
    out_plain(out, "\" ");
    if (jvmscope_thread_is_java(thread))
        out_format(out, "#%" PRId64 " %sprio=%d ", details->id, details->daemon ? "daemon " : "",
                   details->priority);
    out_plain(out, "os_prio=0 ");
    double cpu_seconds = jvmscope_thread_cpu_seconds(thread);
    if (cpu_seconds >= 0)
        out_format(out, "cpu=%.2fms ", cpu_seconds * 1000);
    out_format(out, "tid=" JSTACK_ADDRESS " nid=0x%x %s",
               jvmscope_thread_object(thread) ?: (uint64_t)tid, (unsigned)tid, words.heading);
    if (!jvmscope_thread_is_java(thread)) {
        out_format(out, " \n");
        return;
    }
    const jvmscope_frame *first = jvmscope_thread_frame(thread, 0);
    out_format(out, " [" JSTACK_ADDRESS "]\n   java.lang.Thread.State: %s%s\n",
               first ? jvmscope_frame_sp(first) : 0, jvmscope_thread_state(thread) ?: "UNKNOWN",
               words.detail);
}

static void write_object(struct output *out, const char *verb, jvmscope_address address,
                         const char *class, const char *detail)
{
    out_format(out, "\t- %s<" JSTACK_ADDRESS "> (a ", verb, address);
    out_text(out, class);
    if (detail && starts_with(detail, "class ")) {
        out_plain(out, " for ");
        out_text(out, detail + strlen("class "));
    }
    out_format(out, ")\n");
}

static void write_value_object(struct output *out, const char *verb, const jvmscope_value *object)
{
    if (jvmscope_value_object(object) && jvmscope_value_class(object))
        write_object(out, verb, jvmscope_value_object(object), jvmscope_value_class(object),
                     jvmscope_value_detail(object));
}

static void write_place(struct invocation *call, const jvmscope_frame *frame)
{
    struct output *out = &call->out;
    out_plain(out, "\tat ");
    out_text(out, jvmscope_frame_class(frame));
    out_plain(out, ".");
    out_text(out, jvmscope_frame_method(frame));
    out_plain(out, "(");
    bool is_native = jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE_METHOD;
    out_text(out, is_native ? "Native Method" : jvmscope_frame_file(frame) ?: "Unknown Source");
    if (!is_native && jvmscope_frame_file(frame) && jvmscope_frame_line(frame) > 0)
        out_format(out, ":%d", jvmscope_frame_line(frame));
    out_plain(out, ")");
    out_newline(out);
}

/* jstack calls a monitor that wait() has released "locked" too, and names it under the first frame.
 */
static void write_locks(struct invocation *call, const jvmscope_thread *thread,
                        const jvmscope_frame *frame, const char *waited_on)
{
    const struct jvmscope_frame_locks *locks = jvmscope_frame_locks(frame);
    for (size_t i = locks ? locks->count : 0; i-- > 0;) {
        const char *state = locks->items[i]->state;
        if (equals(state, "unknown")) {
            OWNED_TEXT warning =
                formatted("a monitor is left out, since \"%s\" may either hold it or wait for it",
                          jvmscope_thread_name(thread));
            write_warning(call, warning);
            call->partial = true;
            continue;
        }
        bool is_entering = equals(state, "blocked") && !waited_on;
        write_value_object(&call->out,
                           is_entering                   ? "waiting to lock "
                           : equals(state, "eliminated") ? "eliminated "
                                                         : "locked ",
                           locks->items[i]->object);
    }
}

static void write_frames(struct invocation *call, const jvmscope_thread *thread,
                         struct state_words words)
{
    const jvmscope_wait *wait = jvmscope_thread_details(thread)->wait;
    const jvmscope_frame *frame;
    const char *waited_on = NULL;
    bool is_first = true;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++) {
        if (!jvmscope_frame_class(frame))
            continue;
        write_cached(call, frame, write_place);
        if (is_first && wait && jvmscope_wait_object(wait)) {
            bool in_wait = equals(jvmscope_frame_class(frame), "java.lang.Object");
            waited_on = !in_wait ? NULL
                        : equals(jvmscope_thread_state(thread), "BLOCKED")
                            ? "waiting to re-lock in wait() "
                            : "waiting on ";
            if (waited_on || equals(words.detail, " (parking)"))
                write_object(&call->out, waited_on ?: "parking to wait for  ",
                             jvmscope_wait_object(wait), jvmscope_wait_class(wait), NULL);
        }
        is_first = false;
        write_locks(call, thread, frame, waited_on);
    }
}

/* Only those that another thread waits for can be found without a walk of the heap. */
static void write_synchronizers(struct output *out, const jvmscope_thread *thread,
                                const struct awaited_locks *locks)
{
    bool has_heading = false;
    for (size_t i = 0; i < locks->count; i++) {
        const jvmscope_wait *wait = locks->waits[i];
        if (jvmscope_wait_holder_object(wait) != jvmscope_thread_object(thread))
            continue;
        if (!has_heading)
            out_format(out, "\n   Locked ownable synchronizers:\n");
        has_heading = true;
        write_object(out, "", jvmscope_wait_object(wait), jvmscope_wait_class(wait), NULL);
    }
}

struct awaited_locks *find_awaited_locks(const struct jvmscope_threads *threads)
{
    struct awaited_locks *locks =
        checked(calloc(1, sizeof *locks + threads->count * sizeof(const jvmscope_wait *)));
    for (size_t i = 0; i < threads->count; i++) {
        const jvmscope_wait *wait = jvmscope_thread_details(threads->items[i])->wait;
        if (!is_wait_of_kind(wait, "concurrent") || !jvmscope_wait_holder_object(wait) ||
            !jvmscope_wait_object(wait))
            continue;
        size_t n = 0;
        while (n < locks->count &&
               jvmscope_wait_object(locks->waits[n]) != jvmscope_wait_object(wait))
            n++;
        if (n == locks->count)
            locks->waits[locks->count++] = wait;
    }
    return locks;
}

void write_jstack_thread(struct invocation *call, const jvmscope_thread *thread,
                         const struct awaited_locks *locks)
{
    const char *reason = jvmscope_thread_stopped_because(thread);
    struct state_words words = words_for(thread, jvmscope_thread_details(thread)->wait);
    write_heading(&call->out, thread, words);
    write_frames(call, thread, words);
    write_synchronizers(&call->out, thread, locks);
    /* The format has no way to say this. */
    if (reason) {
        OWNED_TEXT warning = formatted("the stack of \"%s\" is incomplete: %s",
                                       jvmscope_thread_name(thread), reason);
        write_warning(call, warning);
        call->partial = true;
    }
}
