/* The parts of a finding. */
#include "base/text.h"
#include "findings/detector.h"

enum { LISTED_THREADS = 6, PACKAGE_PARTS = 3 };

struct finding *add_finding(struct inquiry *inquiry, const char *id, enum severity severity,
                            bool certain, const char *format, ...)
{
    struct arena *arena = &inquiry->vm->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *summary = arena_vformat(arena, format, arguments);
    va_end(arguments);
    LIST_ADD(
        arena, &inquiry->findings,
        (struct finding){.id = id, .severity = severity, .certain = certain, .summary = summary});
    return &inquiry->findings.items[inquiry->findings.count - 1];
}

void add_evidence(struct inquiry *inquiry, struct finding *finding, const char *format, ...)
{
    struct arena *arena = &inquiry->vm->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vformat(arena, format, arguments);
    va_end(arguments);
    LIST_ADD(arena, &finding->evidence, line);
}

const char *frame_place(struct vm *vm, const struct frame *frame)
{
    const struct java_method *method = frame->method;
    struct text text = {.arena = &vm->arena};
    text_format(&text, "%s.%s", method->holder->name, method->name);
    int line = vm_line(vm, method, frame->bci);
    if (method->holder->source_file && line)
        text_format(&text, " (%s%s:%d)", frame->approximate ? "near " : "",
                    method->holder->source_file, line);
    return text_string(&text);
}

const char *native_place(struct vm *vm, const struct thread *thread)
{
    LIST_EACH (frame, &thread->frames) {
        const struct logged_place *logged = frame->is_logged ? frame->logged : NULL;
        if (logged && logged->module)
            return logged->function
                       ? arena_format(&vm->arena, "%s (%s)", logged->function, logged->module)
                       : logged->module;
        addr_t pc = frame_lookup_pc(frame);
        const struct module *module = native_module_at(vm->native, pc);
        if (frame->method || !module)
            break;
        if (starts_with(module->name, "libc.") || starts_with(module->name, "libc-") ||
            starts_with(module->name, "libpthread") || starts_with(module->name, "ld-"))
            continue;
        struct native_symbol symbol;
        return native_symbol_at(vm->native, pc, &symbol)
                   ? arena_format(&vm->arena, "%s (%s)", symbol.name, module->name)
                   : module->name;
    }
    return NULL;
}

const char *thread_place(struct vm *vm, const struct thread *thread)
{
    thread = with_frames(vm, thread);
    const struct frame *frame = telling_frame(thread);
    return frame ? frame_place(vm, frame) : native_place(vm, thread) ?: "an unknown place";
}

const struct frame *caller_of_library(const struct thread *thread, const struct frame *inner)
{
    const char *name = inner->method->holder->name, *end = name;
    for (int i = 0; i < PACKAGE_PARTS && strchr(end, '.'); i++)
        end = strchr(end, '.') + 1;
    size_t length = end > name ? (size_t)(end - name) : SIZE_MAX;
    for (const struct frame *frame = inner; frame < thread->frames.items + thread->frames.count;
         frame++)
        if (frame->method && !frame->method->hidden && !is_jdk_class(frame->method->holder->name) &&
            strncmp(frame->method->holder->name, name, length) != 0)
            return frame;
    return NULL;
}

void add_wait_evidence(struct inquiry *inquiry, struct finding *finding,
                       const struct thread *thread)
{
    struct vm *vm = inquiry->vm;
    const struct wait_node *node = node_of(inquiry->graph, thread);
    const char *place = thread_place(vm, thread);
    if (!node->wait.kind)
        add_evidence(inquiry, finding, "\"%s\" runs, in %s", thread->name, place);
    else
        add_evidence(inquiry, finding, "\"%s\" waits for %s%s%s, in %s", thread->name,
                     wait_text(vm, &node->wait), node->pool ? ", whose task is queued" : "",
                     node->wait.timed && node->wait.kind != WAIT_SLEEP ? ", with a time limit" : "",
                     place);
}

void add_waits_evidence(struct inquiry *inquiry, struct finding *finding,
                        const thread_pointer_list *threads)
{
    size_t listed = threads->count > LISTED_THREADS ? LISTED_THREADS / 2 : threads->count;
    for (size_t i = 0; i < listed; i++)
        add_wait_evidence(inquiry, finding, threads->items[i]);
    if (listed < threads->count)
        add_evidence(inquiry, finding, "and %zu more", threads->count - listed);
}

void add_threads(struct inquiry *inquiry, struct finding *finding,
                 const thread_pointer_list *threads)
{
    LIST_EACH (thread, threads)
        LIST_ADD(&inquiry->vm->arena, &finding->threads, *thread);
}

void add_next(struct inquiry *inquiry, struct finding *finding, const char *command,
              const char *options)
{
    struct arena *arena = &inquiry->vm->arena;
    LIST_ADD(arena, &finding->next,
             arena_format(arena, "%s %s%s%s%s%s", inquiry->program, command,
                          inquiry->target ? " " : "", inquiry->target ?: "", *options ? " " : "",
                          options));
}

/* A name is the target's text, so only one that means nothing to a shell or a glob is used. */
void add_next_stack(struct inquiry *inquiry, struct finding *finding, const struct thread *thread)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.0123456789-";
    struct arena *arena = &inquiry->vm->arena;
    const char *name = thread->name;
    if (!thread->java || name[strspn(name, plain)] || !*name ||
        strchr(plain, *name) >= strchr(plain, '0'))
        name = thread->tid ? arena_format(arena, "%d", thread->tid)
                           : arena_format(arena, ADDR_FORMAT, thread->object);
    add_next(
        inquiry, finding, "stack",
        arena_format(arena, "--thread %s%s --locals", name, thread->is_virtual ? " --all" : ""));
}

bool is_explained(const struct inquiry *inquiry, const struct thread *thread)
{
    LIST_EACH (finding, &inquiry->findings)
        LIST_EACH (named, &finding->threads)
            if (*named == thread && finding->severity == PROBLEM)
                return true;
    return false;
}

thread_pointer_list threads_waiting(const struct inquiry *inquiry, enum wait_kind kind)
{
    thread_pointer_list threads = {0};
    LIST_EACH (thread, inquiry->graph->threads)
        if (node_of(inquiry->graph, thread)->wait.kind == kind)
            LIST_ADD(&inquiry->vm->arena, &threads, thread);
    return threads;
}
