/* usage: capture_client PID. Captures it while running, paused and copied, to files so named. */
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

int main(int argc, char **argv)
{
    jvmscope_session *session =
        argc == 2 ? jvmscope_open_process((int)strtol(argv[1], NULL, 10), NULL, NULL) : NULL;
    if (!session || jvmscope_target_capture(session))
        return EXIT_FAILURE;
    capture(session, "running");
    if (jvmscope_pause(session, NULL))
        capture(session, "paused");
    if (jvmscope_snapshot(session, 0, NULL))
        capture(session, "copied");
    jvmscope_close(session);
    return EXIT_SUCCESS;
}
