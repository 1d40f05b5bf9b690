/*
 * hungry_client TARGET TRIALS COMMAND...: opens the target and runs the command on it, as a front
 * end would, while one allocation after another fails. Each trial must end in the right answer or
 * a clear error, with the JVM running, and give back what it took.
 */
#include "cli/cli.h"

#include <dirent.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

long fail_allocation(long number, bool for_good, bool of_any_caller);
extern atomic_long allocated_bytes;

enum { EXIT_WHOLE, EXIT_NO_ANSWER };
enum { LEAK_ALLOWED = 64 << 10, TEXT_SIZE = 8 << 20, MOST_WORDS = 16 };

static const char *target;
static char out[TEXT_SIZE], err[TEXT_SIZE], right[TEXT_SIZE];
static long doomed;
static int pid; /* 0 for a core */

static void require(bool condition, const char *claim)
{
    if (condition)
        return;
    printf("with allocation %ld failing, it is untrue that %s\n%s%.3000s", doomed, claim, err, out);
    exit(1);
}

static int entries(const char *path)
{
    int count = 0;
    DIR *directory = opendir(path);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static bool is_traced(void)
{
    char line[256];
    bool untraced = false;
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status))
        untraced |= strcmp(line, "TracerPid:\t0\n") == 0;
    fclose(status);
    return !untraced;
}

static FILE *open_text(char *text)
{
    *text = '\0';
    FILE *file = fmemopen(text, TEXT_SIZE, "w");
    setbuf(file, NULL);
    return file;
}

/* The size of a compressed dump varies with its date, and with how its threads took turns. */
static const char *lasting_part(const char *text)
{
    return strncmp(text, "Wrote ", strlen("Wrote ")) == 0 ? strchr(text, ':') : text;
}

/* Returns the exit code, and sets how many allocations were tried. */
static int trial(int argc, char **argv, bool for_good, long *allocations)
{
    char *words[MOST_WORDS] = {0};
    memcpy(words, argv, argc * sizeof *words);
    FILE *out_file = open_text(out), *err_file = open_text(err);
    int status = EXIT_NO_ANSWER;
    jvmscope_error error;

    fail_allocation(doomed, for_good, true);
    jvmscope_session *session =
        pid ? jvmscope_open_process(pid, NULL, &error) : jvmscope_open_core(target, NULL, &error);
    if (session)
        status = cli_run(argc, words, session, out_file, err_file);
    else
        fputs(error.message, err_file);
    *allocations = fail_allocation(0, false, false);

    require(!pid || !is_traced(), "the JVM runs");
    if (session && jvmscope_ran_out_of_memory(session))
        require(!jvmscope_pause(session, &error) && !jvmscope_read_info(session, &error) &&
                    strstr(error.message, "out of memory") && jvmscope_is_partial(session),
                "the session answers nothing more");
    fail_allocation(1, true, true);
    jvmscope_close(session);
    fail_allocation(0, false, false);
    fclose(out_file);
    fclose(err_file);
    return status;
}

int main(int argc, char **argv)
{
    target = argv[1];
    pid = (int)strtol(target, NULL, 10);
    long trials = strtol(argv[2], NULL, 10), total, tried, failures = 0;
    argc -= 2;
    argv += 2;
    doomed = LONG_MAX;
    require(trial(argc, argv, false, &total) == EXIT_WHOLE, "the command works");
    memcpy(right, out, strlen(out) + 1);
    int descriptors = entries("/proc/self/fd");

    /* Most allocations come last and are alike, so the early ones are tried more densely. */
    for (long i = 0; i < trials && doomed != total; i++) {
        long spread =
            (long)((double)total * (i + 1) * (i + 1) * (i + 1) / trials / trials / trials);
        doomed = i == 0 ? 1 : spread > doomed ? spread : doomed + 1;
        long bytes = allocated_bytes;
        int status = trial(argc, argv, i % 2, &tried);
        if (status == EXIT_WHOLE)
            require(pid || strcmp(lasting_part(out), lasting_part(right)) == 0,
                    "the answer is right");
        else
            require(status == EXIT_NO_ANSWER &&
                        (strstr(err, "out of memory; ") || strstr(err, "Cannot allocate memory") ||
                         strstr(err, "ulimit -v")),
                    "the error is clear");
        failures += status != EXIT_WHOLE;
        require(allocated_bytes - bytes < LEAK_ALLOWED, "the memory is given back");
        require(entries("/proc/self/fd") == descriptors, "the files are closed");
    }
    printf("%ld\n", failures);
    return 0;
}
