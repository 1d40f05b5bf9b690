#include "openj9/code/jit.h"

#include "base/limits.h"

enum {
    BUCKET_SHIFT = 9, /* a bucket covers this many bits of a code cache's addresses */
    LAST_IN_BUCKET = 1,
    BALANCE_BITS = 3,
    MAX_TREE_DEPTH = 48,
    MAX_CODE_CACHES = 1 << 12,
    MAX_CODE_STEPS = 1 << 24, /* buckets, and records in them, of all the code caches */
    MAX_BUCKET_SIZE = 1 << BUCKET_SHIFT,
    MAX_FRAME_SLOTS = 1 << 20,
    MAX_MAPS_SIZE = 16 << 20,
    /* A call site is a method and a position, padded to two words, and then a set of slots. */
    SITE_POSITION = WORD_SIZE,
    SITE_SIZE = 2 * WORD_SIZE,
};

/* The word before the code has flags, and in its upper half the offset of the compiled entry. */
enum { LINKAGE_SIZE = 4, LINKAGE_RECOMPILED = 0x40, LINKAGE_ENTRY_SHIFT = 16 };

/* The compiler's own names for its levels, which the blob does not give. */
const char *jit_tier_name(uint32_t hotness)
{
    static const char *const tiers[] = {"noOpt", "cold", "warm", "hot", "veryHot", "scorching"};
    return hotness < COUNT_OF(tiers) ? tiers[hotness] : NULL;
}

static void read_atlas(const struct j9_layout *l, struct reader *reader, struct jit_body *body)
{
    addr_t atlas = body->atlas;
    body->format.internal_pointers = read_pointer(reader, atlas + l->atlas_internal_pointers);
    body->format.slot_bytes = read_u16(reader, atlas + l->atlas_map_bytes);
    body->parameter_base = (int16_t)read_u16(reader, atlas + l->atlas_parameter_base);
    body->local_base = (int16_t)read_u16(reader, atlas + l->atlas_local_base);
    body->parameter_slots = read_u16(reader, atlas + l->atlas_parameter_slots);
}

static struct jit_body *load_body(struct j9 *j9, addr_t address)
{
    const struct j9_layout *l = &j9->layout;
    struct jit_body *known = map_get(&j9->now.bodies, address);
    if (known)
        return known;
    struct reader reader = j9_reader(j9);
    struct jit_body body = {.address = address};
    body.method = j9_method_at(j9, read_pointer(&reader, address + l->body_method));
    body.warm.start = read_pointer(&reader, address + l->body_start);
    body.warm.end = read_pointer(&reader, address + l->body_warm_end);
    body.cold.start = read_pointer(&reader, address + l->body_cold_start);
    body.cold.end = body.cold.start ? read_pointer(&reader, address + l->body_end) : 0;
    uint32_t linkage = (uint32_t)j9_word(j9, body.warm.start - LINKAGE_SIZE, 0);
    body.entry = body.warm.start + (linkage >> LINKAGE_ENTRY_SHIFT);
    body.recompiled = linkage & LINKAGE_RECOMPILED;
    body.tier = jit_tier_name(read_u32(&reader, address + l->body_hotness));
    uint64_t frame_slots = read_u64(&reader, address + l->body_frame_slots);
    body.frame_size = frame_slots * WORD_SIZE;
    body.saved_registers = read_u16(&reader, address + l->body_saved_registers);
    body.save_area = WORD_SIZE * ((uint64_t)read_u16(&reader, address + l->body_scalar_slots) +
                                  read_u16(&reader, address + l->body_object_slots) +
                                  read_u16(&reader, address + l->body_saved_count));
    uint64_t flags = read_u64(&reader, address + l->body_flags);
    body.format.wide_offsets = has_flag(flags, l->body_wide_offsets);
    /* All that is left of a body whose code was reclaimed is its entry, with no maps. */
    if (!has_flag(flags, l->body_is_stub)) {
        body.atlas = read_pointer(&reader, address + l->body_atlas);
        body.sites = read_pointer(&reader, address + l->body_sites);
    }
    if (body.atlas)
        read_atlas(l, &reader, &body);
    if (reader.failed || !body.method || frame_slots > MAX_FRAME_SLOTS)
        return NULL;
    known = arena_copy(&j9->vm.arena, &body, sizeof body);
    map_put(&j9->vm.arena, &j9->now.bodies, address, known);
    return known;
}

