/*
 * Prints the Java frames of a core or a live JVM, with their values.
 *
 *     cc java_stacks.c -o java_stacks $(pkg-config --cflags --libs jvmscope)
 */
#include <jvmscope/jvmscope.h>

#include <stdio.h>
#include <stdlib.h>

/* The target's text may hold control characters. */
static void print(const char *before, const char *text, const char *after)
{
    char *escaped = jvmscope_escape(text, JVMSCOPE_ESCAPE_CONTROLS);
    printf("%s%s%s", before, escaped ? escaped : text, after);
    free(escaped);
}

static const struct jvmscope_threads *read_stacks(jvmscope_session *session, jvmscope_error *error)
{
    if (!jvmscope_pause(session, error))
        return NULL;
    const struct jvmscope_threads *threads = jvmscope_read_threads(session, NULL, error);
    for (size_t t = 0; threads && t < threads->count; t++)
        for (size_t f = 0; f < jvmscope_thread_frame_count(threads->items[t]); f++)
            jvmscope_read_locals(jvmscope_thread_frame(threads->items[t], f), NULL);
    jvmscope_resume(session); /* before printing, which could block */
    return threads;
}

static void print_frame(const jvmscope_frame *frame)
{
    printf("  %s line %d\n", jvmscope_frame_title(frame), jvmscope_frame_line(frame));
    const struct jvmscope_values *locals = jvmscope_frame_locals(frame);
    for (size_t i = 0; i < locals->count; i++) {
        const jvmscope_value *local = locals->items[i];
        print("    ", jvmscope_value_name(local), " ");
        if (jvmscope_value_text(local))
            print("= ", jvmscope_value_text(local), " ");
        printf("(%s)\n", jvmscope_value_status_name(jvmscope_value_status(local)));
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: java_stacks CORE|PID\n", stderr);
        return 2;
    }
    jvmscope_error error;
    char *end;
    int pid = (int)strtol(argv[1], &end, 10);
    jvmscope_session *session =
        *end ? jvmscope_open_core(argv[1], NULL, &error) : jvmscope_open_process(pid, NULL, &error);
    const struct jvmscope_threads *threads = session ? read_stacks(session, &error) : NULL;
    if (!threads)
        fprintf(stderr, "%s\n", error.message);

    for (size_t t = 0; threads && t < threads->count; t++) {
        print("\"", jvmscope_thread_name(threads->items[t]), "\"\n");
        const jvmscope_frame *frame;
        for (size_t f = 0; (frame = jvmscope_thread_frame(threads->items[t], f)); f++)
            if (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA)
                print_frame(frame);
    }
    jvmscope_close(session);
    return threads ? 0 : 1;
}
