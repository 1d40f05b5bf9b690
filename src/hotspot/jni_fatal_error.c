/*
 * JNI's FatalError prints its message and aborts, and VMError never hears of it. The function is
 * known by the format that it prints. It may still have the message in a register; otherwise the
 * printed line is left in the dead frames below.
 */
#include "hotspot/fatal_error.h"

#include "cpu/listing.h"
#include "target/reader.h"

#include <ctype.h>
#include <signal.h>

#define PREFIX "FATAL ERROR in native method: "

enum { MAX_ABORT_FRAMES = 8, MAX_FUNCTION_SIZE = 64 * 1024, DEAD_BYTES = 8 << 10 };

static addr_t find_format(struct vm *vm, const uint8_t *code, struct range function)
{
    static const char format[] = PREFIX "%s";
    struct instruction instruction;
    for (addr_t at = function.start;
         at < function.end &&
         vm->cpu->decode(code + (at - function.start), function.end - at, at, &instruction);
         at += instruction.length) {
        char text[sizeof format];
        if (instruction.memory && target_read(vm->target, instruction.memory, text, sizeof text) &&
            memcmp(text, format, sizeof format) == 0)
            return instruction.memory;
    }
    return 0;
}

/* Later calls may have written over its end, so only a whole line counts. */
static const char *printed_line(struct vm *vm, addr_t sp)
{
    const char *dead =
        (const char *)target_view(vm->target, &vm->arena, sp - DEAD_BYTES, DEAD_BYTES);
    const char *line = dead ? memmem(dead, DEAD_BYTES, PREFIX, strlen(PREFIX)) : NULL, *end = line;
    while (line && end + 2 < dead + DEAD_BYTES && !iscntrl((uint8_t)*end))
        end++;
    return line && end + 2 <= dead + DEAD_BYTES && memcmp(end, "\n", 2) == 0
               ? arena_substring(&vm->arena, line, (size_t)(end - line))
               : NULL;
}

/* For a thread that the VM does not know, it prints a constant line just before it aborts. */
static const char *constant_line(struct vm *vm, const uint8_t *code, struct range function,
                                 addr_t pc)
{
    struct instruction instruction;
    const char *line = NULL;
    for (addr_t at = last_join(vm->cpu, code, function, pc);
         at < pc &&
         vm->cpu->decode(code + (at - function.start), function.end - at, at, &instruction);
         at += instruction.length) {
        char start[sizeof PREFIX - 1];
        struct reader reader = reader_of(vm->target);
        if (instruction.memory &&
            target_read(vm->target, instruction.memory, start, sizeof start) &&
            memcmp(start, PREFIX, sizeof start) == 0)
            line = read_c_string(&reader, &vm->arena, instruction.memory);
    }
    return line && *line && !strchr(line, '%') ? line : NULL;
}

static const char *message_of_frame(struct vm *vm, const struct registers *registers)
{
    addr_t pc = register_get(registers, vm->cpu->pc);
    struct range function;
    if (!native_function_at(vm->native, pc - 1, &function) ||
        function.end - function.start > MAX_FUNCTION_SIZE)
        return NULL;
    const uint8_t *code =
        target_view(vm->target, &vm->arena, function.start, function.end - function.start);
    const char *line = code ? constant_line(vm, code, function, pc) : NULL;
    if (line)
        return line;
    addr_t format = code ? find_format(vm, code, function) : 0;
    struct kept_value kept;
    if (!format)
        return NULL;
    if (!vm->cpu->find_printed_value(code, function, pc, format, &kept))
        return printed_line(vm, register_get(registers, vm->cpu->sp))
                   ?: "a fatal error in JNI; its text is in the JVM's standard output";
    addr_t message =
        kept.is_constant ? kept.constant : register_get(registers, kept.register_number);
    struct reader reader = reader_of(vm->target);
    const char *text = read_c_string(&reader, &vm->arena, message);
    return arena_format(&vm->arena, PREFIX "%s", reader.failed ? "(unreadable)" : text);
}

static const char *message_of_thread(struct vm *vm, const struct module *libjvm,
                                     struct registers registers)
{
    for (int depth = 0; depth < MAX_ABORT_FRAMES; depth++) {
        if (native_step(vm->native, &registers, depth == 0) != NATIVE_STEP_CALLER)
            break;
        const char *message = range_holds(libjvm->range, register_get(&registers, vm->cpu->pc))
                                  ? message_of_frame(vm, &registers)
                                  : NULL;
        if (message)
            return message;
    }
    return NULL;
}

/* A live thread can be held in the call that raises the signal. */
static bool is_aborting(struct vm *vm, const struct os_thread *thread)
{
    if (!target_facts(vm->target)->live || !thread->general_set || thread->signal.number)
        return thread->signal.number == SIGABRT;
    struct system_call call =
        vm->cpu->find_system_call(target_memory_access(vm->target), thread->general_set);
    return signal_sent_by(vm->cpu->call_numbering, &call) == SIGABRT;
}

const char *jni_fatal_message(struct vm *vm, const struct module *libjvm)
{
    LIST_EACH (thread, &target_facts(vm->target)->threads)
        if (is_aborting(vm, thread))
            return message_of_thread(vm, libjvm, thread->registers);
    return NULL;
}
