/* Where the kernel would write a process's core, and what would cut it short or prevent it. */
#include "base/procfs.h"
#include "base/text.h"
#include "doctor/doctor.h"
#include "target/files/roots.h"
#include "target/live/denial.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MEGABYTE = 1 << 20,
    USUAL_CORE_SIZE = 1024 * MEGABYTE, /* when there is no process to measure */
    /* The bits of coredump_filter. */
    ANONYMOUS_PRIVATE = 1 << 0,
    ANONYMOUS_SHARED = 1 << 1,
    FILE_PRIVATE = 1 << 2,
    FILE_SHARED = 1 << 3,
    ELF_HEADERS = 1 << 4,
    HUGE_PRIVATE = 1 << 5,
    ALL_USEFUL = 0x3f,
};

struct subject {
    struct checks *checks;
    struct arena *arena;
    int pid;          /* 0 for a process that we would start */
    const char *proc; /* its directory there */
    const char *status;
    const char *pattern;
    uint64_t size; /* of its core on the disk, roughly */
};

static const char *first_line(struct arena *arena, const char *path)
{
    const char *text = system_read(arena, path);
    return text ? arena_substring(arena, text, strcspn(text, "\n")) : NULL;
}

static const char *own_path(const struct subject *subject, const char *name)
{
    return arena_format(subject->arena, "%s/%s", subject->proc, name);
}

static uint64_t status_bytes(const struct subject *subject, const char *key)
{
    return (uint64_t)number_in_status(subject->status, key) * 1024;
}

static uint64_t megabytes(uint64_t bytes)
{
    return (bytes + MEGABYTE - 1) / MEGABYTE;
}

static bool goes_to_a_program(const struct subject *subject)
{
    return subject->pattern[0] == '|' || subject->pattern[0] == '@';
}

static const char *handler_advice(const char *pattern)
{
    if (strstr(pattern, "systemd"))
        return "get a core with `coredumpctl dump PID -o core`, and raise ProcessSizeMax and "
               "ExternalSizeMax in /etc/systemd/coredump.conf above the JVM's size";
    if (strstr(pattern, "apport"))
        return "look in /var/lib/apport/coredump, or take a core out of its report in /var/crash "
               "with `apport-unpack`";
    if (strstr(pattern, "abrt"))
        return "look in the directories that `abrt-cli list` shows";
    return "see where that program keeps them";
}

static void check_pattern(const struct subject *subject)
{
    static const char id[] = "core.pattern";
    static const char set_it[] = "run `sudo sysctl kernel.core_pattern=core.%p` on the host";
    if (goes_to_a_program(subject))
        check_failed(subject->checks, id,
                     arena_format(subject->arena, "on the host, %s; or for plain files, %s",
                                  handler_advice(subject->pattern), set_it),
                     "cores are piped to a program on the host, which may cut or drop them, so no "
                     "file appears beside the JVM (kernel.core_pattern is %s)",
                     subject->pattern);
    else if (!*subject->pattern)
        check_failed(subject->checks, id, set_it,
                     "kernel.core_pattern is empty or cannot be read, so cores may have no name");
    else
        check_passed(subject->checks, id, "cores are files%s (kernel.core_pattern is %s)",
                     subject->pattern[0] == '/' ? "" : " under the JVM's working directory",
                     subject->pattern);
}

static uint64_t next_limit(const char **text)
{
    *text += strspn(*text, " ");
    uint64_t limit = starts_with(*text, "unlimited") ? UINT64_MAX : strtoull(*text, NULL, 10);
    *text += strcspn(*text, " ");
    return limit;
}

static const char *limit_remedy(const struct subject *subject, const char *resource, char letter,
                                bool needs_root)
{
    const char *at_start = arena_format(
        subject->arena,
        "run `ulimit -%c unlimited` before starting the JVM%s (in Docker, --ulimit %s=-1; in a "
        "systemd unit, Limit%s=infinity)",
        letter, needs_root ? ", as root since the hard limit is set too" : "", resource,
        letter == 'c' ? "CORE" : "FSIZE");
    if (!subject->pid)
        return at_start;
    /* Reading a limit this way takes the same permission as setting it. */
    struct rlimit limit;
    needs_root |= prlimit(subject->pid, RLIMIT_CORE, NULL, &limit) != 0;
    return arena_format(subject->arena, "run `%sprlimit --pid %d --%s=unlimited` now, or %s",
                        needs_root ? "sudo " : "", subject->pid, resource, at_start);
}

