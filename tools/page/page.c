#include "page/page.h"

#include <sys/stat.h>
#include <time.h>

enum { KILOBYTE = 1000, MOST_NOTES = 40 };

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" JVMSCOPE_PAGE_ASSETS "/" file "\"\n"     \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_style, "page.css");
EMBED(page_script, "page.js");

/* A page has the findings or the groups, never both. */
static const struct {
    const char *id, *title;
    size_t kilobytes;
} sections[SECTION_KINDS] = {
    [SECTION_FINDINGS] = {"findings", "Findings", 300},
    [SECTION_GROUPS] = {"groups", "Groups", 3500},
    [SECTION_CPU] = {"cpu", "CPU", 100},
    [SECTION_WAITS] = {"waits", "Who waits for whom", 200},
    [SECTION_FLAME] = {"flame", "Merged stacks", 800},
    [SECTION_MEMORY] = {"memory", "Memory by part", 50},
    [SECTION_RETAINED] = {"retained", "What holds the heap", 300},
    [SECTION_CRASH] = {"crash", "The crash", 300},
    [SECTION_THREADS] = {"threads", "Threads", 1800},
    [SECTION_VM] = {"vm", "The VM", 400},
    [SECTION_LEFT_OUT] = {"left-out", "Left out", 100},
};

const char *check_page_file(const struct invocation *call)
{
    return equals(option_text(call, "html") ?: "", "-")
               ? "--html takes a file, and cannot write to standard output"
               : NULL;
}

static bool pass_on(const struct error *cause, jvmscope_error *error)
{
    error->code = JVMSCOPE_ERROR_SYSTEM;
    snprintf(error->message, sizeof error->message, "%s", cause->message);
    return false;
}

