#include "dap/zip.h"

#include "base/lazy.h"

#include <locale.h>
#include <unistd.h>

enum { MAX_SOURCE_SIZE = 16 << 20, BLOCK_SIZE = 1024 };

static char *damage(const struct zip *zip, struct archive *archive)
{
    return formatted("cannot read the sources in %s: %s", zip->path,
                     load_libarchive()->error_string(archive) ?: "it is damaged");
}

static struct archive *begin(const struct zip *zip, char **problem)
{
    if (!load_libarchive()) {
        *problem = formatted("cannot read the sources in %s: " NO_LIBARCHIVE, zip->path);
        return NULL;
    }
    /* libarchive gives names in the locale's encoding. */
    setlocale(LC_CTYPE, "C.UTF-8");
    struct archive *archive = checked(load_libarchive()->read_new());
    load_libarchive()->read_support_format_zip_seekable(archive);
    lseek(zip->descriptor, 0, SEEK_SET);
    if (load_libarchive()->read_open_fd(archive, zip->descriptor, BLOCK_SIZE) == ARCHIVE_OK)
        return archive;
    *problem = damage(zip, archive);
    load_libarchive()->read_free(archive);
    return NULL;
}

/* Since JDK 9, src.zip has a directory for each module. No package's directory has a dot. */
static const char *without_module(const char *path)
{
    size_t length = strcspn(path, "/");
    return path[length] && memchr(path, '.', length) ? path + length + 1 : path;
}

/* The next entry's name; NULL at the end. */
static const char *next(const struct zip *zip, struct archive *archive,
                        struct archive_entry **entry, char **problem)
{
    int status = load_libarchive()->read_next_header(archive, entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        return without_module(load_libarchive()->entry_pathname(*entry) ?: "");
    if (status != ARCHIVE_EOF)
        *problem = damage(zip, archive);
    return NULL;
}

bool zip_has(struct zip *zip, const char *name, char **problem)
{
    struct archive *archive = zip->names ? NULL : begin(zip, problem);
    if (!zip->names)
        zip->names = checked(json_object());
    if (archive) {
        struct archive_entry *entry;
        for (const char *found; (found = next(zip, archive, &entry, problem));)
            put(zip->names, found, json_true());
        load_libarchive()->read_free(archive);
    }
    return json_object_get(zip->names, name);
}

static char *read_entry(const struct zip *zip, struct archive *archive, int64_t size,
                        char **problem)
{
    if (size < 0 || size > MAX_SOURCE_SIZE) {
        *problem = formatted("that file in %s is too large to be source", zip->path);
        return NULL;
    }
    /* Asking for more than there is makes libarchive reach the checksum. */
    char *text = checked(calloc((size_t)size + 1, 1));
    if (load_libarchive()->read_data(archive, text, (size_t)size + 1) == size)
        return text;
    *problem = damage(zip, archive);
    free(text);
    return NULL;
}

char *zip_read(const struct zip *zip, const char *name, char **problem)
{
    struct archive *archive = begin(zip, problem);
    if (!archive)
        return NULL;
    struct archive_entry *entry;
    const char *found;
    while ((found = next(zip, archive, &entry, problem)) && strcmp(found, name) != 0)
        continue;
    char *text =
        found ? read_entry(zip, archive, load_libarchive()->entry_size(entry), problem) : NULL;
    if (!found && !*problem)
        *problem = formatted("%s is no longer in %s", name, zip->path);
    load_libarchive()->read_free(archive);
    return text;
}
