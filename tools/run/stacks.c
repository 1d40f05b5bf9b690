#include "run/stacks.h"

#include "base/host.h"
#include "render/render.h"
#include "run/draft.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_SHOWN_FRAMES = 1024, NAMING_FRAMES = 3, LOCALS_COLUMN = 8 };

/* Lines are numbered as they are written, since inlined functions have lines of their own. */
struct page {
    struct output *out;
    size_t number;
};

bool printed_stack_add(struct printed_stack *stack, const char *line)
{
    if (!starts_with(line, "    #") || !isdigit((unsigned char)line[strlen("    #")]))
        return false;
    char *end;
    strtoul(line + strlen("    #"), &end, 10);
    if (!starts_with(end, " 0x"))
        return false;
    jvmscope_address pc = strtoull(end, &end, 16);
    const char *rest = arena_substring(&stack->arena, end, strcspn(end, "\n"));
    LIST_ADD(&stack->arena, stack, (struct printed_frame){pc, rest});
    return true;
}

void printed_stack_clear(struct printed_stack *stack)
{
    arena_clear(&stack->arena);
    *stack = (struct printed_stack){0};
}

static bool is_unknown(const struct printed_frame *frame)
{
    return strstr(frame->rest, "(<unknown module>)");
}

static void begin_line(struct page *page, jvmscope_address pc)
{
    out_format(page->out, "    #%zu 0x%" PRIx64, page->number++, pc);
}

static void copy_line(struct page *page, const struct printed_frame *frame)
{
    begin_line(page, frame->pc);
    out_format(page->out, "%s\n", frame->rest);
}

static void write_note(struct page *page, const char *label, const char *text)
{
    out_format(page->out, "    jvmscope: %s", label);
    out_text(page->out, text);
    out_newline(page->out);
}

static void write_own_line(struct output *out, const struct jvmscope_place *place)
{
    out_format(out, ", JVM line %d", place->line);
    if (!place->mapped->call_file)
        return;
    out_plain(out, ", inlined at ");
    out_text(out, place->mapped->call_file);
    out_format(out, ":%d", place->mapped->call_line);
}

/* `kind` and `tier` may be NULL. They go with the name, since parsers want the place last. */
static void write_place(struct page *page, jvmscope_address pc, const struct jvmscope_place *place,
                        const char *kind, const char *tier)
{
    const struct jvmscope_mapped_line *mapped = place->mapped;
    begin_line(page, pc);
    out_format(page->out, " in %s ", place->title);
    if (kind) {
        out_format(page->out, "[%s%s", kind, tier ? " " : "");
        out_text(page->out, tier ?: "");
        if (mapped)
            write_own_line(page->out, place);
        out_plain(page->out, "] ");
    }
    const char *file = mapped ? mapped->source_name ?: mapped->file : place->file;
    int line = mapped ? mapped->line : place->line;
    out_text(page->out, file ?: "(no source)");
    if (file && line > 0)
        out_format(page->out, ":%d", line);
    out_newline(page->out);
}

static jvmscope_address printed_pc(const jvmscope_frame *frame)
{
    jvmscope_address pc = jvmscope_frame_pc(frame);
    bool returns_there = pc && !(jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_INTERRUPTED);
    return returns_there ? pc - host_instruction_alignment() : pc;
}

static void write_generated_frame(struct page *page, struct invocation *call,
                                  const jvmscope_frame *frame)
{
    enum jvmscope_frame_kind kind = jvmscope_frame_kind(frame);
    bool approximate = jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_APPROXIMATE;
    OWNED_TEXT label =
        formatted("%s%s", approximate ? "approximate, " : "", jvmscope_frame_kind_name(kind));
    struct jvmscope_place place = {jvmscope_frame_title(frame), jvmscope_frame_source_name(frame),
                                   jvmscope_frame_line(frame), jvmscope_frame_mapped_line(frame)};
    write_place(page, printed_pc(frame), &place, label,
                kind == JVMSCOPE_FRAME_NATIVE_METHOD ? NULL : jvmscope_frame_tier(frame));
    const struct jvmscope_values *locals = jvmscope_frame_locals(frame);
    for (size_t i = 0; locals && i < locals->count; i++) {
        out_pad(page->out, LOCALS_COLUMN);
        out_text(page->out, jvmscope_value_name(locals->items[i]));
        out_plain(page->out, " = ");
        write_value(call, locals->items[i], LOCALS_COLUMN);
    }
}

/*
 * Whether this is one of libc's frames that start a thread. Their source lines are of no use, and
 * reading them would nearly double the time of the first report.
 */
static bool starts_its_thread(const jvmscope_frame *frame)
{
    enum { STARTING_FRAMES = 3 };
    size_t count = jvmscope_thread_frame_count(jvmscope_frame_thread(frame));
    return jvmscope_frame_index(frame) + STARTING_FRAMES >= count &&
           starts_with(jvmscope_frame_module(frame) ?: "", "libc.so");
}

