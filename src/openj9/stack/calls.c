#include "openj9/stack/calls.h"

#include "base/text.h"
#include "openj9/cpu/linkage.h"
#include "openj9/metadata/constants.h"

addr_t called_helper(struct j9 *j9, addr_t return_address)
{
    addr_t callee = direct_callee(j9->vm.target, return_address);
    return jit_in_code_cache(j9, callee) ? helper_trampoline_target(j9->vm.target, callee) : callee;
}

/* The innermost method of a frame, and its place; no method when that is not known. */
static struct jit_level place_of(struct j9 *j9, const struct java_frame *frame)
{
    if (!frame->body)
        return (struct jit_level){frame->method, frame->bci, NO_SITE};
    SCRATCH_ARENA(scratch);
    jit_level_list levels = {0};
    const struct jit_map *map = jit_map_at(j9, frame->body, frame->pc - 1);
    return map && jit_levels(j9, frame->body, map->position, &scratch, &levels)
               ? levels.items[0]
               : (struct jit_level){0};
}

static bool is_handle_class(const char *name)
{
    return starts_with(name, "java.lang.invoke.");
}

static bool is_core_class(const char *name)
{
    return starts_with(name, "java.lang.") || starts_with(name, "jdk.internal.") ||
           starts_with(name, "com.ibm.");
}

/* The compiler turns calls of some methods of the JDK into calls of others, or of its own. */
static bool may_be_replaced(const char *called_class, const char *callee_class)
{
    return starts_with(callee_class, "com.ibm.jit.") ||
           (is_core_class(called_class) && is_core_class(callee_class));
}

static bool may_have_called(struct j9 *j9, const struct java_frame *caller,
                            const struct java_method *callee)
{
    struct jit_level place = place_of(j9, caller);
    struct java_constant call;
    if (!place.method || place.bci == NO_BCI || is_handle_class(place.method->java.holder->name))
        return true;
    if (!j9_constant(&j9->vm, &place.method->java, (uint32_t)place.bci, &call) ||
        (call.kind != CONSTANT_METHOD && call.kind != CONSTANT_CALL_SITE))
        return caller->body && is_core_class(callee->holder->name);
    if (call.kind == CONSTANT_CALL_SITE)
        return true;
    return !strcmp(call.name, callee->name) || is_handle_class(call.class_name) ||
           (caller->body && may_be_replaced(call.class_name, callee->holder->name));
}

bool calls_agree(struct j9 *j9, const struct java_cursor *cursor, int steps)
{
    struct java_cursor trial = *cursor;
    const struct java_method *callee = NULL;
    for (int i = 0; i < steps; i++) {
        /* A return to the interpreter is a step of its own, but no frame. */
        if (trial.compiled && is_interpreter_return(j9, trial.pc))
            stand_at_i2j(j9, &trial);
        struct java_frame frame;
        enum java_step step = java_stack_step(j9, &trial, &frame);
        if (step != JAVA_STEP_FRAME && step != JAVA_STEP_HIDDEN)
            break;
        if (step == JAVA_STEP_FRAME && callee && !may_have_called(j9, &frame, callee))
            return false;
        callee = step == JAVA_STEP_FRAME ? &frame.method->java : NULL;
    }
    return true;
}
