#include "base/procfs.h"
#include "child.h"
#include "cpu/x86_64/x86_64.h"
#include "target/live/denial.h"
#include "target/reader.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { READY, TICKS, SENT, HANDLED, WORKER_TID, LET_GO };

static atomic_ulong *words;

static void *tick(void *argument)
{
    struct child *child = argument;
    prctl(PR_SET_NAME, "ticker");
    child->words[WORKER_TID] = gettid();
    for (child->words[READY] = 1;; usleep(100))
        child->words[TICKS]++;
    return NULL;
}

static void start_thread(void *(*body)(void *), struct child *child)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, child) == 0)
        pthread_detach(thread);
}

static void run_ticker(struct child *child)
{
    start_thread(tick, child);
    for (;;)
        pause();
}

static void assert_runs(struct child *child)
{
    await_at_least(&child->words[TICKS], child->words[TICKS] + 2);
}

static const os_thread_list *pause_child(struct child *child)
{
    if (!target_pause(child->target, 0, &child->error))
        fail_msg("%s", child->error.message);
    return &target_facts(child->target)->threads;
}

static uint64_t read_ticks(struct child *child)
{
    struct reader reader = reader_of(child->target);
    uint64_t ticks = read_u64(&reader, (uintptr_t)&child->words[TICKS]);
    assert_false(reader.failed);
    return ticks;
}

static void a_pause_gives_threads_and_fresh_memory(void **state)
{
    struct child *child = *state;
    child_start(child, run_ticker);
    uint64_t before = read_ticks(child);
    assert_runs(child);

    const os_thread_list *threads = pause_child(child);
    assert_int_equal(threads->count, 2);
    const struct os_thread *ticker = &threads->items[1];
    assert_int_equal(ticker->tid, child->words[WORKER_TID]);
    assert_string_equal(ticker->name, "ticker");
    assert_int_equal(proc_thread_state(ticker->tid), 't');
    assert_true(target_mapping_at(child->target, ticker->registers.value[X86_RIP])->executable);
    assert_true(read_ticks(child) > before);
    assert_int_equal(read_ticks(child), child->words[TICKS]);
    target_resume(child->target);
    assert_runs(child);
}

static void *spawn_successor(void *child)
{
    start_thread(spawn_successor, child);
    return NULL;
}

static void run_churn(struct child *child)
{
    for (int i = 0; i < 3; i++)
        start_thread(spawn_successor, child);
    run_ticker(child);
}

static void threads_that_come_and_go_are_all_stopped(void **state)
{
    struct child *child = *state;
    child_start(child, run_churn);
    for (int i = 0; i < 50; i++) {
        SCRATCH_ARENA(scratch);
        pause_child(child);
        tid_list tids = proc_threads(&scratch, child->pid);
        LIST_EACH (tid, &tids)
            assert_non_null(strchr("tZX", proc_thread_state(*tid)));
        target_resume(child->target);
    }
    assert_runs(child);
}

static void run_without_leader(struct child *child)
{
    start_thread(tick, child);
    syscall(SYS_exit, 0);
}

static void a_zombie_leader_is_left_out(void **state)
{
    struct child *child = *state;
    child_start(child, run_without_leader);
    await_state(child->pid, 'Z');
    const os_thread_list *threads = pause_child(child);
    assert_int_equal(threads->count, 1);
    assert_int_equal(threads->items[0].tid, child->words[WORKER_TID]);
    assert_int_equal(read_ticks(child), child->words[TICKS]);
}

static void a_stopped_process_stays_stopped(void **state)
{
    struct child *child = *state;
    child_start(child, run_ticker);
    kill(child->pid, SIGSTOP);
    await_state((int)child->words[WORKER_TID], 'T');
    uint64_t ticks = child->words[TICKS];
    assert_true(register_known(&pause_child(child)->items[1].registers, X86_RIP));
    target_resume(child->target);
    await_state((int)child->words[WORKER_TID], 'T');
    assert_int_equal(child->words[TICKS], ticks);
    kill(child->pid, SIGCONT);
    assert_runs(child);
}

/* Until a child of vfork exits, its parent sleeps as it would on a dead disk. */
static void run_uninterruptible(struct child *child)
{
    if (syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (child->words[READY] = 1; !child->words[LET_GO];)
            usleep(1000);
        _exit(0);
    }
    tick(child);
}

