/*
 * Preloaded into a JVM, this stops each compiler thread in the middle of a compilation while the
 * file "hold" exists, and names it with a file "held.TID". No lock of the VM's is held there.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void hold(void)
{
    if (access("hold", F_OK) != 0)
        return;
    char name[32];
    snprintf(name, sizeof name, "held.%d", gettid());
    close(creat(name, 0600));
    while (access("hold", F_OK) == 0)
        usleep(20000);
}

/* With -XX:+LogCompilation, each of HotSpot's compiler threads writes this to a log of its own. */
size_t fwrite(const void *ptr, size_t size, size_t n, FILE *s)
{
    static const char parsing[] = "parse method=";
    if (memmem(ptr, size * n, parsing, strlen(parsing)))
        hold();
    __typeof__(fwrite) *next = dlsym(RTLD_NEXT, "fwrite");
    return next(ptr, size, n, s);
}

/* With -Xjit:breakBeforeCompile, OpenJ9's compiler raises SIGTRAP. */
int raise(int sig)
{
    if (sig != SIGTRAP)
        return tgkill(getpid(), gettid(), sig);
    hold();
    return 0;
}
