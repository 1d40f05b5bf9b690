#include "analysis/profile/profile.h"

#include "api/api.h"
#include "base/new_file.h"
#include "base/text.h"
#include "java/strings.h"

enum { USUAL_MILLISECONDS = 3000, USUAL_RATE = 100, HIGHEST_RATE = 1000 };

static const char *copy(jvmscope_session *session, const char *text)
{
    return text ? arena_string(api_arena(session), text) : NULL;
}

static const struct jvmscope_hot_frame *wrap_frame(jvmscope_session *session, struct map *wrapped,
                                                   const struct hot_frame *frame)
{
    static const char *const kinds[] = {
        [HOT_JAVA] = "java", [HOT_NATIVE] = "native", [HOT_STUB] = "stub"};
    const struct jvmscope_hot_frame *known = map_get(wrapped, (uintptr_t)frame);
    if (known)
        return known;
    struct arena *arena = api_arena(session);
    const char *title = frame->class  ? arena_format(arena, "%s.%s", frame->class, frame->name)
                        : frame->name ? copy(session, frame->name)
                                      : arena_format(arena, "[%s]", frame->file ?: "unknown");
    struct jvmscope_hot_frame report = {kinds[frame->kind], title, copy(session, frame->class),
                                        copy(session, frame->name), copy(session, frame->file)};
    map_put(arena, wrapped, (uintptr_t)frame, known = API_KEEP(session, report));
    return known;
}

static const struct jvmscope_hot_thread *wrap_thread(jvmscope_session *session, struct map *wrapped,
                                                     const struct hot_thread *thread)
{
    const struct jvmscope_hot_stack **stacks =
        API_ITEMS(session, struct jvmscope_hot_stack, thread->stacks.count);
    for (size_t i = 0; i < thread->stacks.count; i++) {
        const struct hot_stack *stack = thread->stacks.items[i];
        const struct jvmscope_hot_frame **frames =
            API_ITEMS(session, struct jvmscope_hot_frame, stack->frames.count);
        for (size_t n = 0; n < stack->frames.count; n++)
            frames[n] = wrap_frame(session, wrapped, stack->frames.items[n]);
        struct jvmscope_hot_stack report = {stack->samples, stack->incomplete, stack->frames.count,
                                            frames};
        stacks[i] = API_KEEP(session, report);
    }
    struct jvmscope_hot_thread report = {.name = copy(session, thread->name),
                                         .tid = thread->tid,
                                         .java = thread->java,
                                         .cpu_seconds = thread->cpu_seconds,
                                         .samples = thread->samples,
                                         .unstopped_samples = thread->unstopped_samples,
                                         .count = thread->stacks.count,
                                         .stacks = stacks};
    return API_KEEP(session, report);
}

static const struct jvmscope_profile *wrap_profile(jvmscope_session *session,
                                                   const struct profile *profile)
{
    struct map wrapped = {0};
    const struct jvmscope_hot_thread **threads =
        API_ITEMS(session, struct jvmscope_hot_thread, profile->threads.count);
    for (size_t i = 0; i < profile->threads.count; i++)
        threads[i] = wrap_thread(session, &wrapped, profile->threads.items[i]);
    struct jvmscope_profile report = {
        profile->seconds,           profile->cpu_seconds,   profile->collector_cpu_seconds,
        profile->paused_seconds,    profile->threads.count, threads,
        profile->unseen_cpu_seconds};
    return API_KEEP(session, report);
}

/* A semicolon parts the frames, and a line ends a stack. */
static void add_folded_name(struct text *text, const char *name)
{
    for (name = escape_text(text->arena, name, ESCAPE_CONTROLS); *name; name++)
        text_add_char(text, *name == ';' ? ',' : *name);
}

static bool write_folded(struct new_file *file, const struct jvmscope_profile *profile,
                         struct error *error)
{
    SCRATCH_ARENA(scratch);
    struct text text = {.arena = &scratch};
    for (size_t t = 0; t < profile->count; t++) {
        for (size_t s = 0; s < profile->threads[t]->count; s++) {
            const struct jvmscope_hot_stack *stack = profile->threads[t]->stacks[s];
            add_folded_name(&text, profile->threads[t]->name);
            text_add(&text, stack->incomplete ? ";[incomplete]" : "");
            for (size_t i = stack->count; i-- > 0;) {
                text_add_char(&text, ';');
                add_folded_name(&text, stack->frames[i]->title);
            }
            text_format(&text, " %zu\n", stack->samples);
        }
    }
    return new_file_write(file, 0, text_string(&text), text.length, error) &&
           new_file_keep(file, error);
}

/* The one pause is for the self-check of a release that was never tested. */
static bool prepare(jvmscope_session *session, jvmscope_error *error)
{
    const struct target_facts *facts = target_facts(session->target);
    if (session->log)
        return api_refuse_log(session, error);
    jvmscope_resume(session);
    if (!api_is_running(session))
        return api_fail(
            error, ERROR_USAGE, "%s is not running, and only a running process can be sampled; %s",
            facts->name, facts->in_debugger ? "detach the debugger first" : "use `jvmscope stack`");
    target_forget_memory(session->target);
    api_begin_moment(session);
    bool ready = session->vm->ops->is_tested(session->vm) || jvmscope_pause(session, error);
    jvmscope_resume(session);
    return ready;
}

const struct jvmscope_profile *jvmscope_take_profile(jvmscope_session *session,
                                                     const struct jvmscope_profile_options *options,
                                                     jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_profile_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error))
        return NULL;
    if (wanted.rate > HIGHEST_RATE)
        return api_fail(error, ERROR_USAGE, "%u samples a second are too many; ask for %d or fewer",
                        wanted.rate, HIGHEST_RATE);
    struct error cause;
    struct new_file file __attribute__((cleanup(new_file_discard))) = {.descriptor = -1};
    ON_OUT_OF_MEMORY(new_file_discard, &file);
    if (!prepare(session, error))
        return NULL;
    if (wanted.folded && !new_file_open(&file, wanted.folded, wanted.overwrite, &cause))
        return api_error(error, &cause);

    SCRATCH_ARENA(scratch);
    struct profile profile;
    struct profile_request request = {wanted.milliseconds ?: USUAL_MILLISECONDS,
                                      wanted.rate ?: USUAL_RATE, &scratch};
    const char *untested = session->vm->untested_warning;
    untested = untested ? arena_string(&scratch, untested) : NULL;
    bool taken = take_profile(session->vm, request, &profile, &cause);
    /* Lists that change while they are read give warnings that mean nothing. */
    session->moment = (struct moment){0};
    api_forget_warnings(session);
    if (!taken)
        return api_error(error, &cause);
    if (untested)
        warn(&session->warnings, "%s", untested);
    if (profile.ended)
        warn_partial(&session->warnings, "%s ended after %.1f s",
                     target_facts(session->target)->name, profile.seconds);
    const struct jvmscope_profile *report = wrap_profile(session, &profile);
    return !wanted.folded || write_folded(&file, report, &cause) ? report
                                                                 : api_error(error, &cause);
}