static void an_uninterruptible_thread_is_not_waited_for(void **state)
{
    struct child *child = *state;
    child_start(child, run_uninterruptible);
    await_state(child->pid, 'D');
    const struct os_thread *thread = &pause_child(child)->items[0];
    assert_int_equal(thread->registers.known, 0);
    assert_non_null(strstr(thread->no_registers_because, "uninterruptible"));
    target_resume(child->target);
    child->words[LET_GO] = 1;
    assert_runs(child);
}

/* It counts its wake-ups on its stack, where the test can read the count through the target. */
static void run_sleeper(struct child *child)
{
    volatile uint64_t woken = 0;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    child->words[SENT] = (uintptr_t)&woken;
    for (child->words[READY] = 1; sigwaitinfo(&signals, NULL) == SIGUSR1;)
        child->words[TICKS] = ++woken;
}

static void wake(struct child *child)
{
    uint64_t before = child->words[TICKS];
    kill(child->pid, SIGUSR1);
    await_at_least(&child->words[TICKS], before + 1);
    await_state(child->pid, 'S');
}

static void find_nothing(UNUSED void *context, UNUSED const struct os_thread *thread,
                         UNUSED struct arena *arena, UNUSED range_list *ranges)
{
}

static void a_sleeper_that_wakes_is_read_as_it_last_slept(void **state)
{
    struct child *child = *state;
    child_start(child, run_sleeper);
    await_state(child->pid, 'S');
    const struct os_thread *thread = &pause_child(child)->items[0];
    assert_int_equal(proc_thread_state(child->pid), 'S');
    assert_false(register_known(&thread->registers, X86_RBX));
    struct reader reader = reader_of(child->target);
    assert_int_equal(read_u64(&reader, child->words[SENT]), 0);

    wake(child);
    target_hold_sleepers(child->target, find_nothing, NULL);
    assert_false(target_thread_woke(child->target, thread));
    wake(child);
    assert_true(target_thread_woke(child->target, thread));
    assert_int_equal(read_u64(&reader, child->words[SENT]), 1);
    target_resume(child->target);
    assert_true(thread->woke);
    assert_non_null(strstr(child->warnings.messages.items[0], "woke"));
}

static void a_death_during_the_pause_is_told(void **state)
{
    struct child *child = *state;
    child_start(child, run_ticker);
    pause_child(child);
    assert_false(target_died(child->target));
    kill(child->pid, SIGKILL);
    assert_true(target_died(child->target));
    target_resume(child->target);
    assert_true(child->warnings.partial);
    assert_non_null(strstr(child->warnings.messages.items[0], "died"));
}

static void count_signal(UNUSED int signal)
{
    words[HANDLED]++;
}

/* A signal that is lost ends the child. */
static void run_signals(struct child *child)
{
    words = child->words;
    signal(SIGUSR1, count_signal);
    for (words[READY] = 1; words[SENT] == words[HANDLED]; words[TICKS]++) {
        words[SENT]++;
        raise(SIGUSR1);
    }
}

/* Returns with the child held on its way into the signal handler. */
static bool pause_in_signal_delivery(struct child *child)
{
    for (int attempt = 0; attempt < 20000; attempt++) {
        if (!target_pause(child->target, 0, &child->error))
            return false;
        if (target_facts(child->target)->threads.items[0].signal.number == SIGUSR1)
            return true;
    }
    return false;
}

static void a_signal_in_delivery_is_handed_back(void **state)
{
    struct child *child = *state;
    child_start(child, run_signals);
    assert_true(pause_in_signal_delivery(child));
    target_resume(child->target);
    assert_runs(child);
}

static void the_signal_survives_our_death_too(void **state)
{
    struct child *child = *state;
    child_start(child, run_signals);
    int victim = fork(), status;
    if (!victim) {
        if (pause_in_signal_delivery(child))
            kill(getpid(), SIGKILL);
        _exit(1);
    }
    waitpid(victim, &status, 0);
    assert_true(WIFSIGNALED(status));
    assert_runs(child);
}

static void suspending_us_waits_for_the_resume(void **state)
{
    struct child *child = *state;
    child_start(child, run_ticker);
    sigset_t blocked;
    pause_child(child);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_true(sigismember(&blocked, SIGTSTP));
    assert_false(sigismember(&blocked, SIGINT));
    target_resume(child->target);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    assert_false(sigismember(&blocked, SIGTSTP));
}

