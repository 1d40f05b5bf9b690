#include "openj9/metadata/classes.h"

#include "base/limits.h"
#include "base/text.h"
#include "java/descriptor.h"
#include "vm/mapped_lines.h"

enum { MAX_ARRAY_RANK = 255 };

static const uint64_t class_eyecatcher = 0x99669966;

static const struct j9_class *load_class(struct j9 *j9, addr_t address, unsigned levels_left);

/* A hidden class keeps the slash before the address that ends its name. */
static const char *class_name(struct j9 *j9, const char *name, bool hidden)
{
    char *dotted = dotted_name(&j9->vm.arena, name);
    const char *last = strrchr(name, '/');
    if (hidden && last)
        dotted[last - name] = '/';
    return dotted;
}

/* Each optional part that a class has adds one pointer, in the order of the flags' bits. */
static addr_t optional_slot(struct j9 *j9, struct reader *reader, addr_t rom, uint64_t flag)
{
    const struct j9_layout *l = &j9->layout;
    uint32_t flags = read_u32(reader, rom + l->rom_optional_flags);
    if (!has_flag(flags, flag))
        return 0;
    return read_srp(reader, rom + l->rom_optional_info) +
           SRP_SIZE * __builtin_popcountll(flags & (flag - 1));
}

static const char *source_file(struct j9 *j9, addr_t rom)
{
    struct reader reader = j9_reader(j9);
    addr_t slot = optional_slot(j9, &reader, rom, j9->layout.has_source_file);
    const char *name = slot ? read_name(j9, &reader, slot) : NULL;
    return reader.failed ? NULL : name;
}

/* Its bytes follow its size. */
static struct debug_extension *debug_extension(struct j9 *j9, addr_t rom)
{
    struct reader reader = j9_reader(j9);
    addr_t slot = optional_slot(j9, &reader, rom, j9->layout.has_debug_extension);
    addr_t record = slot ? read_srp(&reader, slot) : 0;
    uint32_t size = record ? read_u32(&reader, record) : 0;
    return size && !reader.failed ? debug_extension_at(&j9->vm, record + sizeof size, size) : NULL;
}

/* All arrays of references share one ROM class, so the name comes from the component. */
static bool describe_array(struct j9 *j9, struct j9_class *class, unsigned levels_left)
{
    addr_t address = j9_word(j9, class->java.address, j9->layout.array_class_component);
    const struct j9_class *component = load_class(j9, address, levels_left);
    if (!component)
        return false;
    const char *name = component->java.name;
    struct arena *arena = &j9->vm.arena;
    class->java.element_type = JAVA_REFERENCE;
    if (component->primitive) {
        /* These do have a ROM class each, named as Java names them. */
        class->java.element_type = class->java.name[0] == '[' ? class->java.name[1] : 0;
        return java_primitive_size(class->java.element_type);
    }
    class->java.name = component->java.element_type ? arena_format(arena, "[%s", name)
                                                    : arena_format(arena, "[L%s;", name);
    return true;
}

static bool read_class(struct j9 *j9, struct j9_class *class, unsigned levels_left)
{
    const struct j9_layout *l = &j9->layout;
    struct reader reader = j9_reader(j9);
    addr_t address = class->java.address;
    class->rom = read_pointer(&reader, address + l->class_rom);
    uint32_t modifiers = read_u32(&reader, class->rom + l->rom_modifiers);
    uint32_t extra = read_u32(&reader, class->rom + l->rom_extra_modifiers);
    uint64_t flags = read_u64(&reader, address + l->class_depth);
    class->primitive = has_flag(modifiers, l->class_primitive);
    class->hidden = has_flag(extra, l->class_anonymous) || has_flag(extra, l->class_hidden);
    class->contended = has_flag(extra, l->class_contended);
    class->obsolete = has_flag(flags, l->class_replaced | l->class_dying);
    class->lock_offset = read_u64(&reader, address + l->class_lock);
    class->java.access = (uint16_t)modifiers;
    class->java.name =
        class_name(j9, read_name(j9, &reader, class->rom + l->rom_name), class->hidden);

    uint64_t depth = flags & l->class_depth_mask;
    if (depth && !reader.failed) {
        addr_t supers = read_pointer(&reader, address + l->class_supers);
        addr_t super = read_pointer(&reader, supers + (depth - 1) * WORD_SIZE);
        class->java.super = (const struct java_class *)load_class(j9, super, levels_left);
    }
    if (reader.failed || (depth && !class->java.super))
        return false;
    if (has_flag(modifiers, l->class_array))
        return describe_array(j9, class, levels_left);
    class->instance_size = read_u32(&reader, address + l->class_instance_size);
    class->java.source_file = source_file(j9, class->rom);
    class->java.debug_extension = debug_extension(j9, class->rom);
    return !reader.failed;
}

static const struct j9_class *load_class(struct j9 *j9, addr_t address, unsigned levels_left)
{
    static const struct j9_class damaged;
    const struct j9_class *known = map_get(&j9->now.classes, address);
    if (known)
        return known == &damaged ? NULL : known;
    if (!j9->java_vm || !levels_left || address & (j9->layout.class_alignment - 1) ||
        j9_word(j9, address, j9->layout.class_eyecatcher) != class_eyecatcher)
        return NULL;

    /* Until it has been read whole, so that a class that leads back to itself is refused. */
    map_put(&j9->vm.arena, &j9->now.classes, address, &damaged);
    struct j9_class *class = ARENA_NEW(&j9->vm.arena, struct j9_class);
    class->java.address = address;
    if (!read_class(j9, class, levels_left - 1))
        return NULL;
    map_put(&j9->vm.arena, &j9->now.classes, address, class);
    return class;
}

const struct j9_class *j9_class_at(struct j9 *j9, addr_t address)
{
    return load_class(j9, address, MAX_CLASS_DEPTH + MAX_ARRAY_RANK);
}

/* False for a segment or a class that a damaged list leads back to. */
static bool first_visit(struct arena *arena, struct map *seen, addr_t address)
{
    if (map_get(seen, address) || seen->count >= MAX_CLASSES)
        return false;
    map_put(arena, seen, address, seen);
    return true;
}

/* A segment's first word starts the chain of its classes. */
static bool add_segment(struct j9 *j9, addr_t segment, struct arena *scratch, struct map *seen,
                        class_list *classes)
{
    const struct j9_layout *l = &j9->layout;
    struct reader reader = j9_reader(j9);
    if (!has_flag(read_u64(&reader, segment + l->segment_type), l->segment_of_classes))
        return !reader.failed;
    addr_t address = read_pointer(&reader, read_pointer(&reader, segment + l->segment_base));
    for (; address; address = read_pointer(&reader, address + l->class_next)) {
        const struct j9_class *class = j9_class_at(j9, address);
        if (!class || !first_visit(scratch, seen, address))
            return false;
        if (!class->primitive && !class->obsolete)
            LIST_ADD(&j9->vm.arena, classes, &class->java);
    }
    return !reader.failed;
}

bool j9_classes(struct vm *vm, class_list *classes)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    struct reader reader = j9_reader(j9);
    addr_t segments = j9_word(j9, j9->java_vm, l->vm_class_segments);
    addr_t segment = segments ? read_pointer(&reader, segments + l->segments_first) : 0;
    bool whole = true;
    while (segment && first_visit(&scratch, &seen, segment)) {
        whole &= add_segment(j9, segment, &scratch, &seen, classes);
        segment = read_pointer(&reader, segment + l->segment_next);
    }
    whole &= !segment && !reader.failed;
    if (!whole)
        warn_partial(vm->warnings, "the VM's list of classes could not be read whole");
    return whole;
}
