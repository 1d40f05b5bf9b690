#include "sweep/scratch.h"

#include "command/output.h"

#include <dirent.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "jvmscope-sweep-"

char *scratch_make(void)
{
    const char *root = getenv("TMPDIR");
    OWNED_TEXT parent = realpath(root && *root ? root : P_tmpdir, NULL);
    OWNED_TEXT path = parent ? formatted("%s/" PREFIX "XXXXXX", parent) : NULL;
    return path && mkdtemp(path) ? formatted("%s", path) : NULL;
}

static size_t parents_needed(char *const *command)
{
    size_t most = 0;
    for (; *command; command++) {
        size_t count = 0;
        for (const char *at = *command; (at = strstr(at, "..")); at += strlen(".."))
            count++;
        most = count > most ? count : most;
    }
    return most;
}

/* An entry that is there already stays. */
static void link_entries(const char *directory)
{
    DIR *entries = opendir(*directory ? directory : "/");
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        OWNED_TEXT target = formatted("%s/%s", directory, entry->d_name);
        if (!starts_with(entry->d_name, PREFIX) && symlink(target, entry->d_name) != 0)
            continue;
    }
    if (entries)
        closedir(entries);
}

bool scratch_enter(const char *scratch, char *const *command)
{
    OWNED_TEXT home = getcwd(NULL, 0);
    if (!home || chdir(scratch) != 0)
        return false;
    setenv("TMPDIR", scratch, true);
    char *end = strchr(home, '\0');
    for (size_t up = parents_needed(command); up && end > home; up--)
        end = memrchr(home, '/', end - home);
    for (;;) {
        OWNED_TEXT level = formatted("%.*s", (int)(end - home), home);
        char *next = *end && end[1] ? strchrnul(end + 1, '/') : NULL;
        OWNED_TEXT below = next ? formatted("%.*s", (int)(next - end - 1), end + 1) : NULL;
        if (below && mkdir(below, S_IRWXU) != 0)
            return false;
        link_entries(level);
        if (!below)
            break;
        if (chdir(below) != 0)
            return false;
        end = next;
    }
    OWNED_TEXT here = getcwd(NULL, 0);
    return here && setenv("PWD", here, true) == 0;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *walk)
{
    remove(path);
    return 0;
}

void scratch_remove(const char *scratch)
{
    enum { OPEN_DIRECTORIES = 16 };
    nftw(scratch, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