static void check_limit(const struct subject *subject, const char *id, const char *row,
                        const char *resource, char letter)
{
    const char *limits = system_read(subject->arena, own_path(subject, "limits"));
    const char *text = limits ? strstr(limits, row) : NULL;
    if (!text)
        return;
    text += strlen(row);
    uint64_t soft = next_limit(&text), hard = next_limit(&text);
    const char *remedy = limit_remedy(subject, resource, letter, hard != UINT64_MAX);
    if (soft == UINT64_MAX)
        check_passed(subject->checks, id, "`ulimit -%c` is unlimited", letter);
    else if (!soft)
        check_failed(subject->checks, id, remedy, "`ulimit -%c` is 0, so no core is %s", letter,
                     goes_to_a_program(subject) ? "kept by a program that heeds it" : "written");
    else
        check_failed(subject->checks, id, remedy,
                     "`ulimit -%c` is %" PRIu64 " bytes, so a larger core is truncated%s", letter,
                     soft,
                     subject->pid ? arena_format(subject->arena,
                                                 ", and this JVM's would take about %" PRIu64 " MB",
                                                 megabytes(subject->size))
                                  : "");
}

static const char *left_out_by(const struct subject *subject, unsigned long filter)
{
    if (!(filter & ANONYMOUS_PRIVATE))
        return "the heap and the stacks";
    if (!(filter & ANONYMOUS_SHARED))
        return "shared memory, where ZGC keeps its heap";
    if (!(filter & (ELF_HEADERS | FILE_PRIVATE)))
        return "the libraries' headers, without which no file can be checked";
    if (!(filter & HUGE_PRIVATE) && status_bytes(subject, "HugetlbPages"))
        return "the huge pages that this JVM uses";
    return NULL;
}

static void check_filter(const struct subject *subject, unsigned long filter)
{
    const char *path = own_path(subject, "coredump_filter");
    const char *left_out = left_out_by(subject, filter);
    const char *into = access(path, W_OK) == 0 ? ">" : "| sudo tee";
    const char *change =
        arena_format(subject->arena, "run `echo %#lx %s %s`%s", filter | ALL_USEFUL, into, path,
                     subject->pid ? "" : " in the shell that starts the JVM");
    if (left_out)
        check_failed(subject->checks, "core.filter", change,
                     "coredump_filter is 0x%lx, which leaves out %s", filter, left_out);
    else if (filter & FILE_PRIVATE)
        check_passed(subject->checks, "core.filter",
                     "coredump_filter is 0x%lx, so a core holds the libraries' pages too", filter);
    else
        check_passed(subject->checks, "core.filter",
                     "coredump_filter is 0x%lx, so a core may need the libraries' files; to have "
                     "their pages in it, %s",
                     filter, change);
}

static void check_dumpable(const struct subject *subject)
{
    const char *mode = first_line(subject->arena, "/proc/sys/fs/suid_dumpable") ?: "0";
    bool safe_place = subject->pattern[0] == '/' || goes_to_a_program(subject);
    bool undumpable = gather_attach_facts(subject->pid, subject->pid).undumpable;
    if (undumpable && !(equals(mode, "2") && safe_place))
        check_failed(subject->checks, "core.dumpable",
                     "use `sudo jvmscope capture`; or run `sudo sysctl fs.suid_dumpable=2 "
                     "kernel.core_pattern=/var/crash/core.%p` and start the JVM again",
                     "the kernel writes no core of it, since its dumpable flag is off");
    else if (undumpable)
        check_passed(subject->checks, "core.dumpable",
                     "it dumps, as root, unless it has turned that off with prctl");
    else
        check_passed(subject->checks, "core.dumpable", "its dumpable flag does not prevent a core");
}

static bool is_in_group(const struct subject *subject, gid_t group)
{
    const char *groups = status_field(subject->status, "Groups");
    for (char *end; *groups >= '0' && *groups <= '9'; groups = end + strspn(end, " "))
        if (strtoul(groups, &end, 10) == group)
            return true;
    return (gid_t)number_in_status(subject->status, "Gid") == group;
}

static bool may_write(const struct subject *subject, const struct stat *directory)
{
    uid_t user = number_in_status(subject->status, "Uid");
    mode_t needed = directory->st_uid == user                 ? S_IWUSR | S_IXUSR
                    : is_in_group(subject, directory->st_gid) ? S_IWGRP | S_IXGRP
                                                              : S_IWOTH | S_IXOTH;
    return !user || (directory->st_mode & needed) == needed;
}

static void check_space(const struct subject *subject, const char *shown,
                        const struct statvfs *system)
{
    uint64_t room = (uint64_t)system->f_bavail * system->f_frsize;
    const char *detail = arena_format(
        subject->arena, "%s has %" PRIu64 " MB free, and %s about %" PRIu64 " MB", shown,
        room / MEGABYTE, subject->pid ? "its core would take" : "a modest JVM's core takes",
        megabytes(subject->size));
    if (room >= subject->size)
        check_passed(subject->checks, "core.space", "%s", detail);
    else
        check_failed(subject->checks, "core.space",
                     "free some space, or send cores to a larger disk with `sudo sysctl "
                     "kernel.core_pattern=/DIR/core.%p`",
                     "%s", detail);
}

