#include "run/report.h"

#include "run/draft.h"
#include "run/settings.h"

#include <ctype.h>

#define UBSAN_MARK ": runtime error: "

static char *without_colour(const char *text)
{
    char *plain = formatted("%s", text), *end = plain;
    for (; *text; text++) {
        size_t length = starts_with(text, "\033[") ? 2 + strspn(text + 2, "0123456789;") : 0;
        if (length && text[length] == 'm')
            text += length;
        else
            *end++ = *text;
    }
    *end = '\0';
    return plain;
}

/* Of "==12==ERROR: AddressSanitizer: double-free on...", what follows "ERROR: "; or NULL. */
static const char *tool_and_error(const char *plain)
{
    const char *mark = strstr(plain, "==ERROR: ");
    return mark && strstr(mark, "Sanitizer") ? mark + strlen("==ERROR: ") : NULL;
}

bool has_headline(const char *text)
{
    if (!strstr(text, "runtime error: ") && !strstr(text, "Sanitizer"))
        return false;
    OWNED_TEXT plain = without_colour(text);
    return strstr(plain, UBSAN_MARK) || tool_and_error(plain);
}

void report_clear(struct report *report)
{
    free(report->headline);
    printed_stack_clear(&report->printed);
    *report = (struct report){0};
}

/*
 * A UBSan report is identified by its place in the source, which UBSan reports only once. Without a
 * place, a report is identified by the kind of error and the innermost functions.
 */
static char *fingerprint(const char *headline, const char *functions)
{
    const char *mark = strstr(headline, UBSAN_MARK);
    const char *end = mark ?: strchrnul(headline, ' ');
    for (int words = 0; !mark && *end && words < 2 && !starts_with(end, " 0x"); words++)
        end = strchrnul(end + 1, ' ');
    bool has_place = mark && mark > headline && isdigit((unsigned char)mark[-1]);
    OWNED_TEXT identity =
        formatted("%.*s%s", (int)(end - headline), headline, has_place ? "" : functions);
    return fingerprint_of(identity);
}

static void give_stack(struct report *report, struct jvm *jvm, pid_t tid, struct output *out)
{
    struct incident incident = {.headline = formatted("%s", report->headline)};
    OWNED_TEXT functions = read_reporting_stack(jvm, tid, &report->printed, &incident);
    incident.fingerprint = fingerprint(incident.headline, functions);
    jvm->report_is_fatal |=
        incident.fatal || (strstr(incident.headline, UBSAN_MARK) && ubsan_halts(jvm->pid));
    out_plain(out, incident.text);
    jvm->observer->tell(jvm->observer->context, &incident);
    incident_clear(&incident);
    report->wants_stack = false;
}

static void begin_report(struct report *report, struct jvm *jvm, const char *line)
{
    OWNED_TEXT plain = without_colour(line);
    const char *headline = tool_and_error(plain) ?: plain;
    report_clear(report);
    report->headline = formatted("%.*s", (int)strcspn(headline, "\n"), headline);
    /* Leaks are reported at exit with the stacks of their allocations, not the current stack. */
    report->wants_stack = !starts_with(headline, "LeakSanitizer");
    jvm->report_is_fatal |= !report->wants_stack;
}

static void end_stack(struct report *report, struct jvm *jvm, pid_t tid, struct output *out)
{
    if (report->wants_stack)
        give_stack(report, jvm, tid, out);
    else if (!report->has_early_stack)
        write_past_stack(jvm, &report->printed, out);
    report->has_early_stack = false;
    printed_stack_clear(&report->printed);
}

static void edit_line(struct report *report, struct jvm *jvm, pid_t tid, const char *line,
                      struct output *out)
{
    if (report->headline && printed_stack_add(&report->printed, line))
        return;
    if (report->printed.count)
        end_stack(report, jvm, tid, out);
    if (starts_with(line, "SUMMARY: ")) {
        if (report->wants_stack) {
            give_stack(report, jvm, tid, out);
            out_newline(out);
        }
        report_clear(report);
    } else if (has_headline(line)) {
        begin_report(report, jvm, line);
    }
    out_plain(out, line);
}

char *report_edit(struct report *report, struct jvm *jvm, pid_t tid, const char *text)
{
    struct draft *draft = draft_begin(jvm->observer->call, NULL);
    struct output *out = &draft->call.out;
    for (const char *rest = text; *rest;) {
        size_t length = strcspn(rest, "\n");
        OWNED_TEXT line = formatted("%.*s", (int)length + 1, rest);
        edit_line(report, jvm, tid, line, out);
        rest += strlen(line);
    }
    /* If a script replaced our options, UBSan may print no stack or summary: add the stack now. */
    if (report->wants_stack && has_headline(text) && strstr(report->headline, UBSAN_MARK) &&
        !ubsan_ends_its_reports(jvm->pid)) {
        give_stack(report, jvm, tid, out);
        out_newline(out);
        report->has_early_stack = true;
    }
    char *edited = draft_end(draft);
    if (strcmp(edited, text) != 0)
        return edited;
    free(edited);
    return NULL;
}
