/* What the front ends read from other programs. */
#include "dap/wire.h"
#include "fuzz.h"
#include "run/report.h"
#include "sweep/verdict.h"

static void fuzz_dap_framing(struct arena *arena, struct cursor *input)
{
    if (!input->size)
        return;
    struct wire wire = {
        .in = fmemopen(arena_copy(arena, input->bytes, input->size), input->size, "r")};
    json_t *message;
    char *problem = NULL;
    for (size_t count = 0; wire_read(&wire, &message, &problem); count++) {
        REQUIRE(!message != !problem && count <= input->size);
        json_decref(message);
        free(problem);
        problem = NULL;
    }
    fclose(wire.in);
}

static void seed_dap_framing(UNUSED struct arena *arena)
{
    SEED_TEXT("Content-Length: 9\r\n\r\n{\"seq\":1}content-length:2\nOther: x\n\n{}");
    SEED_TEXT("garbage\r\n\r\nContent-Length: 99999999\r\n\r\n{}");
}

FUZZ_TARGET(dap_framing)

static void check_incident(UNUSED void *context, const struct incident *incident)
{
    REQUIRE(incident->headline && incident->text && strlen(incident->fingerprint) == 16);
}

/* Each zero byte ends one of the sanitizer's writes. No process has pid 0, so none is read. */
static void fuzz_sanitizer_report(struct arena *arena, struct cursor *input)
{
    static const struct command command = {.name = "run"};
    static struct invocation call = {.command = &command};
    call.err.file = stderr;
    const struct observer observer = {.call = &call, .tell = check_incident};
    struct jvm jvm = {.observer = &observer};
    struct report report = {0};
    while (cursor_left(input)) {
        const char *text = rest_as_text(
            arena, &(struct cursor){input->bytes, input->size, input->position, false});
        bool stands = !report.headline && !has_headline(text);
        OWNED_TEXT edited = report_edit(&report, &jvm, 0, text);
        REQUIRE(!stands || !edited || strchr(text, '\033'));
        cursor_take(input, strlen(text) + 1);
    }
    report_clear(&report);
}

static void seed_sanitizer_report(UNUSED struct arena *arena)
{
    SEED_TEXT("a.c:3:5: runtime error: division by zero\n\0    #0 0x7f01 in Java_A_f a.c:3\n\0"
              "    #1 0x7f02  (<unknown module>)\n\n\0SUMMARY: UndefinedBehaviorSanitizer: x\n");
    SEED_TEXT("\033[1m\033[31m==12==ERROR: AddressSanitizer: heap-use-after-free on 0x60\n\033[0m\0"
              "    #0 0x10 in f (/l.so+0x10)\n\nfreed by thread T1 here:\n"
              "    #0 0x20 in free\n    #1 0x30  (<unknown module>)\n\n");
}

FUZZ_TARGET(sanitizer_report)

static void fuzz_flag_ranges(struct arena *arena, struct cursor *input)
{
    const char *text = rest_as_text(arena, input);
    struct flag_values values = values_to_try(text, (const char *const[]){NULL});
    REQUIRE(values.flags <= values.declared && values.count <= 4 * values.flags);
    for (size_t i = 0; i < values.count; i++)
        REQUIRE(!strchr(values.items[i].flag, '=') && !strchr(values.items[i].value, ' '));
    flag_values_free(&values);
    has_refusal(text, "usual\n");
    free(telling_line(text, "usual\n"));
}

static void seed_flag_ranges(UNUSED struct arena *arena)
{
    SEED_TEXT("[Global flags ranges]\n intx Tier3LoadFeedback [ -1 ... 2147483647 ] {product}\n"
              "uint64_t MaxRAM [ 0 ... 18446744073709551615 ] {diagnostic} {default}\n"
              "double Ratio [ 0.000 ... 100.000 ] {experimental}\nbool UseG1GC [ ... ]\n");
    SEED_TEXT("usual\nImproperly specified VM option 'A=1'\nError: Could not create the Java\n");
}

FUZZ_TARGET(flag_ranges)
