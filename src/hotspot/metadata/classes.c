#include "hotspot/metadata/classes.h"

#include "base/limits.h"
#include "base/text.h"
#include "hotspot/gc/references.h"
#include "hotspot/metadata/symbols.h"
#include "java/descriptor.h"
#include "vm/mapped_lines.h"

struct java_value class_mirror(struct hotspot *hs, const struct java_class *class)
{
    return read_root(hs, class->address, hs->layout.klass_mirror);
}

/* Before hidden classes there were anonymous ones, whose names get a suffix when asked for. */
static const char *anonymous_name(struct hotspot *hs, addr_t address, const char *name)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    if (!(read_field(&reader, address, layout->klass_misc_flags) &
          layout->klass_is_anonymous.value))
        return name;
    if (layout->release >= 11)
        return arena_format(&hs->vm.arena, "%s/0x%016" PRIx64, name, address);
    /* Resolving the mirror would ask for its class, which may be in the making. */
    addr_t mirror = read_field(&reader, address, layout->klass_mirror);
    if (field_is_handle(layout->klass_mirror))
        mirror = read_pointer(&reader, mirror);
    uint64_t mark = read_u64(&reader, mirror);
    uint64_t hash = (mark >> layout->mark_hash_shift.value) & layout->mark_hash_mask.value;
    bool hashed = hash && (mark & MARK_TAG_MASK) == MARK_UNLOCKED;
    return hashed ? arena_format(&hs->vm.arena, "%s/%" PRIu64, name, hash) : name;
}

/* A hidden class is "Name+0x<an address>" to the VM, and "Name/0x..." to Java. */
static char *external_name(struct hotspot *hs, const char *internal_name)
{
    enum { FEWEST_DIGITS = 9 /* of an archived class */ };
    char *name = dotted_name(&hs->vm.arena, internal_name);
    char *plus = strrchr(name, '+');
    if (plus && starts_with(plus, "+0x") && strspn(plus + 3, "0123456789abcdef") >= FEWEST_DIGITS)
        *plus = '/';
    return name;
}

bool is_filler_name(const char *name)
{
    return starts_with(name + strspn(name, "[L"), "jdk.internal.vm.Filler");
}

static bool read_array_part(struct hotspot *hs, struct reader *reader, struct klass *klass)
{
    /* Whatever its name says, a filler is an array of ints. */
    const char *name = is_filler_name(klass->class.name) ? "[I" : klass->class.name;
    uint64_t dimension = read_field(reader, klass->class.address, hs->layout.array_klass_dimension);
    if (!dimension || dimension != strspn(name, "["))
        return false;
    klass->class.element_type = java_type_of(name + 1);
    return klass->class.element_type == JAVA_REFERENCE ||
           java_primitive_size(klass->class.element_type);
}

static void read_instance_part(struct hotspot *hs, struct reader *reader, struct klass *klass)
{
    const struct layout *layout = &hs->layout;
    addr_t address = klass->class.address;
    klass->class.access = (uint16_t)read_field(reader, address, layout->klass_access);
    uint64_t source = layout->klass_source_file.present
                          ? read_field(reader, address, layout->klass_source_file)
                          : read_field(reader, klass->pool, layout->pool_source_file);
    if (source)
        klass->class.source_file = read_pool_symbol(hs, reader, klass->pool, source);
    /* By a reader of its own: the class does without it, as in a capture of an older jvmscope. */
    struct reader optional = hotspot_reader(hs);
    klass->class.debug_extension = debug_extension_at(
        &hs->vm, read_field(&optional, address, layout->klass_debug_extension), 0);
    if (layout->klass_is_anonymous.present)
        klass->class.name = anonymous_name(hs, address, klass->class.name);
}

