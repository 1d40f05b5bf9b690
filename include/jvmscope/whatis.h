/** @file What an address is. */
#pragma once

#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

typedef struct jvmscope_explanation jvmscope_explanation;

enum jvmscope_address_kind {
    JVMSCOPE_ADDRESS_UNKNOWN,
    JVMSCOPE_ADDRESS_OBJECT,
    JVMSCOPE_ADDRESS_CODE, /**< A compiled Java method. */
    JVMSCOPE_ADDRESS_STUB, /**< Other generated code, the interpreter included. */
    JVMSCOPE_ADDRESS_STACK,
    JVMSCOPE_ADDRESS_CLASS,  /**< The VM's record of a class. */
    JVMSCOPE_ADDRESS_METHOD, /**< The VM's record of a method. */
    JVMSCOPE_ADDRESS_NATIVE, /**< In an executable or library, or the VM's record of a thread. */
};

/** Explains an address, or a compressed reference. Any number has an explanation. */
const jvmscope_explanation *jvmscope_read_explanation(jvmscope_session *session,
                                                      jvmscope_address address,
                                                      jvmscope_error *error);

/** The number that was explained. */
jvmscope_address jvmscope_explanation_address(const jvmscope_explanation *explanation);
enum jvmscope_address_kind jvmscope_explanation_kind(const jvmscope_explanation *explanation);
/** "unknown", "object", "code", "stub", "stack", "class", "method" or "native". */
const char *jvmscope_address_kind_name(enum jvmscope_address_kind kind);
/** One line for people to read. */
const char *jvmscope_explanation_text(const jvmscope_explanation *explanation);
/** Where the object, code, record or module starts; or 0. */
jvmscope_address jvmscope_explanation_start(const jvmscope_explanation *explanation);

/** An object's class, the class itself, or the method's class. This and the rest may be NULL. */
const char *jvmscope_explanation_class(const jvmscope_explanation *explanation);
const char *jvmscope_explanation_method(const jvmscope_explanation *explanation);
const char *jvmscope_explanation_descriptor(const jvmscope_explanation *explanation);
/** The demangled native symbol around the address. */
const char *jvmscope_explanation_symbol(const jvmscope_explanation *explanation);
const char *jvmscope_explanation_module(const jvmscope_explanation *explanation);
const jvmscope_thread *jvmscope_explanation_thread(const jvmscope_explanation *explanation);
/** The frame that holds a stack slot. */
const jvmscope_frame *jvmscope_explanation_frame(const jvmscope_explanation *explanation);

JVMSCOPE_END_DECLARATIONS
