#include "analysis/values/traces.h"

#include "vm/objects.h"

enum { MAX_NAME = 4096, MAX_LINES = 1 << 16 };

static bool add_element(struct vm *vm, addr_t element, trace_line_list *lines)
{
    struct java_value number = object_field(vm, element, "lineNumber");
    struct trace_line line = {
        object_text(vm, object_reference(vm, element, "declaringClass"), MAX_NAME),
        object_text(vm, object_reference(vm, element, "methodName"), MAX_NAME),
        object_text(vm, object_reference(vm, element, "fileName"), MAX_NAME),
        (int32_t)number.bits > 0 ? (int32_t)number.bits : 0};
    if (!line.class || !line.method || !value_is_known(&number))
        return false;
    LIST_ADD(&vm->arena, lines, line);
    return true;
}

/* Any other empty array is a trace that the program has set. */
static bool stands_for_no_trace(struct vm *vm, addr_t array)
{
    const struct java_field *field =
        class_field(vm, vm_find_class(vm, "java.lang.Throwable"), "UNASSIGNED_STACK");
    if (!field)
        return false;
    struct java_value marker = vm->ops->objects.field_value(vm, 0, field);
    return !value_is_known(&marker) || marker.bits == array;
}

/* Until someone asks for the trace, the VM has it in a form of its own. */
bool read_trace(struct vm *vm, addr_t throwable, trace_line_list *lines)
{
    struct java_value array = inherited_field(vm, throwable, "java.lang.Throwable", "stackTrace");
    uint32_t count = 0;
    if (!value_is_known(&array) ||
        (array.bits && !vm->ops->objects.array_length(vm, array.bits, &count)))
        return false;
    for (uint32_t i = 0; i < min_u64(count, MAX_LINES); i++)
        if (!add_element(vm, value_reference(vm->ops->objects.array_element(vm, array.bits, i)),
                         lines))
            return false;
    if (count || (array.bits && !stands_for_no_trace(vm, array.bits)))
        return true;
    backtrace_list places = {0};
    if (!vm->ops->objects.backtrace(vm, throwable, &places))
        return false;
    LIST_EACH (place, &places) {
        const struct java_method *method = place->method;
        LIST_ADD(&vm->arena, lines,
                 (struct trace_line){method->holder->name, method->name,
                                     method->holder->source_file,
                                     place->bci == NO_BCI ? 0 : vm_line(vm, method, place->bci)});
    }
    return true;
}

struct java_value read_cause(struct vm *vm, addr_t throwable)
{
    /* These are older than Throwable's field. Later releases have moved some to it. */
    static const struct {
        const char *class, *field;
    } wrappers[] = {{"java.lang.ClassNotFoundException", "ex"},
                    {"java.lang.ExceptionInInitializerError", "exception"},
                    {"java.lang.reflect.InvocationTargetException", "target"},
                    {"java.lang.reflect.UndeclaredThrowableException", "undeclaredThrowable"},
                    {"java.rmi.RemoteException", "detail"},
                    {"java.security.PrivilegedActionException", "exception"}};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        struct java_value cause =
            inherited_field(vm, throwable, wrappers[i].class, wrappers[i].field);
        if (value_reference(cause))
            return cause;
    }
    return inherited_field(vm, throwable, "java.lang.Throwable", "cause");
}
