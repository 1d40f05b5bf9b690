/*
 * usage: shrinking_client CORE FILE HOW. Opens the core, and cuts the file short in the midst of a
 * read. Then it takes a SIGBUS of its own, which HOW says to `handle` or to `die` of.
 */
#include <jvmscope/jvmscope.h>

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void cut(void *path, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    int failed = truncate(path, 4096);
    assert(!failed);
}

static void on_bus_error(int number)
{
    _exit(number);
}

static bool has_own_handler(void)
{
    struct sigaction action;
    sigaction(SIGBUS, NULL, &action);
    return action.sa_handler == on_bus_error;
}

static void check_refusal(const void *result, const jvmscope_error *error)
{
    assert(!result && error->code == JVMSCOPE_ERROR_UNREADABLE && strstr(error->message, "shrank"));
}

int main(int argc, char **argv)
{
    assert(argc == 4);
    bool handles = strcmp(argv[3], "handle") == 0;
    signal(SIGBUS, handles ? on_bus_error : SIG_DFL);
    jvmscope_close(jvmscope_open_core(argv[1], NULL, NULL));
    assert(has_own_handler() == handles);

    jvmscope_error error;
    jvmscope_session *session = jvmscope_open_core(argv[1], NULL, NULL);
    assert(session && jvmscope_check_files(session, NULL) && !jvmscope_is_partial(session));
    size_t warnings = jvmscope_warning_count(session);
    struct jvmscope_hprof_options hprof = {sizeof hprof, cut, argv[2], false, false};
    struct jvmscope_capture_options capture = {
        .size = sizeof capture, .heap = true, .progress = cut, .progress_context = argv[2]};
    if (handles)
        check_refusal(jvmscope_write_hprof(session, "dump", &hprof, &error), &error);
    else
        check_refusal(jvmscope_write_capture(session, "dump", &capture, &error), &error);
    assert(access("dump", F_OK) != 0);
    check_refusal(jvmscope_read_threads(session, NULL, &error), &error);
    assert(!jvmscope_check_files(session, NULL) && jvmscope_is_partial(session));
    assert(jvmscope_warning_count(session) > warnings);
    puts(jvmscope_warning(session, jvmscope_warning_count(session) - 1));
    fflush(stdout);
    return *(volatile char *)mmap(NULL, 1, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
}
