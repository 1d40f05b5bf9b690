#include "base/text.h"
#include "findings/causes/cause.h"

enum { SEARCHED_FRAMES = 96, LONGEST_CYCLE = 24, REPEATS = 3, SHOWN_FRAMES = 8 };
enum { PROBE_REACH = 256 << 10 }; /* a method tests the stack this far ahead, at most */

static const char *name_of(struct vm *vm, const struct frame *frame)
{
    struct native_symbol symbol;
    if (frame->method)
        return arena_format(&vm->arena, "%s.%s", frame->method->holder->name, frame->method->name);
    if (frame->is_logged)
        return frame->logged->function
                   ?: arena_format(&vm->arena, "%s+" ADDR_FORMAT, frame->logged->module ?: "",
                                   frame->logged->module ? frame->logged->offset : frame->pc);
    if (frame->kind == FRAME_NATIVE &&
        native_symbol_at(vm->native, frame_lookup_pc(frame), &symbol))
        return symbol.name;
    return frame->stub_name ?: arena_format(&vm->arena, ADDR_FORMAT, frame->pc);
}

static bool repeats(const string_list *names, size_t start, size_t length)
{
    bool same = start + REPEATS * length <= names->count;
    for (size_t i = start; same && i < start + (REPEATS - 1) * length; i++)
        same = equals(names->items[i], names->items[i + length]);
    return same;
}

/* Callers first, as in "a > b > a". NULL if nothing recurs. */
static const char *find_cycle(struct vm *vm, const struct crash *crash)
{
    string_list names = {0};
    const struct frame *frames = crash_frame(crash);
    size_t count = frames ? crash->thread->frames.count - crash->first_frame : 0;
    for (size_t i = 0; i < min_u64(count, SEARCHED_FRAMES); i++)
        LIST_ADD(&vm->arena, &names, name_of(vm, &frames[i]));
    for (size_t start = 0; start < names.count; start++) {
        for (size_t length = 1; length <= LONGEST_CYCLE; length++) {
            if (!repeats(&names, start, length))
                continue;
            struct text text = {.arena = &vm->arena};
            for (size_t i = 0; i < min_u64(length, SHOWN_FRAMES); i++)
                text_format(&text, "%s > ", names.items[start + length - i]);
            text_format(&text, "%s%s", length > SHOWN_FRAMES ? "... > " : "", names.items[start]);
            return text_string(&text);
        }
    }
    return NULL;
}

/* Native code may have stacks of its own, but Java code does not. */
static struct finding *explain_stray_sp(struct inquiry *inquiry, const struct crash *crash)
{
    const struct error_log *log = inquiry->log;
    const struct frame *frame = crash_frame(crash);
    if (!log || crash->kind != CRASH_FAULT || !frame || !frame->method || !log->sp ||
        log->sp >= log->stack.start || !crash->signal.has_address ||
        log->sp - crash->signal.address > PROBE_REACH)
        return NULL;
    struct finding *finding = add_finding(inquiry, "stack-overflow", PROBLEM, false,
                                          "A thread ran Java code below the end of its stack");
    add_evidence(inquiry, finding,
                 "sp is %" PRIu64 " KB below it: the thread got past its guard pages, or sp was "
                 "overwritten",
                 (log->stack.start - log->sp) >> 10);
    return finding;
}

struct finding *explain_stack_overflow(struct inquiry *inquiry, const struct crash *crash)
{
    if (crash->kind != CRASH_STACK_OVERFLOW)
        return explain_stray_sp(inquiry, crash);
    const char *cycle = find_cycle(inquiry->vm, crash);
    struct finding *finding =
        add_finding(inquiry, "stack-overflow", PROBLEM, true, "A thread's stack overflowed%s",
                    cycle ? ", in a recursion" : "");
    add_evidence(
        inquiry, finding, "%s",
        cycle ?: "no recursion shows in the frames that are known; -Xss sets a stack's size");
    return finding;
}
