#include "java/descriptor.h"

#include "base/text.h"

const char *descriptor_skip(const char *descriptor)
{
    descriptor += strspn(descriptor, "[");
    if (*descriptor != JAVA_REFERENCE)
        return java_primitive_size((enum java_type)descriptor[0]) ? descriptor + 1 : NULL;
    const char *end = strchr(descriptor, ';');
    return end && end > descriptor + 1 ? end + 1 : NULL;
}

bool descriptor_parse_method(struct arena *arena, const char *descriptor,
                             struct java_signature *signature)
{
    *signature = (struct java_signature){0};
    if (*descriptor++ != '(')
        return false;
    while (*descriptor != ')') {
        const char *end = descriptor_skip(descriptor);
        if (!end)
            return false;
        LIST_ADD(arena, &signature->parameters,
                 arena_substring(arena, descriptor, (size_t)(end - descriptor)));
        signature->slots += java_type_slots(java_type_of(descriptor));
        descriptor = end;
    }
    signature->result = descriptor + 1;
    const char *end = descriptor_skip(signature->result);
    return end ? !*end : equals(signature->result, "V");
}

const char *java_primitive_name(enum java_type type)
{
    switch (type) {
    case JAVA_VOID:
        return "void";
    case JAVA_BOOLEAN:
        return "boolean";
    case JAVA_BYTE:
        return "byte";
    case JAVA_CHAR:
        return "char";
    case JAVA_SHORT:
        return "short";
    case JAVA_INT:
        return "int";
    case JAVA_LONG:
        return "long";
    case JAVA_FLOAT:
        return "float";
    case JAVA_DOUBLE:
        return "double";
    default:
        return NULL;
    }
}

/* Both ways: a hidden class is "a.B/0x1" by name, and "La/B.0x1;" as a descriptor. */
static char *swap_separators(char *text)
{
    for (char *at = text; (at = strpbrk(at, "/.")); at++)
        *at = *at == '/' ? '.' : '/';
    return text;
}

char *dotted_name(struct arena *arena, const char *internal_name)
{
    char *name = arena_string(arena, internal_name);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/'))
        *slash = '.';
    return name;
}

const char *descriptor_class_name(struct arena *arena, const char *descriptor)
{
    const char *primitive = java_primitive_name((enum java_type)descriptor[0]);
    if (primitive)
        return primitive;
    if (descriptor[0] != JAVA_REFERENCE)
        return swap_separators(arena_string(arena, descriptor));
    return swap_separators(arena_substring(arena, descriptor + 1, strcspn(descriptor + 1, ";")));
}

const char *descriptor_of_class(struct arena *arena, const char *class_name)
{
    bool array = class_name[0] == '[';
    return swap_separators(arena_format(arena, array ? "%s" : "L%s;", class_name));
}

static void add_short_name(struct text *text, const char *descriptor)
{
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    if (*element == JAVA_REFERENCE) {
        const char *slash = strrchr(element, '/');
        const char *name = (slash ? slash : element) + 1;
        text_add_bytes(text, name, strcspn(name, ";"));
    } else {
        text_add(text, java_primitive_name((enum java_type)element[0]));
    }
    while (dimensions--)
        text_add(text, "[]");
}

const char *descriptor_parameter_text(struct arena *arena, const char *descriptor)
{
    struct java_signature signature;
    if (!descriptor_parse_method(arena, descriptor, &signature))
        return descriptor;
    struct text text = {.arena = arena};
    text_add_char(&text, '(');
    LIST_EACH (parameter, &signature.parameters) {
        if (parameter != signature.parameters.items)
            text_add(&text, ", ");
        add_short_name(&text, *parameter);
    }
    text_add_char(&text, ')');
    return text_string(&text);
}
