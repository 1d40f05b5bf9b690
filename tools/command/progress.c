#include "command/progress.h"

#include "base/clock.h"

#include <poll.h>
#include <unistd.h>

enum { QUIET_MILLISECONDS = 150, REDRAW_MILLISECONDS = 100, BAR_WIDTH = 30 };

struct progress progress_begin(const struct output *err, const char *label)
{
    const char *terminal = getenv("TERM");
    int descriptor = fileno(err->file);
    bool shown = isatty(descriptor) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (struct progress){.descriptor = shown ? descriptor : -1,
                             .label = label,
                             .next_draw = now_ms() + QUIET_MILLISECONDS};
}

/* A write would wait on a stopped terminal, and may stop a job in the background. */
static bool draw(const struct progress *progress, const char *text)
{
    struct pollfd terminal = {.fd = progress->descriptor, .events = POLLOUT};
    pid_t foreground = tcgetpgrp(terminal.fd);
    return (foreground < 0 || foreground == getpgrp()) && poll(&terminal, 1, 0) == 1 &&
           write(terminal.fd, text, strlen(text)) > 0;
}

void progress_show(void *context, uint64_t done, uint64_t total)
{
    struct progress *progress = context;
    if (progress->descriptor < 0 || !total || now_ms() < progress->next_draw)
        return;
    progress->next_draw = now_ms() + REDRAW_MILLISECONDS;
    double share = done < total ? (double)done / (double)total : 1;
    char filled[BAR_WIDTH + 1] = {0};
    memset(filled, '#', (size_t)(share * BAR_WIDTH));
    OWNED_TEXT line = formatted("\r%s [%-*s] %3d%%\033[K", progress->label, BAR_WIDTH, filled,
                                (int)(share * 100));
    progress->drawn |= draw(progress, line);
}

void progress_end(struct progress *progress)
{
    if (progress->drawn)
        draw(progress, "\r\033[K");
    progress->drawn = false;
}
