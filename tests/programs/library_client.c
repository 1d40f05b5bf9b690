/* Checks the library's promises on a live Sleeper. */
#include <jvmscope/jvmscope.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct jvmscope_thread_options worker = {.size = sizeof worker, .pattern = "worker"};

static void check_refusals(jvmscope_session *session)
{
    jvmscope_error error = {0};
    assert(!jvmscope_read_threads(session, NULL, &error));
    assert(error.code == JVMSCOPE_ERROR_USAGE && strstr(error.message, "jvmscope_pause"));
    assert(!jvmscope_read_expression(session, "java.lang.Integer.MAX_VALUE", NULL, NULL));
    assert(!jvmscope_read_explanation(session, 0, NULL));
    assert(!jvmscope_read_locks(session, NULL));
    assert(!jvmscope_read_properties(session, NULL));
}

static void check_moment(jvmscope_session *session)
{
    bool paused = jvmscope_pause(session, NULL);
    assert(paused);
    const jvmscope_thread *thread = jvmscope_read_threads(session, &worker, NULL)->items[0];
    const jvmscope_frame *frame = NULL;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++)
        if (jvmscope_frame_method(frame) && strcmp(jvmscope_frame_method(frame), "work") == 0)
            break;
    assert(frame && !jvmscope_frame_locals(frame));
    jvmscope_read_locals(frame, NULL);
    jvmscope_resume(session);

    assert(strcmp(jvmscope_value_text(jvmscope_frame_locals(frame)->items[0]), "42") == 0);
    assert(jvmscope_frame_line(frame) > 0);
    assert(!jvmscope_read_frame_locks(frame, NULL));
    check_refusals(session);
}

/* As programs built against an earlier and a later release would pass them. */
static void check_options(jvmscope_session *session)
{
    struct {
        struct jvmscope_thread_options known;
        long future;
    } newer = {{.size = sizeof newer, .pattern = "worker"}, 0};
    struct jvmscope_thread_options older = {.size = sizeof older.size,
                                            .pattern = "beyond its size"};
    struct jvmscope_thread_options unsized = {0};
    jvmscope_error error;
    jvmscope_pause(session, NULL);
    assert(jvmscope_read_threads(session, &newer.known, NULL)->count == 1);
    newer.future = 1;
    assert(!jvmscope_read_threads(session, &newer.known, &error));
    assert(error.code == JVMSCOPE_ERROR_UNSUPPORTED);
    assert(jvmscope_read_threads(session, &older, NULL)->count > 1);
    assert(!jvmscope_read_threads(session, &unsized, NULL));
}

int main(int argc, char **argv)
{
    assert(argc == 2);
    jvmscope_session *session = jvmscope_open_process((int)strtol(argv[1], NULL, 10), NULL, NULL);
    assert(session);
    check_refusals(session);
    check_moment(session);
    check_moment(session);
    check_options(session);
    jvmscope_close(session);
    puts("done");
    return 0;
}
