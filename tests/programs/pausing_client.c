/*
 * usage: pausing_client PID COUNT. Pauses it so often, and reads every stack. It prints in how many
 * pauses a stack was not whole, and by how many bytes its own memory grew after the first tenth.
 */
#include <jvmscope/jvmscope.h>

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

static long bytes_in_use(void)
{
    struct mallinfo2 now = mallinfo2();
    return (long)(now.uordblks + now.hblkhd);
}

int main(int argc, char **argv)
{
    jvmscope_error error = {0};
    jvmscope_session *session =
        argc == 3 ? jvmscope_open_process((int)strtol(argv[1], NULL, 10), NULL, &error) : NULL;
    long count = session ? strtol(argv[2], NULL, 10) : 0, incomplete = 0, early = 0;
    for (long i = 0; i < count; i++) {
        const struct jvmscope_threads *threads =
            jvmscope_pause(session, &error) ? jvmscope_read_threads(session, NULL, &error) : NULL;
        jvmscope_resume(session);
        if (!threads)
            break;
        bool whole = true;
        for (size_t each = 0; each < threads->count; each++)
            whole &= !jvmscope_thread_stopped_because(threads->items[each]);
        incomplete += !whole;
        early = i <= count / 10 ? bytes_in_use() : early;
    }
    printf("%ld %ld\n%s", incomplete, bytes_in_use() - early, error.message);
    jvmscope_close(session);
    return count && !error.code ? EXIT_SUCCESS : EXIT_FAILURE;
}