static const struct java_class *read_class(struct hotspot *hs, addr_t address, unsigned depth)
{
    const struct java_class *known = map_get(&hs->now.classes, address);
    if (known || !address || address % WORD_SIZE || depth > MAX_CLASS_DEPTH)
        return known;

    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    struct klass klass = {.class = {.address = address},
                          .layout_helper =
                              (int32_t)read_field(&reader, address, layout->klass_layout_helper)};
    bool is_array = klass.layout_helper < 0;
    if (!is_array) {
        /* A class and its constant pool point at each other, which garbage hardly does. */
        klass.pool = read_field(&reader, address, layout->klass_constants);
        if (read_field(&reader, klass.pool, layout->pool_holder) != address)
            return NULL;
    }
    addr_t super = read_field(&reader, address, layout->klass_super);
    if (super ? !(klass.class.super = read_class(hs, super, depth + 1)) : is_array)
        return NULL;
    addr_t name = read_field(&reader, address, layout->klass_name);
    klass.class.name = external_name(hs, read_symbol(hs, &reader, name));
    if (!is_array)
        read_instance_part(hs, &reader, &klass);
    else if (!read_array_part(hs, &reader, &klass))
        return NULL;
    if (reader.failed)
        return NULL;

    const struct klass *kept = arena_copy(&hs->vm.arena, &klass, sizeof klass);
    map_put(&hs->vm.arena, &hs->now.classes, address, kept);
    return &kept->class;
}

const struct java_class *hotspot_class_at(struct vm *vm, addr_t address)
{
    return read_class(hotspot_of(vm), address, 0);
}

struct census {
    struct hotspot *hs;
    struct reader reader;
    struct arena *scratch;
    struct map seen;
    class_list *classes;
};

static bool first_visit(struct census *census, addr_t address)
{
    if (!address || map_get(&census->seen, address))
        return false;
    if (census->seen.count >= MAX_CLASSES) {
        reader_fail(&census->reader, address);
        return false;
    }
    map_put(census->scratch, &census->seen, address, census);
    return true;
}

/* A loader also lists what it is still parsing, and what it refused to define or to redefine. */
static bool is_defined(struct census *census, const struct java_class *class)
{
    const struct layout *layout = &census->hs->layout;
    return class->element_type || read_field(&census->reader, class->address,
                                             layout->klass_state) >= layout->klass_loaded.value;
}

static bool count_class(struct census *census, addr_t address)
{
    if (!first_visit(census, address))
        return false;
    const struct java_class *class = read_class(census->hs, address, 0);
    if (class && is_defined(census, class))
        LIST_ADD(&census->hs->vm.arena, census->classes, class);
    /* Even one that is half built has its vtable. Zeros would pass for the end of the list. */
    if (!class && !read_pointer(&census->reader, address))
        reader_fail(&census->reader, address);
    return true;
}

static void count_by_loader(struct census *census)
{
    const struct layout *layout = &census->hs->layout;
    struct reader *reader = &census->reader;
    for (addr_t loader = read_static(reader, layout->first_loader); first_visit(census, loader);
         loader = read_field(reader, loader, layout->loader_next)) {
        addr_t klass = read_field(reader, loader, layout->loader_klasses);
        while (count_class(census, klass))
            klass = read_field(reader, klass, layout->klass_next_link);
    }
}

/* JDK 8 does not export its loaders' lists, but each class lists its subclasses and its arrays. */
static void count_by_hierarchy(struct census *census)
{
    const struct layout *layout = &census->hs->layout;
    struct reader *reader = &census->reader;
    address_list pending = {0};
    LIST_ADD(census->scratch, &pending, read_static(reader, layout->object_klass));
    while (pending.count) {
        addr_t klass = pending.items[--pending.count];
        if (!count_class(census, klass))
            continue;
        bool is_array = read_signed_field(reader, klass, layout->klass_layout_helper) < 0;
        const struct vm_item links[] = {layout->klass_next_sibling, layout->klass_subklass,
                                        is_array ? layout->array_klass_higher
                                                 : layout->klass_arrays};
        for (size_t i = 0; i < COUNT_OF(links); i++)
            LIST_ADD(census->scratch, &pending, read_field(reader, klass, links[i]));
    }
}

bool hotspot_classes(struct vm *vm, class_list *classes)
{
    SCRATCH_ARENA(scratch);
    struct hotspot *hs = hotspot_of(vm);
    struct census census = {hs, hotspot_reader(hs), &scratch, {0}, classes};
    if (hs->layout_problem)
        return false;
    if (hs->layout.loader_klasses.present)
        count_by_loader(&census);
    else
        count_by_hierarchy(&census);
    if (census.reader.failed)
        warn_partial(vm->warnings,
                     "some classes are missing: their list breaks off at " ADDR_FORMAT,
                     census.reader.failed_at);
    return !census.reader.failed;
}
