#include "run/jvm.h"

#include "base/map.h"
#include "render/crash_screen.h"
#include "render/render.h"
#include "run/draft.h"
#include "run/processes.h"

#include <inttypes.h>

jvmscope_session *jvm_pause(struct jvm *jvm, pid_t held, jvmscope_error *error)
{
    if (!jvm->session) {
        OWNED_TEXT pid = formatted("%d", jvm->pid);
        jvm->session = open_with_options(jvm->observer->call, pid, error);
    }
    struct jvmscope_pause_options options = {.size = sizeof options, .must_stop_tid = held};
    return jvm->session && jvmscope_pause_with(jvm->session, &options, error) ? jvm->session : NULL;
}

char *encode_thread(struct invocation *call, const jvmscope_thread *thread, size_t first_frame)
{
    if (!thread || !option_given(call, "json"))
        return NULL;
    struct draft *draft = draft_begin(call, call->session);
    stream_thread(&draft->call, NULL, thread, first_frame, false);
    return draft_end(draft);
}

char *fingerprint_of(const char *text)
{
    return formatted("%016" PRIx64, hash_bytes(0, text, strlen(text)));
}

void incident_clear(struct incident *incident)
{
    free(incident->headline);
    free(incident->fingerprint);
    free(incident->text);
    free(incident->thread);
    *incident = (struct incident){0};
}

void warn_at_once(struct invocation *call, const char *what, const char *why)
{
    OWNED_TEXT warning = formatted("%s: %s", what, why);
    write_warning(call, warning);
    out_flush(&call->err);
}

static void keep_crash(struct jvm *jvm, struct draft *draft, const struct jvmscope_crash *crash,
                       const void *screen, bool caught)
{
    size_t first_frame = crash->frame ? jvmscope_frame_index(crash->frame) : 0;
    incident_clear(&jvm->crash);
    jvm->crash =
        (struct incident){.is_crash = true,
                          .doubtful = caught && crash->kind == JVMSCOPE_CRASH_ABORT,
                          .pid = jvm->pid,
                          .headline = formatted("%s: %s", crash->signal_name ?: "Crash",
                                                crash->message ?: crash->description),
                          .fingerprint = crash->fingerprint ? formatted("%s", crash->fingerprint)
                                                            : fingerprint_of(crash->description),
                          .thread = encode_thread(&draft->call, crash->thread, first_frame)};
    write_crash_screen(&draft->call, screen);
    if (jvm->crash.doubtful)
        out_plain(
            &draft->call.out,
            "\nA handler took this signal, so the JVM may have ended later, for another reason.\n");
    /* If a VM error goes on to abort, examine it again there, to show what a core would show. */
    jvm->crash_is_final = crash->kind != JVMSCOPE_CRASH_VM_ERROR && !jvm->crash.doubtful;
}

static void examine(struct jvm *jvm, pid_t tid, int signal, jvmscope_error *error)
{
    struct draft *draft = draft_begin(jvm->observer->call, jvm->session);
    draft->call.out.colour = jvm->observer->call->err.colour;
    const struct jvmscope_crash *crash = jvmscope_read_crash_of(jvm->session, tid, signal, error);
    const void *screen = read_crash_screen(&draft->call, crash, error);
    jvmscope_resume(jvm->session);
    bool crashed = screen && crash->crashed;
    if (crashed)
        keep_crash(jvm, draft, crash, screen, signal && proc_catches_signal(tid, signal));
    char *text = draft_end(draft);
    if (crashed)
        jvm->crash.text = text;
    else
        free(text);
}

void jvm_examine_crash(struct jvm *jvm, pid_t tid, int signal)
{
    if (jvm->crash_is_final)
        return;
    jvmscope_error error = {JVMSCOPE_ERROR_NONE};
    if (jvm_pause(jvm, tid, &error))
        examine(jvm, tid, signal, &error);
    if (error.code != JVMSCOPE_ERROR_NONE)
        warn_at_once(jvm->observer->call, "cannot show the crash", error.message);
    jvm->crash_is_final |= (signal && !jvm->crash.doubtful) || error.code != JVMSCOPE_ERROR_NONE;
}