/* The pattern is followed from the process's own root and working directory. */
static const char *way_to(const struct subject *subject, const char *directory, const char *shown)
{
    const char *root = own_path(subject, "root");
    if (!*directory)
        return own_path(subject, "cwd");
    const char *chroot = directory[0] == '/' ? NULL : link_text(subject->arena, root);
    /* With the slash, what is no directory gives an error. */
    const char *way = path_under(subject->arena, root, without_chroot(shown, chroot));
    return *way ? arena_format(subject->arena, "%s/", way) : way;
}

static void fail_to_reach(const struct subject *subject, const char *id, const char *shown,
                          int cause)
{
    if (cause == ENOENT)
        check_failed(subject->checks, id,
                     "create it with `mkdir -m 1777`; for a container, mount a volume there",
                     "cores go to %s, which does not exist where the JVM runs", shown);
    else
        check_failed(subject->checks, id,
                     "see that it is a directory which the JVM's user can reach, and ask again as "
                     "that user",
                     "cores go to %s, which cannot be examined (%s)", shown, strerror(cause));
}

static void check_directory(const struct subject *subject)
{
    static const char id[] = "core.directory";
    struct arena *arena = subject->arena;
    char *directory = arena_substring(arena, subject->pattern, strcspn(subject->pattern, "%"));
    char *slash = strrchr(directory, '/');
    *(slash ? slash + 1 : directory) = '\0';
    const char *working = link_text(arena, own_path(subject, "cwd"));
    if (!working) {
        fail_to_reach(subject, id, directory[0] == '/' ? directory : "its working directory",
                      EACCES);
        return;
    }
    const char *shown = directory[0] == '/' ? directory
                        : *directory        ? arena_format(arena, "%s/%s", working, directory)
                                            : working;
    const char *path = way_to(subject, directory, shown);
    struct stat status;
    struct statvfs system;
    if (directory[0] != '/' && ends_with(working, " (deleted)")) {
        check_failed(subject->checks, id,
                     "start the JVM in a directory that lasts; until then, `jvmscope capture` "
                     "takes a core",
                     "cores go under its working directory, which is gone: %s", working);
    } else if (stat(path, &status) != 0 || statvfs(path, &system) != 0) {
        fail_to_reach(subject, id, shown, errno);
    } else if (system.f_flag & ST_RDONLY || !may_write(subject, &status)) {
        check_failed(subject->checks, id,
                     directory[0] == '/' ? "make it writable, or mount a volume there"
                                         : "start the JVM in a directory that it can write to",
                     "cores go to %s, which %s", shown,
                     system.f_flag & ST_RDONLY ? "is on a read-only file system"
                                               : "the JVM's user may not write to");
    } else {
        check_passed(subject->checks, id, "cores go to %s", shown);
        check_space(subject, shown, &system);
    }
}

/* Which bit of the filter a line of /proc/PID/maps comes under, from its permissions on. */
static unsigned long filter_bit(const char *line)
{
    if (!starts_with(line, " r") || !strstr(line, " /"))
        return 0;
    if (!starts_with(line + strlen(" rwx"), "s"))
        return FILE_PRIVATE;
    return ends_with(line, " (deleted)") ? ANONYMOUS_SHARED : FILE_SHARED;
}

/*
 * Private pages that were never touched become holes. A file or shared memory is written whole, as
 * often as it is mapped, and ZGC may map its heap three times.
 */
static uint64_t core_size(const struct subject *subject, unsigned long filter)
{
    uint64_t size = status_bytes(subject, "RssAnon") + status_bytes(subject, "VmSwap") +
                    status_bytes(subject, "HugetlbPages");
    char *maps = system_read(subject->arena, own_path(subject, "maps"));
    if (!maps || !*maps)
        return size + status_bytes(subject, "RssShmem");
    for (char *line; (line = strsep(&maps, "\n")) && *line;) {
        addr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
        /* Private huge pages have been counted. */
        if (filter & filter_bit(line) && !strstr(line, " /anon_hugepage"))
            size += end - start;
    }
    return size;
}

void check_core_settings(struct checks *checks, int pid)
{
    struct arena *arena = checks->arena;
    struct subject subject = {
        .checks = checks,
        .arena = arena,
        .pid = pid,
        .proc = pid ? arena_format(arena, "/proc/%d", pid) : "/proc/self",
        .pattern = first_line(arena, "/proc/sys/kernel/core_pattern") ?: "",
    };
    subject.status = system_read(arena, own_path(&subject, "status"));
    const char *filter_text = first_line(arena, own_path(&subject, "coredump_filter"));
    unsigned long filter = filter_text ? strtoul(filter_text, NULL, 16) : 0;
    subject.size = pid ? core_size(&subject, filter) : USUAL_CORE_SIZE;
    check_pattern(&subject);
    check_limit(&subject, "core.limit", "Max core file size", "core", 'c');
    if (filter_text && *filter_text)
        check_filter(&subject, filter);
    if (pid)
        check_dumpable(&subject);
    if (goes_to_a_program(&subject))
        return;
    check_limit(&subject, "core.file-limit", "Max file size", "fsize", 'f');
    check_directory(&subject);
}
