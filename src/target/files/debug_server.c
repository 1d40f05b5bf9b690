#include "target/files/debug_server.h"

#include "base/lazy.h"
#include "target/backend.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_BUILD_ID_SIZE = 64 }; /* libdebuginfod's */

const char *debug_servers(void)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    return urls && urls[strspn(urls, " ")] ? urls : NULL;
}

static bool connect_client(struct target *target)
{
    const struct libdebuginfod *library = load_libdebuginfod();
    if (!target->debug_client && library)
        target->debug_client = library->begin();
    if (!target->debug_client) {
        warn(target->facts.warnings, "DEBUGINFOD_URLS is set, but " NO_LIBDEBUGINFOD);
        target->debug_servers_failed = true;
    }
    return target->debug_client;
}

static int request(debuginfod_client *client, enum download kind, struct build_id id,
                   const char *source, char **path)
{
    const struct libdebuginfod *library = load_libdebuginfod();
    if (kind == DOWNLOAD_SOURCE)
        return library->find_source(client, id.bytes, (int)id.size, source, path);
    return (kind == DOWNLOAD_EXECUTABLE ? library->find_executable : library->find_debuginfo)(
        client, id.bytes, (int)id.size, path);
}

const char *debug_server_fetch(struct target *target, enum download kind, struct build_id id,
                               const char *source)
{
    if (!id.size || id.size > MAX_BUILD_ID_SIZE || (source && source[0] != '/') ||
        !debug_servers() || target->holds_process || target->debug_servers_failed ||
        !connect_client(target))
        return NULL;
    char *path = NULL;
    int result = request(target->debug_client, kind, id, source, &path);
    const char *kept = result >= 0 && path ? arena_string(&target->arena, path) : NULL;
    free(path);
    if (result >= 0) {
        close(result);
    } else if (result != -ENOENT && result != -EFBIG && result != -ENAMETOOLONG) {
        /* Each further file would wait for the same timeout. */
        target->debug_servers_failed = true;
        warn(target->facts.warnings,
             "debuginfod failed (%s), so nothing more is downloaded; check DEBUGINFOD_URLS, or "
             "unset it",
             strerror(-result));
    }
    return kept;
}

void debug_server_close(struct target *target)
{
    if (target->debug_client)
        load_libdebuginfod()->end(target->debug_client);
}
