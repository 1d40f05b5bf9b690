#include "target/files/file_watch.h"

#include "base/host.h"
#include "base/text.h"
#include "target/core/core.h"
#include "target/files/loaded_elf.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

/* These are used again but never freed, since the handler walks them without a lock. */
struct watch {
    struct watch *next;
    uint8_t *_Atomic bytes; /* NULL when it is free */
    atomic_size_t size;
    atomic_bool changed;
    struct stat status;
    bool is_elf;
    const struct target *owner;
    const char *path, *complaint;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watch *_Atomic watches;
static size_t watched;
static atomic_bool any_changed;
static struct sigaction programs_action;
static bool handling; /* ours is installed, or a later handler may pass signals on to it */

static void mark(struct watch *watch)
{
    watch->changed = true;
    any_changed = true;
}

static bool fill_with_zeros(uintptr_t address)
{
    for (struct watch *watch = watches; watch; watch = watch->next) {
        uint8_t *bytes = watch->bytes;
        size_t size = watch->size, offset = address - (uintptr_t)bytes;
        if (!bytes || offset >= size || watch->bytes != bytes)
            continue;
        mark(watch);
        offset -= offset % host_page_size();
        return mmap(bytes + offset, size - offset, PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
    }
    return false;
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    struct sigaction action = programs_action;
    bool was_sent = info->si_code <= 0;
    if (!is_function(&action)) {
        /* A fault comes again, and cannot be ignored. */
        if (!was_sent || action.sa_handler == SIG_DFL)
            signal(number, SIG_DFL);
        if (was_sent && action.sa_handler == SIG_DFL)
            raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        programs_action.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    int cause = errno;
    bool filled = info->si_code > 0 && fill_with_zeros((uintptr_t)info->si_addr);
    errno = cause;
    if (!filled)
        pass_on(number, info, context);
}

static void take_signal(void)
{
    struct sigaction action;
    sigaction(SIGBUS, NULL, &action);
    /* Two handlers that each pass a signal to the other would never end. */
    if (handling && is_function(&action))
        return;
    programs_action = action;
    action.sa_sigaction = on_bus_error;
    action.sa_flags &= SA_NODEFER | SA_RESTART;
    action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGBUS, &action, NULL);
    handling = true;
}

static void give_signal_back(void)
{
    struct sigaction action;
    sigaction(SIGBUS, NULL, &action);
    if (action.sa_sigaction == on_bus_error)
        handling = sigaction(SIGBUS, &programs_action, NULL) != 0;
}

/* With the lock held. */
static struct watch *watch_at(const uint8_t *bytes)
{
    struct watch *watch = watches;
    while (watch && watch->bytes != bytes)
        watch = watch->next;
    return watch;
}

bool file_watch_begin(const struct local_file *file, const struct stat *status)
{
    pthread_mutex_lock(&lock);
    struct watch *watch = watch_at(NULL);
    if (!watch && (watch = calloc(1, sizeof *watch))) {
        watch->next = watches;
        watches = watch;
    }
    if (watch) {
        watch->status = *status;
        watch->size = file->size;
        watch->changed = watch->is_elf = false;
        watch->bytes = file->bytes;
        watched++;
        take_signal();
    }
    pthread_mutex_unlock(&lock);
    return watch;
}

void file_watch_end(const struct local_file *file)
{
    pthread_mutex_lock(&lock);
    struct watch *watch = file->bytes ? watch_at(file->bytes) : NULL;
    if (watch) {
        watch->bytes = NULL;
        watch->owner = NULL;
        if (!--watched)
            give_signal_back();
    }
    pthread_mutex_unlock(&lock);
}

static bool is_one_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * No signal comes of the rest of a file's last page, or of a file that was cut and written anew. A
 * file that was deleted or replaced stays as it was, and a data file may be in use.
 */
static void ask_file_system(struct watch *watch, const char *path)
{
    const struct stat *before = &watch->status;
    struct stat now;
    if (stat(path, &now) != 0 || !is_one_file(&now, before))
        return;
    bool written = now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
                   now.st_mtim.tv_nsec != before->st_mtim.tv_nsec;
    if (now.st_size < before->st_size || (written && watch->is_elf))
        mark(watch);
}

bool file_has_changed(const struct local_file *file)
{
    pthread_mutex_lock(&lock);
    struct watch *watch = file->bytes ? watch_at(file->bytes) : NULL;
    if (watch)
        ask_file_system(watch, file->path);
    bool changed = watch && watch->changed;
    pthread_mutex_unlock(&lock);
    return changed;
}

void target_rely_on(struct target *target, const struct local_file *file)
{
    const char *complaint = arena_format(&target->arena, FILE_CHANGED, file->path);
    bool is_elf = file->size >= SELFMAG && memcmp(file->bytes, ELFMAG, SELFMAG) == 0;
    pthread_mutex_lock(&lock);
    struct watch *watch = file->bytes ? watch_at(file->bytes) : NULL;
    if (watch) {
        watch->owner = target;
        watch->path = file->path;
        watch->complaint = complaint;
        watch->is_elf = is_elf;
    }
    pthread_mutex_unlock(&lock);
}

const char *target_changed_file(const struct target *target, enum file_check check)
{
    if (check == CHECK_FAULTS && !any_changed)
        return NULL;
    const char *complaint = NULL;
    pthread_mutex_lock(&lock);
    for (struct watch *watch = watches; watch && !complaint; watch = watch->next) {
        if (watch->owner == target && check == CHECK_FILE_SYSTEM)
            ask_file_system(watch, watch->path);
        if (watch->owner == target && watch->changed)
            complaint = watch->complaint;
    }
    pthread_mutex_unlock(&lock);
    return complaint;
}

bool target_check_files(const struct target *target, enum file_check check, struct error *error)
{
    const char *complaint = target->facts.live ? NULL : target_changed_file(target, check);
    return !complaint || fail(error, ERROR_UNREADABLE, "%s", complaint);
}

/* One that has not been needed yet. To replace a file's other names would leave it as it is. */
static bool is_mapped_file(const struct target *target, const char *path)
{
    const struct mapping *last = NULL;
    LIST_EACH (mapping, &target->facts.mappings) {
        if (!mapping->path || !equals(file_name_of(mapping->path), file_name_of(path)) ||
            (last && mappings_share_file(last, mapping)))
            continue;
        last = mapping;
        SCRATCH_ARENA(scratch);
        string_list candidates = target_local_paths(target, &scratch, mapping->path);
        LIST_EACH (candidate, &candidates)
            if (is_same_file(*candidate, path))
                return true;
    }
    return false;
}

bool target_check_output(const struct target *target, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    bool is_input = target->facts.compression &&
                    is_one_file(&status, &((const struct core *)target)->packed_status);
    pthread_mutex_lock(&lock);
    for (const struct watch *watch = watches; watch; watch = watch->next)
        is_input |= watch->owner == target && is_one_file(&status, &watch->status);
    pthread_mutex_unlock(&lock);
    return !(is_input || is_mapped_file(target, path)) ||
           fail(error, ERROR_SYSTEM,
                "%s is a file that is being read, and is never replaced; choose another name",
                path);
}
