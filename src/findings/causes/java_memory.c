/* The JVM gave up at its first OutOfMemoryError, or dumped itself. */
#include "findings/causes/java_memory.h"

#include "base/text.h"
#include "findings/causes/cause.h"
#include "vm/objects.h"

enum { STACK_TO_SEARCH = 256 << 10, LONGEST_MESSAGE = 200 };

static struct finding *report(struct inquiry *inquiry, const char *lack, bool certain)
{
    inquiry->lacking_memory = lack;
    /* Only a dump on request can be for an error that the program made itself. */
    if (inquiry->vm->forked_dump && !equals(lack, "Java heap space"))
        lack = unless_withheld(inquiry->vm, lack);
    struct finding *finding = add_finding(inquiry, "java-out-of-memory", PROBLEM, certain,
                                          "The program ran out of memory: %s", lack);
    add_evidence(inquiry, finding, "the last thread to allocate is seldom the one to blame");
    if (!inquiry->log && !inquiry->only_area)
        add_next(inquiry, finding, "retained", "");
    return finding;
}

struct finding *explain_java_memory(struct inquiry *inquiry, const struct crash *crash)
{
    static const char words[] = "OutOfMemory encountered: ";
    const char *found = crash->kind == CRASH_VM_ERROR ? strstr(crash->message ?: "", words) : NULL;
    return found ? report(inquiry, found + strlen(words), true) : NULL;
}

/* The error is not yet thrown, so only the C frames of the thread that dumps have it. */
static addr_t error_on_stack(struct vm *vm)
{
    const struct os_thread *thread = target_facts(vm->target)->threads.items;
    addr_t sp = register_get(&thread->registers, vm->cpu->sp), word;
    const struct mapping *stack = target_mapping_at(vm->target, sp);
    addr_t end = stack ? min_u64(stack->range.end, sp + STACK_TO_SEARCH) : 0;
    for (addr_t slot = align_up(sp, WORD_SIZE); slot < end; slot += WORD_SIZE)
        if (target_read(vm->target, slot, &word, sizeof word) &&
            class_extends(object_class(vm, word), "java.lang.OutOfMemoryError"))
            return word;
    return 0;
}

void add_dumped_memory_error(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    addr_t error = vm->forked_dump && !inquiry->crashed ? error_on_stack(vm) : 0;
    const char *lack =
        error ? object_text(vm, object_reference(vm, error, "detailMessage"), LONGEST_MESSAGE)
              : NULL;
    if (!lack)
        return;
    add_evidence(inquiry, report(inquiry, lack, false),
                 "the thread that wrote this dump has the OutOfMemoryError on its stack");
    put_problems_first(inquiry);
}