/* False if the frame's own line is still to be written, since its source is not known. */
static bool write_source_lines(struct page *page, const jvmscope_frame *frame)
{
    jvmscope_address pc = printed_pc(frame);
    const struct jvmscope_places *inlined = jvmscope_frame_inlined_functions(frame);
    for (size_t i = 0; i < inlined->count; i++)
        write_place(page, pc, inlined->items[i], NULL, NULL);
    struct jvmscope_place place = {jvmscope_frame_title(frame), jvmscope_frame_file(frame),
                                   jvmscope_frame_line(frame), NULL};
    if (place.file)
        write_place(page, pc, &place, NULL, NULL);
    return place.file;
}

static void write_native_frame(struct page *page, const jvmscope_frame *frame)
{
    if (!starts_its_thread(frame) && write_source_lines(page, frame))
        return;
    jvmscope_address pc = printed_pc(frame);
    const char *module = jvmscope_frame_module_path(frame);
    bool named = jvmscope_frame_function(frame);
    begin_line(page, pc);
    out_format(page->out, " %s%s (", named ? "in " : "", named ? jvmscope_frame_title(frame) : "");
    out_text(page->out, module ?: "code outside the JVM and its libraries");
    if (module)
        out_format(page->out, "+0x%" PRIx64,
                   jvmscope_frame_module_offset(frame) - (jvmscope_frame_pc(frame) - pc));
    out_format(page->out, ")\n");
}

static bool is_at(const struct printed_frame *printed, const jvmscope_frame *frame)
{
    return jvmscope_frame_pc(frame) - printed->pc <= host_instruction_alignment();
}

/* Where the sanitizer found the source, copy its lines: they may have columns and whole paths. */
static bool copy_lines_for(struct page *page, const struct printed_stack *printed,
                           const jvmscope_frame *frame)
{
    const struct printed_frame *first = printed->items;
    size_t left = printed->count;
    for (; left && !is_at(first, frame); left--)
        first++;
    if (!left || !starts_with(first->rest, " in ") || strchr(first->rest, '\0')[-1] == ')')
        return false;
    copy_line(page, first);
    /* Inlined functions share a pc. So do the frames of a recursion, but their lines repeat. */
    for (size_t i = 1;
         i < left && is_at(first + i, frame) && strcmp(first[i].rest, first->rest) != 0; i++)
        copy_line(page, first + i);
    return true;
}

static bool is_runtime(const jvmscope_frame *frame)
{
    static const char *const libraries[] = {"libasan.", "libubsan.", "libclang_rt."};
    static const char *const names[] = {"__asan", "__ubsan", "__sanitizer"};
    const char *module = jvmscope_frame_module(frame) ?: "";
    const char *function = jvmscope_frame_function(frame) ?: "";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(module, libraries[i]) || strstr(function, names[i]))
            return true;
    return false;
}

/*
 * Skips the sanitizer's own frames. A statically linked runtime has local functions with arbitrary
 * names, so look for UBSan's entry point first.
 */
static size_t first_frame_after_runtime(const jvmscope_thread *thread)
{
    const jvmscope_frame *frame;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++)
        if (starts_with(jvmscope_frame_function(frame) ?: "", "__ubsan_handle_"))
            return i + 1;
    size_t first = 0;
    while ((frame = jvmscope_thread_frame(thread, first)) && is_runtime(frame))
        first++;
    return first;
}

/*
 * The first of the thread's frames that the sanitizer printed too. `before` is how many lines it
 * printed above that frame: an interceptor's line has a pc that matches no real frame.
 */
static size_t first_shared_frame(const jvmscope_thread *thread, const struct printed_stack *printed,
                                 size_t *before)
{
    const jvmscope_frame *frame;
    for (*before = 0; *before < printed->count; ++*before) {
        for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++)
            if (is_at(&printed->items[*before], frame))
                return i;
        if (is_unknown(&printed->items[*before]))
            break;
    }
    return first_frame_after_runtime(thread);
}

static void write_frames(struct page *page, struct invocation *call, const jvmscope_thread *thread,
                         size_t first, const struct printed_stack *printed)
{
    size_t count = jvmscope_thread_frame_count(thread), index = first;
    for (; index < count && index - first < MAX_SHOWN_FRAMES; index++) {
        const jvmscope_frame *frame = jvmscope_thread_frame(thread, index);
        enum jvmscope_frame_kind kind = jvmscope_frame_kind(frame);
        if (kind != JVMSCOPE_FRAME_NATIVE && kind != JVMSCOPE_FRAME_SIGNAL)
            write_generated_frame(page, call, frame);
        else if (!copy_lines_for(page, printed, frame))
            write_native_frame(page, frame);
        if (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_GAP_FOLLOWS)
            write_note(page, "", "frames are missing here");
    }
    if (index < count)
        out_format(page->out, "    jvmscope: %zu more frames are left out\n", count - index);
    if (jvmscope_thread_stopped_because(thread))
        write_note(page, "incomplete: ", jvmscope_thread_stopped_because(thread));
    for (size_t i = 0; jvmscope_is_partial(call->session) && jvmscope_warning(call->session, i);
         i++)
        write_note(page, "warning: ", jvmscope_warning(call->session, i));
    if (!jvmscope_is_partial(call->session) && jvmscope_untested_warning(call->session))
        write_note(page, "warning: ", jvmscope_untested_warning(call->session));
    out_plain(page->out, "    jvmscope: thread ");
    write_thread_heading(page->out, thread);
}

