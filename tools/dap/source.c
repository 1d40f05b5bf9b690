/* A frame's source: a file for the editor to open, or text from an archive. */
#include "render/source.h"
#include "dap/server.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Opens the archive at once, because its path may go through /proc/PID, which can vanish. */
static void add_archive(struct server *server, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        OWNED_TEXT problem = formatted("cannot read the sources in %s: %m", path);
        send_output(server, "warning: ", problem);
        return;
    }
    server->zips = checked(reallocarray(server->zips, server->zip_count + 1, sizeof *server->zips));
    server->zips[server->zip_count++] = (struct zip){descriptor, formatted("%s", path), NULL};
}

/* `libjvm` is HOME/lib/server/libjvm.so, or in JDK 8 HOME/jre/lib/amd64/server/libjvm.so. */
static void add_jdk_archive(struct server *server, const char *libjvm)
{
    const char *lib = NULL;
    for (const char *found = libjvm; (found = strstr(found, "/lib/")); found++)
        lib = found;
    if (!lib)
        return;
    int length = (int)(lib - libjvm), jre = (int)strlen("/jre");
    OWNED_TEXT path = length >= jre && strncmp(lib - jre, "/jre", jre) == 0
                          ? formatted("%.*s/src.zip", length - jre, libjvm)
                          : formatted("%.*s/lib/src.zip", length, libjvm);
    if (is_file(path))
        add_archive(server, path);
}

void take_source_archives(struct server *server, const char **source_paths)
{
    const char **kept = source_paths;
    for (; *source_paths; source_paths++) {
        if (is_file(*source_paths))
            add_archive(server, *source_paths);
        else
            *kept++ = *source_paths;
    }
    *kept = NULL;
}

void open_jdk_sources(struct server *server)
{
    const struct jvmscope_modules *modules = jvmscope_modules(server->session);
    for (size_t i = 0; i < modules->count; i++) {
        const char *file = modules->items[i]->file;
        if (file && strcmp(basename(file), "libjvm.so") == 0) {
            add_jdk_archive(server, file);
            break;
        }
    }
}

void close_source_archives(struct server *server)
{
    for (size_t i = 0; i < server->zip_count; i++) {
        close(server->zips[i].descriptor);
        free(server->zips[i].path);
        json_decref(server->zips[i].names);
    }
    free(server->zips);
    server->zips = NULL;
    server->zip_count = 0;
}

/* The same file always gets the same reference, so that the editor opens it once. */
static json_int_t reference_to(struct server *server, size_t index, const char *name)
{
    json_t *names = server->zips[index].names;
    if (!json_is_integer(json_object_get(names, name))) {
        json_array_append_new(server->sources,
                              json_pack("[Io]", (json_int_t)index, json_string_nocheck(name)));
        put_number(names, name, (int64_t)json_array_size(server->sources));
    }
    return json_integer_value(json_object_get(names, name));
}

static bool put_archived(struct server *server, json_t *source, const char *name)
{
    for (size_t i = 0; i < server->zip_count; i++) {
        OWNED_TEXT problem = NULL;
        bool found = zip_has(&server->zips[i], name, &problem);
        if (problem)
            send_output(server, "warning: ", problem);
        if (found) {
            put_number(source, "sourceReference", reference_to(server, i, name));
            put_text(source, "origin", basename(server->zips[i].path));
            return true;
        }
    }
    return false;
}

json_t *frame_source(struct server *server, const jvmscope_frame *frame, int *line)
{
    struct source_place place = source_to_show(frame);
    const char *name = place.name, *found = place.path;
    *line = place.line;
    if (!name || place.line <= 0)
        return NULL;
    if (!found && !jvmscope_frame_class(frame))
        return NULL;
    json_auto_t *source = json_pack("{so}", "name", json_text(basename(name)));
    OWNED_TEXT absolute = found && found[0] != '/' ? realpath(found, NULL) : NULL;
    if (found)
        put_text(source, "path", absolute ? absolute : found);
    return found || put_archived(server, source, name) ? json_incref(source) : NULL;
}

/* Without a source an editor shows "Unknown Source", and with one that it cannot load, an error. */
json_t *stand_in_source(struct server *server, const jvmscope_frame *frame, int *line)
{
    struct source_place place = source_to_show(frame);
    const char *holder = jvmscope_frame_class(frame) ?: jvmscope_frame_module(frame),
               *name = place.name ? basename(place.name) : holder;
    OWNED_TEXT text = NULL;
    if (jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE_METHOD) {
        name = "Native Method";
        text = formatted("%s is a native method.\nThe frames above it are the code that it runs.\n",
                         jvmscope_frame_title(frame));
    } else if (place.name && place.line > 0) {
        text = formatted("%s was not found.\nAdd its directory or archive to \"sourcePaths\".\n",
                         place.name);
    } else {
        text = formatted("No line of %s is known for this frame.\n", holder);
    }
    if (!json_object_get(server->stand_ins, text)) {
        json_array_append_new(server->sources, json_text(text));
        json_object_set_new_nocheck(server->stand_ins, text,
                                    json_integer((json_int_t)json_array_size(server->sources)));
    }
    *line = place.line > 0 ? place.line : 1;
    return json_pack("{sosOss}", "name", json_text(name), "sourceReference",
                     json_object_get(server->stand_ins, text), "origin", "no source");
}

void on_source(struct request *request)
{
    const struct server *server = request->server;
    const json_t *number = json_object_get(argument(request, "source"), "sourceReference")
                               ?: argument(request, "sourceReference");
    const json_t *entry = json_array_get(server->sources, (size_t)json_integer_value(number) - 1);
    if (!entry) {
        refuse(request, formatted("that source was not found; add its directory or archive to "
                                  "\"sourcePaths\""));
        return;
    }
    if (json_is_string(entry)) {
        put_text(request->body, "content", json_string_value(entry));
        put_text(request->body, "mimeType", "text/plain");
        return;
    }
    OWNED_TEXT text = zip_read(&server->zips[json_integer_value(json_array_get(entry, 0))],
                               json_string_value(json_array_get(entry, 1)), &request->failure);
    put_text(request->body, "content", text);
    put_text(request->body, "mimeType", "text/x-java-source");
}
