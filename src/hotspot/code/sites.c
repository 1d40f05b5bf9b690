#include "hotspot/code/sites.h"

#include "base/limits.h"
#include "hotspot/metadata/methods.h"
#include "target/redaction.h"

enum { MAX_END_RECORDS = 8 };

/* A stream over a method's scope data, which a live target copies only once. */
static struct stream scope_stream(struct hotspot *hs, const struct blob *blob)
{
    size_t size = blob->scopes.end - blob->scopes.start;
    const uint8_t *bytes = map_get(&hs->now.scope_data, blob->address);
    if (!bytes && (bytes = target_preview(hs->vm.target, &hs->vm.arena, blob->scopes.start, size)))
        map_put(&hs->vm.arena, &hs->now.scope_data, blob->address, bytes);
    return (struct stream){cursor_over(bytes, size), hs->layout.stream_bias};
}

/* Of what the stream has given since it was at that offset. */
static bool confirm(struct hotspot *hs, const struct blob *blob, const struct stream *stream,
                    uint32_t offset)
{
    return !stream->cursor.failed && target_confirm(hs->vm.target, blob->scopes.start + offset,
                                                    stream->cursor.position - offset);
}

static bool read_scopes(struct hotspot *hs, struct site *site, uint32_t offset)
{
    struct stream stream = scope_stream(hs, site->blob);
    struct reader reader = hotspot_reader(hs);
    while (offset && site->scopes.count < MAX_INLINE_DEPTH) {
        uint32_t start = offset;
        cursor_seek(&stream.cursor, start);
        offset = stream_uint(&stream);
        addr_t slot = word_at(site->blob->metadata.start, (int64_t)stream_uint(&stream) - 1);
        struct scope scope = {.method = hotspot_method_at(&hs->vm, read_pointer(&reader, slot))};
        /* Stored plus one, so that "on entry" is 0. That counts as the first bytecode. */
        scope.bci = (int32_t)(max_u64(stream_uint(&stream), 1) - 1);
        scope.locals_offset = stream_uint(&stream);
        scope.operands_offset = stream_uint(&stream);
        scope.monitors_offset = stream_uint(&stream);
        if (!confirm(hs, site->blob, &stream, start) || !scope.method ||
            !range_holds(site->blob->metadata, slot) ||
            (uint32_t)scope.bci > scope.method->code_size)
            return false;
        LIST_ADD(&hs->vm.arena, &site->scopes, scope);
    }
    return !offset;
}

size_t site_record_count(const struct hotspot *hs, const struct blob *blob)
{
    return (blob->pc_records.end - blob->pc_records.start) /
           max_u64(hs->layout.pc_record_size.value, 1);
}

static addr_t record_at(const struct hotspot *hs, const struct blob *blob, size_t index)
{
    return blob->pc_records.start + index * hs->layout.pc_record_size.value;
}

static addr_t record_pc(struct hotspot *hs, const struct blob *blob, size_t index)
{
    struct reader reader = hotspot_reader(hs);
    return read_place(&reader, record_at(hs, blob, index), hs->layout.pc_record_offset,
                      blob->code.start);
}

struct site site_of_record(struct hotspot *hs, const struct blob *blob, size_t index)
{
    struct reader reader = hotspot_reader(hs);
    addr_t record = record_at(hs, blob, index);
    struct site site = {.blob = blob,
                        .pc = record_pc(hs, blob, index),
                        .objects_offset =
                            (uint32_t)read_field(&reader, record, hs->layout.pc_record_objects)};
    if (!read_scopes(hs, &site, (uint32_t)read_field(&reader, record, hs->layout.pc_record_scope)))
        site.scopes.count = 0;
    return site;
}

struct site site_near(struct hotspot *hs, const struct blob *blob, addr_t pc)
{
    size_t low = 0, count = site_record_count(hs, blob);
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (record_pc(hs, blob, middle) < pc)
            low = middle + 1;
        else
            high = middle;
    }
    /* The table ends with a few records that mark no position. */
    struct site site = {.blob = blob};
    size_t last = min_u64(low + 1, count);
    for (size_t back = 1; back <= min_u64(last, MAX_END_RECORDS) && !site.scopes.count; back++)
        site = site_of_record(hs, blob, last - back);
    return site;
}

struct site *site_at(struct hotspot *hs, addr_t pc)
{
    struct site *site = map_get(&hs->now.sites, pc);
    if (site)
        return site;
    const struct blob *blob = blob_at(hs, pc);
    /* A call that is a blob's last instruction returns to its very end. */
    if (!blob || pc < blob->code.start || pc > blob->code.end)
        return NULL;
    site = ARENA_NEW(&hs->vm.arena, struct site);
    addr_t oop_map = oop_map_at(hs, blob, pc);
    if (oop_map && blob->kind == BLOB_METHOD)
        *site = site_near(hs, blob, pc);
    if (site->pc != pc)
        *site = (struct site){.blob = blob, .pc = pc};
    site->oop_map = oop_map;
    map_put(&hs->vm.arena, &hs->now.sites, pc, site);
    return site;
}

static bool decode_all(struct scope_decoder *decoder, struct site *site)
{
    scope_value_list objects = {0};
    bool decoded = decode_scope_values(decoder, site->objects_offset, &objects);
    LIST_EACH (scope, &site->scopes)
        decoded = decoded && decode_scope_values(decoder, scope->locals_offset, &scope->locals) &&
                  decode_scope_values(decoder, scope->operands_offset, &scope->operands) &&
                  decode_scope_monitors(decoder, scope->monitors_offset, &scope->monitors);
    return decoded;
}

/* The other lists hold the values that the compiler knew to be constant. */
static bool decode_only_monitors(struct hotspot *hs, struct scope_decoder *decoder,
                                 struct site *site)
{
    decoder->lacks_objects = true;
    LIST_EACH (scope, &site->scopes)
        if (scope->monitors_offset &&
            !(decode_scope_monitors(decoder, scope->monitors_offset, &scope->monitors) &&
              confirm(hs, site->blob, &decoder->stream, scope->monitors_offset)))
            return false;
    return true;
}

bool site_decode_values(struct hotspot *hs, struct site *site)
{
    if (site->values != VALUES_UNREAD)
        return site->values == VALUES_DECODED;
    struct scope_decoder decoder = {.arena = &hs->vm.arena,
                                    .stream = scope_stream(hs, site->blob),
                                    .narrow_oop_type =
                                        (uint32_t)hs->layout.location_narrow_oop.value};
    bool decoded = target_is_redacted(hs->vm.target) ? decode_only_monitors(hs, &decoder, site)
                                                     : decode_all(&decoder, site);
    site->values = decoded ? VALUES_DECODED : VALUES_DAMAGED;
    return decoded;
}

const oop_map_slot_list *site_slots(struct hotspot *hs, struct site *site)
{
    if (!site->slots_read && site->oop_map && !oop_map_slots(hs, site->oop_map, &site->slots))
        site->slots.count = 0;
    site->slots_read = true;
    return &site->slots;
}
