#include "api/log.h"

#include "analysis/crash/logged_crash.h"
#include "base/text.h"

enum { MOST_FILES = 32 };

void api_open_log(jvmscope_session *session)
{
    session->target = target_open_files(&(string_list){0}, &session->paths, &session->warnings);
    session->native = native_open(session->target);
    session->vm = open_logged_vm(session->log, session->target, session->native);
    thread_list threads = logged_threads(session->vm, session->log);
    const thread_list *kept = API_KEEP(session, threads);
    session->moment = (struct moment){.begun = true, .threads = {kept, kept}};
}

bool jvmscope_is_log(const jvmscope_session *session)
{
    return session->log;
}

static struct logged_file file_named(jvmscope_session *session, const char *name)
{
    LIST_EACH (file, &session->logged_files)
        if (equals(file->name, name))
            return *file;
    struct logged_file file = {.name = name};
    if (session->logged_files.count == MOST_FILES)
        return file;
    LIST_ADD(&session->arena, &session->logged_files, file);
    file = open_logged_file(session->vm, session->log, name);
    return session->logged_files.items[session->logged_files.count - 1] = file;
}

const struct logged_place *api_logged_place(jvmscope_session *session, const struct frame *frame)
{
    struct logged_place *place = API_KEEP(session, *frame->logged);
    if (place->module) {
        struct logged_file file = file_named(session, place->module);
        complete_place(&file, place, !frame->interrupted);
    }
    return place;
}

const struct jvmscope_info *api_logged_info(jvmscope_session *session)
{
    const struct error_log *log = session->log;
    const struct cpu *cpu = logged_cpu(log);
    const char *dash = log->platform ? strchr(log->platform, '-') : NULL;
    struct jvmscope_info info = {
        .pid = log->pid,
        .cpu = cpu    ? cpu->name
               : dash ? dash + 1
                      : "unknown",
        .collector = log->collector,
        .command_line =
            log->arguments && *log->arguments
                ? arena_format(api_arena(session), "%s %s", log->arguments, log->command ?: "")
                : log->command,
        .thread_count = log->thread_count,
        .compression = log->compression};
    info.command_line = unless_withheld(session->vm, info.command_line);
    return API_KEEP(session, info);
}

/* Those that have frames. No other file could be proved, or is of any use. */
const struct jvmscope_modules *api_logged_modules(jvmscope_session *session)
{
    const struct error_log *log = session->log;
    LIST_EACH (frame, log->native_frames.count ? &log->native_frames : &log->problematic)
        if (frame->place.module)
            file_named(session, frame->place.module);
    const struct jvmscope_module **items =
        API_ITEMS(session, struct jvmscope_module, session->logged_files.count);
    struct jvmscope_modules report = {.items = items};
    LIST_EACH (file, &session->logged_files) {
        const struct logged_mapping *mapping = logged_library(log, file->name);
        struct jvmscope_module item = {.path = mapping ? mapping->path : file->name,
                                       .file = file->path};
        if (!file->path) {
            item.problem = arena_format(
                api_arena(session), "%s was not found, or cannot be proved to be the one that ran",
                item.path);
            item.remedy = "give a folder of originals with --lib-path";
        }
        items[report.count++] = API_KEEP(session, item);
    }
    return API_KEEP(session, report);
}

listing_list api_logged_code(const jvmscope_frame *frame, size_t count)
{
    jvmscope_session *session = frame->thread->session;
    const struct error_log *log = session->log;
    const struct cpu *cpu = logged_cpu(log);
    struct arena *arena = api_arena(session);
    struct listing listing = {.name = jvmscope_frame_title(frame)};
    struct instruction next = {.address = log->pc, .falls_through = true};
    const uint8_t *bytes;
    for (size_t size; cpu && api_frame(frame)->interrupted && listing.lines.count <= count &&
                      next.falls_through &&
                      (bytes = logged_code_at(log, next.address + next.length, &size)) &&
                      cpu->decode(bytes, size, next.address + next.length, &next);) {
        const char *problem = cpu->spell(bytes, &next);
        if (problem)
            warn(&session->warnings, "%s", problem);
        LIST_ADD(arena, &listing.lines,
                 (struct code_line){.address = next.address,
                                    .bytes = bytes,
                                    .length = next.length,
                                    .text = arena_string(arena, next.text),
                                    .current = !listing.lines.count});
    }
    listing_list listings = {0};
    LIST_ADD(arena, &listings, listing);
    return listings;
}

const struct jvmscope_frame_layout *api_logged_layout(const jvmscope_frame *frame)
{
    jvmscope_session *session = frame->thread->session;
    const struct error_log *log = session->log;
    const struct jvmscope_word **items =
        API_ITEMS(session, struct jvmscope_word, log->registers.count);
    struct jvmscope_frame_layout report = {.registers = items};
    for (size_t i = 0; api_frame(frame)->interrupted && i < log->registers.count; i++) {
        const struct logged_register *each = &log->registers.items[i];
        struct jvmscope_word word = {.name = each->name, .readable = true, .value = each->value};
        items[report.register_count++] = API_KEEP(session, word);
    }
    return API_KEEP(session, report);
}