static char *innermost_names(const jvmscope_thread *thread, size_t first)
{
    char *names = formatted("%s", "");
    const jvmscope_frame *frame;
    for (size_t i = 0; i < NAMING_FRAMES && (frame = jvmscope_thread_frame(thread, first + i));
         i++) {
        bool named = jvmscope_frame_function(frame) || jvmscope_frame_method(frame);
        OWNED_TEXT before = names;
        names = named ? formatted("%s %s", before, jvmscope_frame_title(frame))
                      : formatted("%s %" PRIx64, before, jvmscope_frame_module_offset(frame));
    }
    return names;
}

static bool is_in_fatal_handler(const jvmscope_thread *thread)
{
    const jvmscope_frame *frame;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++) {
        const char *name = jvmscope_frame_function(frame) ?: "";
        if (starts_with(name, "__ubsan_handle_"))
            return ends_with(name, "_abort") || ends_with(name, "_builtin_unreachable") ||
                   ends_with(name, "_missing_return");
    }
    return false;
}

static const jvmscope_thread *read_thread(struct jvm *jvm, pid_t tid, jvmscope_error *error)
{
    if (!jvm_pause(jvm, tid, error))
        return NULL;
    const jvmscope_thread *thread = jvmscope_read_thread(jvm->session, tid, error);
    if (thread && option_given(jvm->observer->call, "locals") &&
        !read_thread_contents(thread, true, error))
        thread = NULL;
    jvmscope_resume(jvm->session);
    return thread;
}

char *read_reporting_stack(struct jvm *jvm, pid_t tid, const struct printed_stack *printed,
                           struct incident *incident)
{
    jvmscope_error error;
    const jvmscope_thread *thread = read_thread(jvm, tid, &error);
    struct draft *draft = draft_begin(jvm->observer->call, jvm->session);
    struct page page = {&draft->call.out, 0};
    size_t before = printed->count;
    size_t first = thread ? first_shared_frame(thread, printed, &before) : 0;
    for (size_t i = 0; i < before; i++)
        copy_line(&page, &printed->items[i]);
    if (thread)
        write_frames(&page, &draft->call, thread, first, printed);
    else
        write_note(&page, "no Java frames: ", error.message);
    incident->thread = encode_thread(&draft->call, thread, first);
    incident->fatal = thread && is_in_fatal_handler(thread);
    incident->text = draft_end(draft);
    return thread ? innermost_names(thread, first) : formatted("%s", "");
}

static void write_call_site(struct page *page, jvmscope_address pc,
                            const struct jvmscope_call_site *site)
{
    static const struct jvmscope_place interpreted = {.title = "<Java method, not recorded>"};
    static const struct jvmscope_place unknown = {.title = "<no name can be known>"};
    static const char *const kinds[] = {[JVMSCOPE_CALL_SITE_STUB] = "stub",
                                        [JVMSCOPE_CALL_SITE_COMPILED] = "compiled",
                                        [JVMSCOPE_CALL_SITE_NATIVE_METHOD] = "native-method"};
    const struct jvmscope_places *places = site->places;
    for (size_t i = 0; i < places->count; i++)
        write_place(page, pc, places->items[i],
                    i + 1 < places->count ? "inlined" : kinds[site->kind], site->tier);
    if (site->kind == JVMSCOPE_CALL_SITE_INTERPRETER)
        write_place(page, pc, &interpreted, "interpreted", NULL);
    else if (!places->count)
        write_place(page, pc, &unknown, NULL, NULL);
}

/* Whether the sanitizer's walk came to Java code: it often stops there without a sign. */
static bool reaches_java(const struct printed_frame *frame)
{
    return is_unknown(frame) || starts_with(frame->rest, " in Java_");
}

void write_past_stack(struct jvm *jvm, const struct printed_stack *printed, struct output *out)
{
    bool has_unknown = false, has_java = false;
    for (size_t i = 0; i < printed->count; i++) {
        has_unknown |= is_unknown(&printed->items[i]);
        has_java |= reaches_java(&printed->items[i]);
    }
    jvmscope_error ignored;
    jvmscope_session *session = has_unknown ? jvm_pause(jvm, 0, &ignored) : NULL;
    struct page page = {out, 0};
    for (size_t i = 0; i < printed->count; i++) {
        const struct printed_frame *frame = &printed->items[i];
        const struct jvmscope_call_site *site =
            session && is_unknown(frame)
                ? jvmscope_read_call_site(session, frame->pc + host_instruction_alignment(), NULL)
                : NULL;
        if (site)
            write_call_site(&page, frame->pc, site);
        else
            copy_line(&page, frame);
    }
    if (session)
        jvmscope_resume(session);
    if (has_java)
        write_note(&page, "",
                   "a past stack has only what the sanitizer recorded, so Java "
                   "callers may be missing and cannot be known");
}
