/* The expressions of `print`, on a VM that has one object and one array, which hold each other. */
#include "analysis/values/expression.h"
#include "analysis/values/values.h"
#include "fuzz.h"

enum { NODE = 0x1000, ARRAY = 0x2000, LENGTH = 3 };

static const struct java_class node_class = {.address = 1, .name = "a.Outer$Node"};
static const struct java_class array_class = {2, "[La.Outer$Node;", .element_type = JAVA_REFERENCE};

static bool list_classes(struct vm *vm, class_list *classes)
{
    LIST_ADD(&vm->arena, classes, &node_class);
    LIST_ADD(&vm->arena, classes, &array_class);
    return true;
}

/* Here a field's offset is its value. */
static bool list_fields(struct vm *vm, const struct java_class *class, field_list *fields)
{
    static const struct java_field all[] = {
        {&node_class, "root", "La/Outer$Node;", ACCESS_STATIC, .offset = NODE},
        {&node_class, "all", "[La/Outer$Node;", .offset = ARRAY},
        {&node_class, "none", "La/Outer$Node;", .offset = 0},
        {&node_class, "lost", "La/Outer$Node;", .offset = 1},
        {&node_class, "size", "I", .offset = 7},
    };
    for (size_t i = 0; class == &node_class && i < COUNT_OF(all); i++)
        LIST_ADD(&vm->arena, fields, all[i]);
    return true;
}

static const struct java_class *class_of(UNUSED struct vm *vm, addr_t object)
{
    return object == NODE ? &node_class : object == ARRAY ? &array_class : NULL;
}

static bool in_heap(UNUSED struct vm *vm, addr_t address)
{
    return address >= NODE && address <= ARRAY;
}

static struct java_value field_value(UNUSED struct vm *vm, UNUSED addr_t object,
                                     const struct java_field *field)
{
    return (struct java_value){java_type_of(field->descriptor), VALUE_LIVE, .bits = field->offset};
}

static bool array_length(UNUSED struct vm *vm, addr_t array, uint32_t *length)
{
    REQUIRE(array == ARRAY);
    *length = LENGTH;
    return true;
}

static struct java_value array_element(UNUSED struct vm *vm, addr_t array, uint32_t index)
{
    REQUIRE(array == ARRAY && index < LENGTH);
    return live_reference(NODE);
}

static void fuzz_expression(struct arena *arena, struct cursor *input)
{
    static const struct vm_ops ops = {.metadata.classes = list_classes,
                                      .metadata.fields = list_fields,
                                      .objects.class_of = class_of,
                                      .objects.in_heap = in_heap,
                                      .objects.field_value = field_value,
                                      .objects.array_length = array_length,
                                      .objects.array_element = array_element};
    const char *text = rest_as_text(arena, input);
    struct target *target = rest_as_memory(input);
    struct vm vm = {.ops = &ops, .target = target, .warnings = target_facts(target)->warnings};
    local_list locals = {0};
    LIST_ADD(arena, &locals, (struct local){"x", "La/Outer$Node;", .value = live_reference(NODE)});
    LIST_ADD(arena, &locals,
             (struct local){"y", "[I", .value = {JAVA_REFERENCE, .status = VALUE_STALE}});
    struct typed_value result;
    struct error error = {0};
    struct expression_scope scope = {.locals = input->size % 2 ? &locals : NULL};
    REQUIRE(evaluate(&vm, text, scope, &result, &error) || error.code);
    arena_clear(&vm.arena);
}

static void seed_expression(UNUSED struct arena *arena)
{
    SEED_TEXT("a.Outer.Node.root.all[2].size");
    SEED_TEXT("a.Outer$Node@0x1000.all.length");
    SEED_TEXT("x.lost.none");
    SEED_TEXT("y[-1]");
}

FUZZ_TARGET(expression)
