#include "run/companion.h"

#include "run/processes.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void close_others(int kept, int also_kept)
{
    SCRATCH_ARENA(scratch);
    int_list open = proc_numbers(&scratch, getpid(), "fd");
    LIST_EACH (descriptor, &open)
        if (*descriptor != kept && *descriptor != also_kept)
            close(*descriptor);
}

static void take_name(const char *name)
{
    uintptr_t start = proc_stat_field(getpid(), STAT_ARGUMENTS_START);
    uintptr_t end = proc_stat_field(getpid(), STAT_ARGUMENTS_END);
    if (start && end > start)
        strncpy((char *)start, name, end - start - 1);
    prctl(PR_SET_NAME, name);
}

struct companion companion_start(const char *name, int kept,
                                 void (*body)(int socket, void *context), void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct companion){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        close_others(ends[1], kept);
        take_name(name);
        body(ends[1], context);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    return (struct companion){pid, ends[0]};
}

void companion_end(struct companion *companion)
{
    /* Once it has been reaped, its pid may belong to another process. */
    if (companion->pid > 0 && waitpid(companion->pid, NULL, WNOHANG) == 0) {
        kill(companion->pid, SIGKILL);
        waitpid(companion->pid, NULL, 0);
    }
    close(companion->socket);
}
