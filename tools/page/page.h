/*
 * One HTML file that loads nothing else. Each section has a budget of bytes, and the budgets
 * together keep the file under 5 MB.
 */
#pragma once

#include "base/list.h"
#include "base/new_file.h"
#include "command/command.h"

enum section_kind {
    SECTION_FINDINGS,
    SECTION_GROUPS,
    SECTION_CPU,
    SECTION_WAITS,
    SECTION_FLAME,
    SECTION_MEMORY,
    SECTION_RETAINED,
    SECTION_CRASH,
    SECTION_THREADS,
    SECTION_VM,
    SECTION_LEFT_OUT,
    SECTION_KINDS
};

struct page {
    struct invocation *call;
    struct arena arena;
    struct new_file file;
    bool redacted;
    const char *title, *subtitle;
    struct section {
        struct text html;
        bool is_aside; /* it bears on no finding, and so follows the threads */
    } sections[SECTION_KINDS];
    enum section_kind current;
    string_list notes;
    size_t unlisted_notes;
    /* While the page is written, `call->out` writes here. */
    FILE *screen;
    char *screen_bytes;
    size_t screen_size;
};

/* A command's `check`. */
const char *check_page_file(const struct invocation *call);
/* Sets `call->page`. It fails now if the file that --html names could not be written later. */
bool page_open(struct invocation *call, jvmscope_error *error);
/* Runs `fill`, and gives the file its name. */
bool page_write(struct page *page, void (*fill)(struct page *, const void *), const void *report,
                jvmscope_error *error);
/* NULL is allowed. */
void page_close(struct page *page);

/* What is added from now on goes there. A section that stays empty is not shown. */
void page_enter(struct page *page, enum section_kind section);
/* Whether the current section has used its budget. Every loop over a target's data asks. */
bool page_is_full(const struct page *page);

/*
 * Markup, with %s, %zu, %.1f, %.3f and %%. Every %s is escaped, and cut if it is very long, so
 * there is no way for a target's text to become markup.
 */
void page_add(struct page *page, const char *format, ...) PRINTF_LIKE(2);
/* Adds what has been written to `call->out` since the last time, with its colours. */
void page_add_screen(struct page *page, const char *style);
/* A row of a bar chart. */
void page_add_bar(struct page *page, const char *label, double share, const char *amount);

/* A sentence for the list of what the page leaves out. */
void page_note(struct page *page, const char *format, ...) PRINTF_LIKE(2);
/* A warning may quote the target, so a redacted page says only that there was one. */
void page_warn(struct page *page, const char *warning);
/* Those of the session's present moment. */
void page_take_warnings(struct page *page);