static void assert_open_fails(struct child *child, int pid, enum error_code code, const char *cause)
{
    assert_null(target_open_process(pid, &child->paths, &child->warnings, &child->error));
    assert_int_equal(child->error.code, code);
    assert_non_null(strstr(child->error.message, cause));
}

static void wrong_pids_each_get_their_own_message(void **state)
{
    struct child *child = *state;
    child_start(child, run_ticker);
    assert_open_fails(child, INT32_MAX, ERROR_NOT_FOUND, "no such process");
    assert_open_fails(child, getpid(), ERROR_USAGE, "this very process");
    assert_open_fails(child, (int)child->words[WORKER_TID], ERROR_USAGE, "is a thread of");

    pause_child(child);
    struct target *second =
        target_open_process(child->pid, &child->paths, &child->warnings, &child->error);
    assert_false(target_pause(second, 0, &child->error));
    target_close(second);
    assert_int_equal(child->error.code, ERROR_DENIED);
    assert_non_null(strstr(child->error.message, "already traced"));
    target_resume(child->target);

    siginfo_t exit;
    kill(child->pid, SIGKILL);
    waitid(P_PID, child->pid, &exit, WEXITED | WNOWAIT);
    assert_open_fails(child, child->pid, ERROR_NOT_FOUND, "has exited");
}

static void *pause_and_resume(void *target)
{
    struct error error;
    bool paused = target_pause(target, 0, &error);
    target_resume(target);
    return paused ? target : NULL;
}

static void a_second_reader_waits_for_the_first(void **state)
{
    struct child *child = *state;
    child_start(child, run_ticker);
    pause_child(child);
    struct target *second =
        target_open_process(child->pid, &child->paths, &child->warnings, &child->error);
    pthread_t reader;
    pthread_create(&reader, NULL, pause_and_resume, second);
    usleep(50 * 1000); /* so that it is usually refused first; it must succeed either way */
    target_resume(child->target);
    void *result;
    pthread_join(reader, &result);
    assert_non_null(result);
    target_close(second);
}

static void each_denial_names_its_cause(UNUSED void **state)
{
    static const struct {
        struct attach_facts facts;
        const char *words;
    } cases[] = {
        {{.other_user = true, .user = 1234}, "(uid 1234, gid 0); run as that user"},
        {{.undumpable = true}, "not dumpable"},
        {{.yama_scope = 1}, "ancestors and the privileged attach (kernel.yama.ptrace_scope is 1)"},
        {{.yama_scope = 2}, "use sudo, or run `sudo sysctl kernel.yama.ptrace_scope=0`"},
        {{.capable = true, .yama_scope = 3}, "until the next boot"},
        {{.further_capabilities = 4, .we_are_root = true}, "--cap-add=SYS_PTRACE"},
        {{.capable = true, .outside_our_namespace = true}, "outside our user namespace"},
        {{.capable = true, .yama_scope = 2}, "security module"},
        {{.other_user = true, .yama_scope = 1}, "on the host. Also, it runs as another user"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        struct attach_facts facts = cases[i].facts;
        facts.pid = 1;
        facts.refused = true;
        fail_as_denied(&facts, &error);
        assert_non_null(strstr(error.message, cases[i].words));
        assert_true(!strstr(error.message, "Also") == !strstr(cases[i].words, "Also"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHILD_TEST(a_pause_gives_threads_and_fresh_memory),
        CHILD_TEST(threads_that_come_and_go_are_all_stopped),
        CHILD_TEST(a_zombie_leader_is_left_out),
        CHILD_TEST(a_stopped_process_stays_stopped),
        CHILD_TEST(an_uninterruptible_thread_is_not_waited_for),
        CHILD_TEST(a_sleeper_that_wakes_is_read_as_it_last_slept),
        CHILD_TEST(a_death_during_the_pause_is_told),
        CHILD_TEST(a_signal_in_delivery_is_handed_back),
        CHILD_TEST(the_signal_survives_our_death_too),
        CHILD_TEST(suspending_us_waits_for_the_resume),
        CHILD_TEST(wrong_pids_each_get_their_own_message),
        CHILD_TEST(a_second_reader_waits_for_the_first),
        cmocka_unit_test(each_denial_names_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