static addr_t tree_root(struct j9 *j9)
{
    const struct j9_layout *l = &j9->layout;
    addr_t tree = j9_word(j9, j9_word(j9, j9->java_vm, l->vm_jit), l->jit_tree);
    return j9_word(j9, tree, l->tree_root) & ~(addr_t)BALANCE_BITS;
}

static addr_t tree_child(struct j9 *j9, addr_t node, uint64_t link)
{
    addr_t distance = j9_word(j9, node, link) & ~(addr_t)BALANCE_BITS;
    return distance ? node + link + distance : 0;
}

static struct range cache_range(struct j9 *j9, addr_t cache)
{
    return (struct range){j9_word(j9, cache, j9->layout.cache_start),
                          j9_word(j9, cache, j9->layout.cache_end)};
}

/* The tree has a table for each code cache, with higher addresses on the left. */
static addr_t find_cache(struct j9 *j9, addr_t pc)
{
    addr_t node = tree_root(j9);
    for (int depth = 0; node && depth < MAX_TREE_DEPTH; depth++) {
        struct range range = cache_range(j9, node);
        if (range_holds(range, pc))
            return node;
        node =
            tree_child(j9, node, pc < range.start ? j9->layout.node_right : j9->layout.node_left);
    }
    return 0;
}

bool jit_in_code_cache(struct j9 *j9, addr_t pc)
{
    return find_cache(j9, pc);
}

/* A bucket holds one tagged record, or points to an array of them whose last is tagged. */
static size_t read_bucket(struct j9 *j9, addr_t cache, uint64_t index,
                          addr_t records[MAX_BUCKET_SIZE])
{
    addr_t bucket = j9_word(j9, j9_word(j9, cache, j9->layout.cache_buckets), index * WORD_SIZE);
    size_t count = 0;
    for (addr_t entry = 0; bucket && !(entry & LAST_IN_BUCKET) && count < MAX_BUCKET_SIZE;) {
        entry = bucket & LAST_IN_BUCKET ? bucket : j9_word(j9, bucket, count * WORD_SIZE);
        if (!entry)
            break;
        records[count++] = entry & ~(addr_t)LAST_IN_BUCKET;
    }
    return count;
}

struct jit_body *jit_body_at(struct j9 *j9, addr_t pc)
{
    addr_t cache = find_cache(j9, pc), records[MAX_BUCKET_SIZE];
    if (!cache)
        return NULL;
    uint64_t index = (pc - cache_range(j9, cache).start) >> BUCKET_SHIFT;
    for (size_t i = 0, count = read_bucket(j9, cache, index, records); i < count; i++) {
        struct jit_body *body = load_body(j9, records[i]);
        if (body && (range_holds(body->warm, pc) || range_holds(body->cold, pc)))
            return body;
    }
    return NULL;
}

/* A body is in every bucket that its code touches, and is taken from the first. */
static bool add_bodies(struct j9 *j9, addr_t cache, addr_t method, size_t *steps,
                       jit_body_list *bodies)
{
    struct range range = cache_range(j9, cache);
    if (range.end - range.start > INT32_MAX) /* calls within one have 32-bit offsets */
        return false;
    for (uint64_t index = 0;
         index << BUCKET_SHIFT < range.end - range.start && ++*steps < MAX_CODE_STEPS; index++) {
        addr_t records[MAX_BUCKET_SIZE];
        size_t count = read_bucket(j9, cache, index, records);
        *steps += count;
        for (size_t i = 0; i < count; i++) {
            if (method && j9_word(j9, records[i], j9->layout.body_method) != method)
                continue;
            struct jit_body *body = load_body(j9, records[i]);
            if (body && (body->warm.start - range.start) >> BUCKET_SHIFT == index)
                LIST_ADD(&j9->vm.arena, bodies, body);
        }
    }
    struct reader reader = j9_reader(j9);
    read_pointer(&reader, j9_word(j9, cache, j9->layout.cache_buckets));
    return !reader.failed || target_facts(j9->vm.target)->sparse;
}

