/*
 * Preloaded into jvmscope: kills the JVM at a read of its memory, KILL_AT reads into the pause, or
 * with FROM_START, that many after jvmscope's start.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_traced(pid_t pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/status", pid);
    FILE *status = fopen(text, "r");
    static const char label[] = "TracerPid:";
    long tracer = 0;
    while (status && fgets(text, sizeof text, status))
        if (strncmp(text, label, strlen(label)) == 0)
            tracer = strtol(text + strlen(label), NULL, 10);
    if (status)
        fclose(status);
    return tracer;
}

ssize_t process_vm_readv(pid_t pid, const struct iovec *lvec, unsigned long liovcnt,
                         const struct iovec *rvec, unsigned long riovcnt, unsigned long flags)
{
    static long reads;
    bool kills = (reads || getenv("FROM_START") || is_traced(pid)) &&
                 ++reads == strtol(getenv("KILL_AT"), NULL, 10);
    if (kills)
        kill(pid, SIGKILL);
    ssize_t size;
    do /* until its memory has gone */
        size = syscall(SYS_process_vm_readv, pid, lvec, liovcnt, rvec, riovcnt, flags);
    while (kills && size > 0);
    return size;
}
