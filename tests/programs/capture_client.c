/* usage: capture_client PID. Captures it in each state and way, to files so named. */
#include <jvmscope/jvmscope.h>

#include <stdio.h>
#include <stdlib.h>

static void capture(jvmscope_session *session, const char *name)
{
    jvmscope_error error;
    const struct jvmscope_capture *report = jvmscope_write_capture(session, name, NULL, &error);
    if (!report) {
        printf("%s: %s\n", name, error.message);
        return;
    }
    printf("%s: depth %u, %s\n", name, report->depth,
           jvmscope_read_threads(session, NULL, NULL) ? "readable" : "running");
}

static void redact(jvmscope_session *session, const char *name, bool heap)
{
    jvmscope_error error;
    struct jvmscope_capture_options options = {
        .size = sizeof options, .heap = heap, .redact = true};
    const struct jvmscope_capture *report = jvmscope_write_capture(session, name, &options, &error);
    if (report)
        printf("%s: version %u, %s\n", name, report->format_version,
               report->redacted && *report->kept && *report->removed ? "described" : "plain");
    else
        printf("%s: %s\n", name, error.code == JVMSCOPE_ERROR_USAGE ? "refused" : error.message);
}

int main(int argc, char **argv)
{
    jvmscope_session *session =
        argc == 2 ? jvmscope_open_process((int)strtol(argv[1], NULL, 10), NULL, NULL) : NULL;
    if (!session || jvmscope_target_capture(session))
        return EXIT_FAILURE;
    capture(session, "running");
    redact(session, "redacted", false);
    redact(session, "redacted-heap", true);
    if (jvmscope_pause(session, NULL))
        capture(session, "paused");
    if (jvmscope_snapshot(session, 0, NULL))
        capture(session, "copied");
    jvmscope_close(session);
    return EXIT_SUCCESS;
}
