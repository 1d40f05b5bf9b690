#include "child.h"

#include "base/procfs.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { POLL_MICROSECONDS = 200, MAX_POLLS = 300 * 1000 };

int child_setup(void **state)
{
    struct child *child = calloc(1, sizeof *child);
    *state = child;
    child->words = mmap(NULL, CHILD_WORDS * sizeof *child->words, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return child->words == MAP_FAILED ? -1 : 0;
}

int child_teardown(void **state)
{
    struct child *child = *state;
    target_close(child->target);
    if (child->pid > 0) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
    munmap(child->words, CHILD_WORDS * sizeof *child->words);
    arena_clear(&child->warnings.arena);
    free(child);
    return 0;
}

void child_start(struct child *child, void (*body)(struct child *child))
{
    child->pid = fork();
    assert_true(child->pid >= 0);
    if (!child->pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* Under Yama, this lets the test's other children attach too. */
        prctl(PR_SET_PTRACER, getppid());
        body(child);
        _exit(EXIT_SUCCESS);
    }
    await_at_least(&child->words[0], 1);
    child->target = target_open_process(child->pid, &child->paths, &child->warnings, &child->error);
    assert_non_null(child->target);
}

static void wait_a_moment(int polls)
{
    assert_true(polls < MAX_POLLS);
    usleep(POLL_MICROSECONDS);
}

void await_at_least(const atomic_ulong *word, unsigned long value)
{
    for (int polls = 0; *word < value; polls++)
        wait_a_moment(polls);
}

void await_state(int tid, char state)
{
    for (int polls = 0; proc_thread_state(tid) != state; polls++)
        wait_a_moment(polls);
}
