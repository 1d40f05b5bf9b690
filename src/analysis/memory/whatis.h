/* What an address is. All of it is in the VM's arena. */
#pragma once

#include "analysis/stack/threads.h"

enum address_kind {
    ADDRESS_UNKNOWN,
    ADDRESS_OBJECT,
    ADDRESS_CODE, /* a compiled Java method */
    ADDRESS_STUB,
    ADDRESS_STACK,
    ADDRESS_CLASS,
    ADDRESS_METHOD,
    ADDRESS_NATIVE,
};

struct explanation {
    addr_t address; /* that was asked about */
    enum address_kind kind;
    addr_t start;                     /* of the object, code, record or module; or 0 */
    const struct java_class *class;   /* or NULL */
    const struct java_method *method; /* or NULL */
    const struct thread *thread;      /* whose stack or record it is; or NULL */
    const struct frame *frame;        /* that holds the stack slot; or NULL */
    const struct module *module;      /* or NULL */
    const char *text;                 /* all but native symbols: use explanation_text */
};

/* These two read the target. `threads` lasts as long as the explanation. */
struct explanation explain_address(struct vm *vm, const thread_list *threads, addr_t address);
/* For a register or a slot, which may also hold a compressed or coloured reference. */
struct explanation explain_word(struct vm *vm, const thread_list *threads, uint64_t word);

/* Says what a stack slot or a thread's record also is to JNI. That is seldom what a slot means. */
void add_jni_meaning(struct vm *vm, struct explanation *it);

/* One line. It looks up symbols but reads no memory, so it can wait until the target runs again. */
const char *explanation_text(struct vm *vm, const struct explanation *explanation);
