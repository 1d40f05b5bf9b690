#include "sweep/family.h"

#include "command/output.h"
#include "run/processes.h"

#include <pwd.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_children(struct arena *arena, int_list *pids, pid_t parent)
{
    tid_list tids = proc_threads(arena, parent);
    LIST_EACH (tid, &tids) {
        char *rest = proc_read(arena, parent, arena_format(arena, "task/%d/children", *tid), NULL);
        for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            LIST_ADD(arena, pids, child);
    }
}

static int_list descendants(struct arena *arena)
{
    int_list pids = {0};
    add_children(arena, &pids, getpid());
    for (size_t i = 0; i < pids.count; i++)
        add_children(arena, &pids, pids.items[i]);
    return pids;
}

struct family_usage family_usage(void)
{
    SCRATCH_ARENA(scratch);
    int_list pids = descendants(&scratch);
    uint64_t kilobytes = 0, threads = 0;
    LIST_EACH (pid, &pids) {
        const char *status = proc_read(&scratch, *pid, "status", NULL);
        kilobytes += number_in_status(status, "RssAnon") + number_in_status(status, "RssShmem") +
                     number_in_status(status, "VmSwap");
        threads += number_in_status(status, "Threads");
    }
    return (struct family_usage){kilobytes / 1024, threads};
}

pid_t family_jvm(void)
{
    SCRATCH_ARENA(scratch);
    int_list pids = descendants(&scratch);
    pid_t found = 0;
    LIST_EACH (pid, &pids)
        if (proc_has_jvm(*pid))
            found = *pid;
    return found;
}

void remove_leftovers_of(pid_t pid)
{
    const struct passwd *user = getpwuid(geteuid());
    OWNED_TEXT path = user ? formatted("/tmp/hsperfdata_%s/%d", user->pw_name, pid) : NULL;
    if (path)
        unlink(path);
}

/* Kills one generation at a time: only a child's pid is safe from reuse until we reap it. */
void family_end(void)
{
    for (;;) {
        SCRATCH_ARENA(scratch);
        int_list children = {0};
        add_children(&scratch, &children, getpid());
        if (!children.count)
            return;
        for (size_t i = 0; i < children.count; i++)
            kill(children.items[i], SIGKILL);
        for (size_t i = 0; i < children.count; i++) {
            waitpid(children.items[i], NULL, 0);
            remove_leftovers_of(children.items[i]);
        }
    }
}
