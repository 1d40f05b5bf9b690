#include "hotspot/metadata/kotlin_map.h"

#include "base/text.h"
#include "hotspot/metadata/classes.h"
#include "hotspot/metadata/symbols.h"
#include "target/redaction.h"
#include "vm/mapped_lines.h"

/* The compiler writes the annotation among the last 16 entries, and an agent may add more. */
enum { SEARCHED_ENTRIES = 128, TAG_UTF8 = 1 };

struct pool_text {
    addr_t bytes;
    uint32_t size; /* 0 for any other kind of entry */
};

static struct pool_text text_at(struct hotspot *hs, addr_t pool, uint64_t index)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t tags = read_field(&reader, pool, layout->pool_tags);
    if (read_u8(&reader, tags + layout->array_bytes.value + index) != TAG_UTF8)
        return (struct pool_text){0};
    addr_t symbol = read_pool_slot(hs, &reader, pool, index);
    uint16_t size = (uint16_t)read_field(&reader, symbol, layout->symbol_length);
    return (struct pool_text){symbol + layout->symbol_body.value, reader.failed ? 0 : size};
}

/* Most of these texts are literals, of which a redacted capture must keep no letter. */
static bool begins_with(struct hotspot *hs, struct pool_text text, const char *wanted)
{
    size_t size = strlen(wanted);
    const uint8_t *bytes =
        text.size >= size ? target_preview(hs->vm.target, &hs->vm.arena, text.bytes, size) : NULL;
    return bytes && memcmp(bytes, wanted, size) == 0 &&
           target_confirm(hs->vm.target, text.bytes, size);
}

static bool spells(struct hotspot *hs, struct pool_text text, const char *wanted)
{
    return text.size == strlen(wanted) && begins_with(hs, text, wanted);
}

/* A redefinition appends its constants to the old pool, and nothing says which map is in force. */
static bool has_several_maps(struct hotspot *hs, addr_t pool, uint64_t first, uint64_t length)
{
    size_t maps = 0;
    for (uint64_t index = first; index < length; index++)
        maps += begins_with(hs, text_at(hs, pool, index), "SMAP");
    return maps > 1;
}

void find_kotlin_map(struct hotspot *hs, const struct java_class *class)
{
    struct klass *klass = (struct klass *)klass_of(class);
    if (class->debug_extension || klass->pool_searched || !class->source_file ||
        !(ends_with(class->source_file, ".kt") || ends_with(class->source_file, ".kts")))
        return;
    klass->pool_searched = true;
    struct reader reader = hotspot_reader(hs);
    uint64_t length = read_field(&reader, klass->pool, hs->layout.pool_length);
    for (uint64_t back = 1; back < min_u64(length, SEARCHED_ENTRIES); back++) {
        uint64_t index = length - back;
        if (!spells(hs, text_at(hs, klass->pool, index),
                    "Lkotlin/jvm/internal/SourceDebugExtension;"))
            continue;
        /* The name of its element comes between, unless the pool had that already. */
        struct pool_text map = text_at(hs, klass->pool, index + 1);
        if (spells(hs, map, "value"))
            map = text_at(hs, klass->pool, index + 2);
        /* A tool that rewrites classes may have put anything here. */
        if (begins_with(hs, map, "SMAP") && !has_several_maps(hs, klass->pool, index, length))
            klass->class.debug_extension = debug_extension_at(&hs->vm, map.bytes, map.size);
        return;
    }
}
