/* Finds a frame's source file on this machine. */
#include "api/api.h"
#include "target/files/local_file.h"
#include "vm/mapped_lines.h"

const char *api_source_name(struct arena *arena, const char *class, const char *file)
{
    if (!file || !class)
        return file;
    /* A class file can claim any source, and must not lead out of the source paths. */
    if (strchr(file, '/'))
        return NULL;
    const char *dot = strrchr(class, '.');
    int package = dot ? (int)(dot + 1 - class) : 0;
    char *name = arena_format(arena, "%.*s%s", package, class, file);
    for (int i = 0; i < package; i++)
        if (name[i] == '.')
            name[i] = '/';
    return name;
}

const char *jvmscope_frame_source_name(const jvmscope_frame *frame)
{
    API_GUARD(frame->thread->session, NULL, NULL);
    return api_source_name(api_arena(frame->thread->session), jvmscope_frame_class(frame),
                           jvmscope_frame_file(frame));
}

static const char *find_under(const jvmscope_session *session, const char *root, const char *name)
{
    SCRATCH_ARENA(scratch);
    LIST_EACH (directory, &session->paths.source_paths) {
        const char *path = arena_format(&scratch, "%s/%s%s", *directory, root, name);
        if (is_file_with_contents(path))
            return arena_string(api_arena(session), path);
    }
    return NULL;
}

static const char *find_java(const jvmscope_session *session, const char *name)
{
    static const char *const roots[] = {
        "", "src/", "src/main/java/", "src/test/java/", "src/main/kotlin/", "src/test/kotlin/"};
    const char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(roots) && !path; i++)
        path = find_under(session, roots[i], name);
    return path;
}

static const char *find_native(const jvmscope_frame *frame, const char *name)
{
    jvmscope_session *session = frame->thread->session;
    struct module *module = native_module_at(session->native, frame_lookup_pc(api_frame(frame)));
    return module ? module_source_file(session->native, module, api_arena(session), name) : NULL;
}

const char *jvmscope_frame_source_path(const jvmscope_frame *frame)
{
    API_GUARD(frame->thread->session, NULL, NULL);
    const char *name = jvmscope_frame_source_name(frame);
    if (!name)
        return NULL;
    return jvmscope_frame_class(frame) ? find_java(frame->thread->session, name)
                                       : find_native(frame, name);
}

const struct jvmscope_mapped_line *api_mapped_line(struct vm *vm, const struct java_method *method,
                                                   int line)
{
    const struct mapped_line *mapped = method ? vm_mapped_line(vm, method, line) : NULL;
    if (!mapped)
        return NULL;
    struct jvmscope_mapped_line report = {.text = mapped_line_text(&vm->arena, mapped),
                                          .stratum = mapped->stratum,
                                          .file = mapped->file,
                                          .source_name = mapped->source_name,
                                          .line = mapped->line,
                                          .call_file = mapped->call_file,
                                          .call_line = mapped->call_line};
    return arena_copy(&vm->arena, &report, sizeof report);
}

const struct jvmscope_mapped_line *jvmscope_frame_mapped_line(const jvmscope_frame *frame)
{
    const struct java_method *method = api_frame(frame)->method;
    if (!method || !method->holder->debug_extension)
        return NULL;
    API_GUARD(frame->thread->session, NULL, NULL);
    return api_mapped_line(frame->thread->session->vm, method, jvmscope_frame_line(frame));
}

const char *jvmscope_frame_mapped_path(const jvmscope_frame *frame)
{
    const struct jvmscope_mapped_line *mapped = jvmscope_frame_mapped_line(frame);
    if (!mapped || !mapped->source_name)
        return NULL;
    API_GUARD(frame->thread->session, NULL, NULL);
    return find_java(frame->thread->session, mapped->source_name);
}
