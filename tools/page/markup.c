/* The only ways for text to get onto a page. */
#include "page/page.h"

enum { LONGEST_TEXT = 1000 }; /* in bytes, of one text or one line of a screen */

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void add_escaped(struct text *html, const char *text, size_t length, size_t most)
{
    size_t kept = min_u64(length, most);
    while (kept && kept < length && continues_character(text[kept]))
        kept--;
    for (size_t i = 0; i < kept; i++) {
        if (strchr("<>&\"'", text[i]))
            text_format(html, "&#%d;", text[i]);
        else
            text_add_char(html, text[i]);
    }
    text_add(html, kept < length ? "&hellip;" : "");
}

static void add_text(struct text *html, const char *text)
{
    OWNED_TEXT escaped = escaped_if_needed(text, JVMSCOPE_ESCAPE_CONTROLS);
    add_escaped(html, escaped ?: text, strlen(escaped ?: text), LONGEST_TEXT);
}

void page_add(struct page *page, const char *format, ...)
{
    struct text *html = &page->sections[page->current].html;
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark; (mark = strchr(format, '%')); format = strpbrk(mark + 1, "suf%") + 1) {
        text_add_bytes(html, format, (size_t)(mark - format));
        if (mark[1] == 's')
            add_text(html, va_arg(arguments, const char *));
        else if (mark[1] == 'z')
            text_format(html, "%zu", va_arg(arguments, size_t));
        else if (mark[1] == '.')
            text_format(html, "%.*f", mark[2] - '0', va_arg(arguments, double));
        else
            text_add_char(html, '%');
    }
    va_end(arguments);
    text_add(html, format);
}

/* `line` has no control characters but those of out_style. */
static void add_line(struct text *html, const char *line, const char *end)
{
    bool styled = false;
    for (size_t room = LONGEST_TEXT; line < end && room;) {
        if (*line == '\033') {
            enum style style = style_of_sequence(&line);
            text_add(html, styled ? "</i>" : "");
            if ((styled = style != STYLE_NONE))
                text_format(html, "<i class=s%d>", style);
            continue;
        }
        size_t length = strcspn(line, "\033\n");
        add_escaped(html, line, length, room);
        room -= min_u64(room, length);
        line += length;
    }
    text_add(html, styled ? "</i>\n" : "\n");
}

void page_add_screen(struct page *page, const char *style)
{
    struct output *out = &page->call->out;
    out_bytes(out, "", 1);
    out_flush(out);
    out->column = 0;
    if (out->failure)
        out_of_memory();
    rewind(page->screen);
    const char *line = page->screen_bytes + strspn(page->screen_bytes, "\n");
    if (!*line)
        return;
    page_add(page, "<pre class=%s>", style);
    for (const char *end; *line && !page_is_full(page); line = end + !!*end)
        add_line(&page->sections[page->current].html, line, end = strchrnul(line, '\n'));
    if (*line) {
        page_add(page, "&hellip;");
        page_note(page, "A long listing was cut, where it ends in an ellipsis.");
    }
    page_add(page, "</pre>");
}

void page_add_bar(struct page *page, const char *label, double share, const char *amount)
{
    page_add(page, "<span class=bar style=--w:%.3f><span>%s</span><b>%s</b></span>", share, label,
             amount);
}