void jit_bodies(struct j9 *j9, addr_t method, jit_body_list *bodies)
{
    SCRATCH_ARENA(scratch);
    address_list caches = {0};
    struct map seen = {0};
    size_t steps = 0;
    bool whole = true;
    LIST_ADD(&scratch, &caches, tree_root(j9));
    for (size_t i = 0; i < caches.count && seen.count < MAX_CODE_CACHES; i++) {
        addr_t cache = caches.items[i];
        if (!cache || map_get(&seen, cache))
            continue;
        map_put(&scratch, &seen, cache, j9);
        whole &= add_bodies(j9, cache, method, &steps, bodies);
        LIST_ADD(&scratch, &caches, tree_child(j9, cache, j9->layout.node_right));
        LIST_ADD(&scratch, &caches, tree_child(j9, cache, j9->layout.node_left));
    }
    if (!whole || steps >= MAX_CODE_STEPS || seen.count == MAX_CODE_CACHES)
        warn_partial(j9->vm.warnings, "the compiler's table of compiled methods is damaged");
}

bool jit_read_maps(struct j9 *j9, struct jit_body *body)
{
    if (body->maps_read || !body->atlas)
        return body->maps_whole;
    body->maps_read = true;
    struct reader reader = j9_reader(j9);
    size_t count = read_u16(&reader, body->atlas + j9->layout.atlas_map_count);
    /* The compiled method's own set of monitor slots comes first. */
    addr_t start = body->atlas + j9->layout.atlas_size + body->format.slot_bytes;
    size_t size = min_u64(count * max_jit_map_size(&body->format), MAX_MAPS_SIZE);
    struct cursor maps = j9_view_up_to(j9, &j9->vm.arena, start, size);
    for (struct jit_map map = {0}; body->maps.count < count;) {
        if (!next_jit_map(&maps, &body->format, &map))
            return false;
        LIST_ADD(&j9->vm.arena, &body->maps, map);
    }
    return body->maps_whole = !reader.failed && j9_confirm(j9, start, &maps);
}

const struct jit_map *jit_map_at(struct j9 *j9, struct jit_body *body, addr_t pc)
{
    if (!jit_read_maps(j9, body))
        return NULL;
    size_t low = 0, high = body->maps.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (body->maps.items[middle].offset <= pc - body->warm.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &body->maps.items[low - 1] : NULL;
}

static addr_t site_address(const struct jit_body *body, int32_t site)
{
    return body->sites + (addr_t)site * (SITE_SIZE + body->format.slot_bytes);
}

bool jit_levels(struct j9 *j9, const struct jit_body *body, struct jit_position position,
                struct arena *arena, jit_level_list *levels)
{
    struct reader reader = j9_reader(j9);
    for (int depth = 0; position.site != NO_SITE; depth++) {
        addr_t site = site_address(body, position.site);
        addr_t address = read_pointer(&reader, site);
        const struct j9_method *method = j9_method_at(j9, address);
        /* The method of a class that was unloaded is overwritten with all ones. */
        if (!body->sites || depth == MAX_INLINE_DEPTH || (!method && address != UINT64_MAX))
            return false;
        if (method)
            LIST_ADD(arena, levels,
                     (struct jit_level){method, j9_standard_bci(j9, method, position.bci),
                                        position.site});
        position = jit_position_of(read_u32(&reader, site + SITE_POSITION));
    }
    LIST_ADD(
        arena, levels,
        (struct jit_level){body->method, j9_standard_bci(j9, body->method, position.bci), NO_SITE});
    return !reader.failed;
}

const uint8_t *jit_monitor_slots(struct j9 *j9, const struct jit_body *body, int32_t site)
{
    addr_t set = body->atlas + j9->layout.atlas_size;
    if (site != NO_SITE) {
        struct reader reader = j9_reader(j9);
        addr_t address = site_address(body, site);
        if (!jit_position_of(read_u32(&reader, address + SITE_POSITION)).has_monitors)
            return NULL;
        set = address + SITE_SIZE;
    }
    return target_view(j9->vm.target, &j9->vm.arena, set, body->format.slot_bytes);
}