static bool is_no_target(const struct invocation *call, const char *path, struct error *error)
{
    struct stat output, input;
    for (int i = -1; call->target && i < call->operand_count && stat(path, &output) == 0; i++)
        if (stat(i < 0 ? call->target : call->operands[i], &input) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return fail(error, ERROR_SYSTEM,
                        "%s is a file that is being read, and is never replaced; choose another "
                        "name",
                        path);
    return true;
}

bool page_open(struct invocation *call, jvmscope_error *error)
{
    struct page *page = call->page = checked(calloc(1, sizeof *page));
    page->call = call;
    page->file.descriptor = -1;
    page->redacted = option_given(call, "redact");
    for (size_t i = 0; i < SECTION_KINDS; i++)
        page->sections[i].html.arena = &page->arena;
    const char *path = option_text(call, "html");
    struct error cause;
    return (is_no_target(call, path, &cause) &&
            new_file_open(&page->file, path, option_given(call, "force"), &cause)) ||
           pass_on(&cause, error);
}

void page_close(struct page *page)
{
    if (!page)
        return;
    if (page->screen)
        fclose(page->screen);
    free(page->screen_bytes);
    new_file_discard(&page->file);
    arena_clear(&page->arena);
    free(page);
}

void page_enter(struct page *page, enum section_kind section)
{
    page->current = section;
}

bool page_is_full(const struct page *page)
{
    return page->sections[page->current].html.length >=
           sections[page->current].kilobytes * KILOBYTE;
}

void page_note(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vformat(&page->arena, format, arguments);
    va_end(arguments);
    LIST_EACH (earlier, &page->notes)
        if (equals(*earlier, note))
            return;
    if (page->notes.count < MOST_NOTES)
        LIST_ADD(&page->arena, &page->notes, note);
    else
        page->unlisted_notes++;
}

void page_warn(struct page *page, const char *warning)
{
    if (page->redacted)
        page_note(page, "There were warnings, which may quote the program.");
    else
        page_note(page, "Warning: %s", warning);
}

void page_take_warnings(struct page *page)
{
    for (size_t i = 0; i < jvmscope_warning_count(page->call->session); i++)
        page_warn(page, jvmscope_warning(page->call->session, i));
}

static void add_notes(struct page *page)
{
    page_enter(page, SECTION_LEFT_OUT);
    if (!page->notes.count)
        return;
    page_add(page, "<ul>");
    LIST_EACH (note, &page->notes)
        page_add(page, "<li>%s", *note);
    if (page->unlisted_notes)
        page_add(page, "<li>And %zu more such remarks.", page->unlisted_notes);
    page_add(page, "</ul>");
}

/* Gives how many there are. */
static size_t order_sections(const struct page *page, enum section_kind order[SECTION_KINDS])
{
    size_t count = 0;
    for (enum section_kind kind = 0; kind < SECTION_KINDS; kind++) {
        for (enum section_kind aside = 0; kind == SECTION_VM && aside < kind; aside++)
            if (page->sections[aside].html.length && page->sections[aside].is_aside)
                order[count++] = aside;
        if (page->sections[kind].html.length && !page->sections[kind].is_aside)
            order[count++] = kind;
    }
    return count;
}

/* Even if markup got in, the policy would let it send nothing anywhere. */
static void add_head(struct page *page, struct text *html)
{
    char now[sizeof "2000-01-01 00:00:00 UTC"];
    struct tm parts;
    strftime(now, sizeof now, "%F %T UTC", gmtime_r(&(time_t){time(NULL)}, &parts));
    page_add(page,
             "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
             "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
             "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
             "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
             "<link rel=icon href=data:,><title>%s</title>\n<style>\n",
             page->title);
    text_add(html, page_style);
    page_add(page,
             "</style>\n<header><h1>%s</h1>\n<p class=faint>%s<br>Written by jvmscope %s on %s%s",
             page->title, page->subtitle, jvmscope_version(), now,
             page->redacted ? ", without the program's values, arguments and properties" : "");
}

/* The whole file is put together in the last section's place. */
static struct text assemble(struct page *page)
{
    add_notes(page);
    enum section_kind order[SECTION_KINDS];
    size_t count = order_sections(page, order);
    struct text *html = &page->sections[SECTION_LEFT_OUT].html, notes = *html;
    *html = (struct text){.arena = &page->arena};
    add_head(page, html);
    page_add(page, "\n<nav>");
    for (size_t i = 0; i < count; i++)
        page_add(page, "<a href=#%s>%s</a> ", sections[order[i]].id, sections[order[i]].title);
    page_add(page, "</nav></header>\n<main>\n");
    for (size_t i = 0; i < count; i++) {
        page_add(page, "<section id=%s><h2>%s</h2>\n", sections[order[i]].id,
                 sections[order[i]].title);
        text_add(html, text_string(order[i] == SECTION_LEFT_OUT ? &notes
                                                                : &page->sections[order[i]].html));
        page_add(page, "\n</section>\n");
    }
    page_add(page, "</main>\n<script>\n");
    text_add(html, page_script);
    page_add(page, "</script>\n</html>\n");
    return *html;
}

static bool is_trustworthy(const jvmscope_session *session, jvmscope_error *error)
{
    struct error cause;
    if (session && jvmscope_ran_out_of_memory(session))
        return fail(&cause, ERROR_SYSTEM, OUT_OF_MEMORY_TEXT) || pass_on(&cause, error);
    return !session || jvmscope_check_files(session, error);
}

bool page_write(struct page *page, void (*fill)(struct page *, const void *), const void *report,
                jvmscope_error *error)
{
    struct invocation *call = page->call;
    struct output *out = &call->out;
    out_flush(out);
    FILE *file = out->file;
    int failure = out->failure;
    out->file = page->screen = checked(open_memstream(&page->screen_bytes, &page->screen_size));
    out->colour = true;
    out->failure = 0;
    place_cache_clear(&call->places);
    fill(page, report);
    out->file = file;
    out->failure = failure;

    struct text html = assemble(page);
    const char *path = page->file.path;
    struct error cause;
    if (!is_trustworthy(call->session, error))
        return false;
    if (!new_file_write(&page->file, 0, html.bytes, html.length, &cause) ||
        !new_file_keep(&page->file, &cause))
        return pass_on(&cause, error);
    const struct jvmscope_capture *capture =
        call->session ? jvmscope_target_capture(call->session) : NULL;
    bool has_data = !page->sections[SECTION_CPU].html.length && !(capture && capture->redacted);
    out_plain(&call->err, "jvmscope: wrote ");
    out_text(&call->err, path);
    out_format(&call->err, "%s\n",
               has_data && !page->redacted
                   ? "; it has the program's data, which --redact leaves out"
                   : "");
    return true;
}
