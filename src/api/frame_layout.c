#include "analysis/code/frame_layout.h"
#include "analysis/memory/whatis.h"
#include "api/api.h"
#include "api/log.h"

static const jvmscope_explanation *points_to(jvmscope_session *session,
                                             const struct frame_word *word)
{
    if (!word->readable || !word->may_point || !word->value)
        return NULL;
    struct explanation explanation =
        explain_word(session->vm, api_threads(session, false), word->value);
    return explanation.kind == ADDRESS_UNKNOWN ? NULL : api_explanation(session, explanation);
}

static const struct jvmscope_word *const *wrap_words(jvmscope_session *session,
                                                     const frame_word_list *words)
{
    LIST(const struct jvmscope_word *) items = {0};
    LIST_EACH (word, words) {
        struct jvmscope_word report = {.name = word->name,
                                       .address = word->address,
                                       .readable = word->readable,
                                       .vector = word->vector,
                                       .value = word->value,
                                       .meaning = word->meaning,
                                       .points_to = points_to(session, word)};
        LIST_ADD(api_arena(session), &items,
                 arena_copy(api_arena(session), &report, sizeof report));
    }
    return items.items;
}

const struct jvmscope_frame_layout *jvmscope_read_frame_layout(const jvmscope_frame *frame,
                                                               jvmscope_error *error)
{
    API_GUARD(frame->thread->session, error, NULL);
    jvmscope_session *session = frame->thread->session;
    if (session->log)
        return api_logged_layout(frame);
    if (!api_may_read(session, error))
        return NULL;
    if (target_facts(session->target)->redaction)
        warn(&session->warnings,
             "the registers and slots that have no value here were removed by --redact");
    struct frame_layout layout = lay_out_frame(session->vm, frame->thread->thread, frame->index);
    struct jvmscope_frame_layout report = {.register_count = layout.registers.count,
                                           .registers = wrap_words(session, &layout.registers),
                                           .slot_count = layout.slots.count,
                                           .slots = wrap_words(session, &layout.slots),
                                           .omitted_slots = layout.omitted_slots};
    return arena_copy(api_arena(session), &report, sizeof report);
}
