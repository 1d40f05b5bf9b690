#include "analysis/redacted_vm.h"

#include <stdlib.h>

struct redacted_ops {
    struct vm_ops ops; /* first: the VM points to it */
    const struct vm_ops *original;
    void (*walk_instead)(void *context, struct vm *vm, struct walk *walk);
    void *context;
};

struct redaction redaction_of(struct vm *vm, struct arena *arena, bool crash_has_message)
{
    struct redaction redaction = {.fatal.flags = crash_has_message ? CRASH_HAD_MESSAGE : 0};
    struct vm_fatal_error fatal = {0};
    if (!vm->ops->fatal_error(vm, &fatal))
        return redaction;
    redaction.fatal = (struct fatal_record){
        .flags = redaction.fatal.flags | FATAL_RECORDED | (fatal.message ? FATAL_HAD_MESSAGE : 0) |
                 (fatal.signal_was_sent ? FATAL_SIGNAL_SENT : 0),
        .tid = fatal.tid,
        .signal = fatal.signal,
        .fault_address = fatal.fault_address,
        .reporter = fatal.reporter};
    redaction.fatal_source = fatal.source ? arena_string(arena, fatal.source) : NULL;
    return redaction;
}

static bool recorded_fatal_error(struct vm *vm, struct vm_fatal_error *fatal)
{
    const struct redaction *redaction = target_facts(vm->target)->redaction;
    const struct fatal_record *record = &redaction->fatal;
    *fatal =
        (struct vm_fatal_error){.tid = record->tid,
                                .message = record->flags & FATAL_HAD_MESSAGE ? REMOVED_TEXT : NULL,
                                .source = redaction->fatal_source,
                                .signal = record->signal,
                                .signal_was_sent = record->flags & FATAL_SIGNAL_SENT,
                                .fault_address = record->fault_address,
                                .reporter = record->reporter};
    return record->flags & FATAL_RECORDED;
}

static const char *no_command_line(UNUSED struct vm *vm)
{
    return REMOVED_TEXT;
}

static void no_flags(struct vm *vm, UNUSED flag_list *flags)
{
    warn_partial(vm->warnings, "the flags were removed by --redact");
}

static struct java_value no_local(UNUSED struct vm *vm, UNUSED const struct frame *frame,
                                  UNUSED uint32_t slot, enum java_type type, UNUSED bool dead)
{
    return (struct java_value){.type = type, .status = VALUE_UNREADABLE};
}

static void close_redacted(struct vm *vm)
{
    struct redacted_ops *redacted = (struct redacted_ops *)vm->ops;
    vm->ops = redacted->original;
    free(redacted);
    vm->ops->close(vm);
}

void redact_operations(struct vm *vm)
{
    ON_OUT_OF_MEMORY(vm_close, vm);
    struct redacted_ops *redacted = zeroed_memory(sizeof *redacted);
    *redacted = (struct redacted_ops){.ops = *vm->ops, .original = vm->ops};
    struct vm_ops *ops = &redacted->ops;
    ops->close = close_redacted;
    ops->fatal_error = recorded_fatal_error;
    ops->command_line = no_command_line;
    ops->flags = no_flags;
    ops->stacks.local = no_local;
    ops->stacks.name_os_thread =
        NULL; /* it follows registers; the capture has the names that it found */
    vm->ops = ops;
}

void supervise_walks(struct vm *vm, void (*walk_instead)(void *, struct vm *, struct walk *),
                     void *context)
{
    struct redacted_ops *redacted = (struct redacted_ops *)vm->ops;
    redacted->walk_instead = walk_instead;
    redacted->context = context;
}

bool walk_supervised(struct vm *vm, struct walk *walk)
{
    const struct redacted_ops *redacted = (const struct redacted_ops *)vm->ops;
    if (vm->ops->close != close_redacted || !redacted->walk_instead)
        return false;
    redacted->walk_instead(redacted->context, vm, walk);
    return true;
}
