#include "sweep/pool.h"

#include "command/progress.h"
#include "run/relay.h"

#include <sys/wait.h>
#include <unistd.h>

struct seat {
    struct worker worker; /* pid 0 when the seat is free */
    size_t index;
};

struct shift {
    struct pool *pool;
    const struct batch *batch;
    struct seat *seats;
    size_t started, finished;
    bool stopping;
};

void pool_begin(struct pool *pool)
{
    static const int enders[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    close(take_all_signals(&pool->signals));
    sigemptyset(&pool->awaited);
    sigaddset(&pool->awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(enders); i++) {
        struct sigaction action;
        if (sigaction(enders[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&pool->awaited, enders[i]);
    }
    sigprocmask(SIG_SETMASK, &pool->awaited, NULL);
}

void pool_end(struct pool *pool)
{
    if (pool->interruption)
        die_of(pool->interruption);
    sigprocmask(SIG_SETMASK, &pool->signals.blocked, NULL);
}

static void stop(struct shift *shift)
{
    shift->stopping = true;
    for (unsigned i = 0; i < shift->pool->jobs; i++)
        if (shift->seats[i].worker.pid > 0)
            kill(shift->seats[i].worker.pid, SIGTERM);
}

static void finish(struct shift *shift, struct seat *seat)
{
    struct trial trial = worker_result(seat->worker);
    seat->worker.pid = 0;
    shift->finished++;
    if (!shift->stopping && !shift->batch->take(shift->batch->context, seat->index, &trial))
        stop(shift);
    json_decref(trial.record);
}

static void start(struct shift *shift, struct seat *seat)
{
    struct pool *pool = shift->pool;
    char *options[MAX_ADDED_OPTIONS + 1] = {0};
    seat->index = shift->started++;
    if (shift->batch->options)
        shift->batch->options(shift->batch->context, seat->index, options);
    struct variant variant = variant_of(pool->call->operands, options);
    seat->worker = worker_start(pool->call, &variant, &pool->limits, &pool->signals);
    variant_free(&variant);
    for (char **option = options; *option; option++)
        free(*option);
    if (seat->worker.pid < 0)
        finish(shift, seat);
}

static void tend_seats(struct shift *shift)
{
    for (struct seat *seat = shift->seats; seat < shift->seats + shift->pool->jobs; seat++) {
        if (seat->worker.pid > 0 && waitpid(seat->worker.pid, NULL, WNOHANG) != 0)
            finish(shift, seat);
        if (!seat->worker.pid && !shift->stopping && shift->started < shift->batch->count)
            start(shift, seat);
    }
}

bool pool_run(struct pool *pool, const struct batch *batch)
{
    static const struct timespec redraw = {.tv_nsec = 200 * 1000 * 1000};
    struct shift shift = {
        .pool = pool, .batch = batch, .seats = checked(calloc(pool->jobs, sizeof(struct seat)))};
    struct progress progress = progress_begin(&pool->call->err, batch->label);
    for (tend_seats(&shift); shift.finished < shift.started; tend_seats(&shift)) {
        progress_show(&progress, shift.finished, batch->count);
        int signal = sigtimedwait(&pool->awaited, NULL, &redraw);
        if (signal > 0 && signal != SIGCHLD) {
            pool->interruption = signal;
            stop(&shift);
        }
    }
    progress_end(&progress);
    free(shift.seats);
    return !shift.stopping;
}
