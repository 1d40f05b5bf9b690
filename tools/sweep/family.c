#include "sweep/family.h"

#include "run/procfs.h"

#include <pwd.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct pids {
    pid_t *items;
    size_t count;
};

static void add_children(struct pids *pids, pid_t parent)
{
    int *tids = proc_numbers(parent, "task");
    for (const int *tid = tids; *tid >= 0; tid++) {
        OWNED_TEXT name = formatted("task/%d/children", *tid);
        OWNED_TEXT children = proc_text(parent, name, NULL);
        char *rest = children;
        for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;) {
            pids->items = checked(reallocarray(pids->items, pids->count + 1, sizeof *pids->items));
            pids->items[pids->count++] = child;
        }
    }
    free(tids);
}

static struct pids descendants(void)
{
    struct pids pids = {0};
    add_children(&pids, getpid());
    for (size_t i = 0; i < pids.count; i++)
        add_children(&pids, pids.items[i]);
    return pids;
}

struct family_usage family_usage(void)
{
    struct pids pids = descendants();
    uint64_t kilobytes = 0, threads = 0;
    for (size_t i = 0; i < pids.count; i++) {
        OWNED_TEXT status = proc_text(pids.items[i], "status", NULL);
        kilobytes += status_number(status, "RssAnon") + status_number(status, "RssShmem") +
                     status_number(status, "VmSwap");
        threads += status_number(status, "Threads");
    }
    free(pids.items);
    return (struct family_usage){kilobytes / 1024, threads};
}

pid_t family_jvm(void)
{
    struct pids pids = descendants();
    pid_t found = 0;
    for (size_t i = 0; i < pids.count; i++)
        if (proc_has_jvm(pids.items[i]))
            found = pids.items[i];
    free(pids.items);
    return found;
}

void remove_leftovers_of(pid_t pid)
{
    const struct passwd *user = getpwuid(geteuid());
    OWNED_TEXT path = user ? formatted("/tmp/hsperfdata_%s/%d", user->pw_name, pid) : NULL;
    if (path)
        unlink(path);
}

/* Only children are killed: until we reap one, its pid cannot pass to a stranger. */
void family_end(void)
{
    for (;;) {
        struct pids children = {0};
        add_children(&children, getpid());
        if (!children.count)
            return;
        for (size_t i = 0; i < children.count; i++)
            kill(children.items[i], SIGKILL);
        for (size_t i = 0; i < children.count; i++) {
            waitpid(children.items[i], NULL, 0);
            remove_leftovers_of(children.items[i]);
        }
        free(children.items);
    }
}
