#include "openj9/layout/release.h"

#include "base/text.h"
#include "openj9/layout/pool.h"

enum { MAX_PROPERTIES = 1 << 16 };

/* The class library matters too: it decides what a string, a thread and a method handle are. */
static const struct {
    const char *release, *java;
    const char *update; /* of the class library that came with it */
} tested[] = {
    {"openj9-0.59.", "21.", "21.0.11"},
};

/* It reads no further than they agree, so that a capture gets nothing of other properties. */
static bool is_text_at(struct j9 *j9, addr_t address, const char *text)
{
    struct reader reader = j9_reader(j9);
    for (size_t i = 0; i <= strlen(text); i++)
        if (read_u8(&reader, address + i) != (uint8_t)text[i])
            return false;
    return !reader.failed;
}

/* "openj9-0.27.1", or "21.0.11+10-openj9-0.59.0"; NULL when it cannot be read. */
static const char *vm_version(struct j9 *j9)
{
    const struct j9_layout *l = &j9->layout;
    struct pool_walk walk = {.j9 = j9, .reader = j9_reader(j9), .budget = MAX_PROPERTIES};
    pool_walk_enter(&walk, j9_word(j9, j9->java_vm, l->vm_properties));
    for (addr_t property; (property = pool_walk_next(&walk));) {
        if (!is_text_at(j9, j9_word(j9, property, l->property_name), "java.vm.version"))
            continue;
        const char *value =
            read_c_string(&walk.reader, &j9->vm.arena, j9_word(j9, property, l->property_value));
        return walk.reader.failed ? NULL : value;
    }
    return NULL;
}

bool j9_is_tested(struct vm *vm)
{
    const char *version = vm_version(j9_of(vm));
    /* The captures of jvmscope 0.1 lack the property. */
    bool by_update = !version && target_facts(vm->target)->capture;
    for (size_t i = 0; vm->version && i < COUNT_OF(tested); i++) {
        bool same_release = by_update ? starts_with(vm->version, tested[i].update)
                                      : version && strstr(version, tested[i].release);
        if (same_release && starts_with(vm->version, tested[i].java))
            return true;
    }
    return false;
}
