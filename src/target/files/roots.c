/* Where a path of the target's leads on this machine. */
#include "target/files/roots.h"

#include "base/text.h"
#include "target/backend.h"
#include "target/files/local_file.h"

#include <limits.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; /* as in the kernel */

const char *link_text(struct arena *arena, const char *path)
{
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text);
    return length > 0 ? arena_substring(arena, text, length) : NULL;
}

void target_take_root(struct target *target, int tid)
{
    SCRATCH_ARENA(scratch);
    const char *root = arena_format(&scratch, "/proc/%d/root", tid);
    const char *shown_as = link_text(&scratch, root);
    const char *mounts = arena_format(&scratch, "/proc/%d/ns/mnt", tid);
    if (!shown_as || (is_same_file(root, "/") && is_same_file(mounts, "/proc/self/ns/mnt")))
        return;
    target->root = arena_string(&target->arena, root);
    target->root_shown_as = equals(shown_as, "/") ? NULL : arena_string(&target->arena, shown_as);
}

const char *path_under(struct arena *arena, const char *root, const char *path)
{
    const char *done = "", *left = path;
    for (int links = 0; *(left += strspn(left, "/"));) {
        int length = (int)strcspn(left, "/");
        const char *next = arena_format(arena, "%s/%.*s", done, length, left);
        left += length;
        if (strlen(next) >= PATH_MAX || links > MAX_LINKS)
            return "";
        const char *link = link_text(arena, arena_format(arena, "%s%s", root, next));
        if (link) {
            links++;
            done = link[0] == '/' ? "" : done;
            left = arena_format(arena, "%s%s", link, left);
        } else if (ends_with(next, "/..")) {
            done = arena_substring(arena, done, *done ? strrchr(done, '/') - done : 0);
        } else if (!ends_with(next, "/.")) {
            done = next;
        }
    }
    return arena_format(arena, "%s%s", root, done);
}

const char *without_chroot(const char *path, const char *chroot)
{
    size_t length = chroot && starts_with(path, chroot) ? strlen(chroot) : 0;
    return !path[length] || path[length] == '/' ? path + length : path;
}

const char *target_path_in_root(const struct target *target, struct arena *arena, const char *path)
{
    if (!target->root)
        return path;
    return path_under(arena, target->root, without_chroot(path, target->root_shown_as));
}

string_list target_sysroot_paths(const struct target *target, struct arena *arena, const char *path)
{
    string_list found = {0};
    /* A sysroot's links may be the target's own, or the user's, which lead out of it. */
    if (target->paths->sysroot) {
        LIST_ADD(arena, &found, path_under(arena, target->paths->sysroot, path));
        LIST_ADD(arena, &found, arena_format(arena, "%s%s", target->paths->sysroot, path));
    }
    return found;
}

string_list target_local_paths(const struct target *target, struct arena *arena, const char *path)
{
    if (path[0] != '/' || strlen(path) >= PATH_MAX)
        return (string_list){0};
    string_list found = target_sysroot_paths(target, arena, path);
    /* Each tail of the path, so that a library path can also name a whole JDK that has moved. */
    LIST_EACH (directory, &target->paths->library_paths)
        for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
            LIST_ADD(arena, &found, arena_format(arena, "%s%s", *directory, tail));
    if (target->root)
        LIST_ADD(arena, &found, target_path_in_root(target, arena, path));
    /* Even for a container, whose debug files may be installed outside it. */
    LIST_ADD(arena, &found, path);
    return found;
}
