#include "vm/mapped_lines.h"

#include "base/limits.h"
#include "base/text.h"
#include "java/strings.h"
#include "target/reader.h"

struct debug_extension {
    addr_t address;
    uint32_t size;
    const char *bytes;            /* NULL until it is copied, and "" if it cannot be */
    const struct source_map *map; /* NULL until it is parsed, and if it cannot be */
    bool parsed;
    struct map lines;
};

struct debug_extension *debug_extension_at(struct vm *vm, addr_t address, uint32_t size)
{
    struct debug_extension extension = {.address = address, .size = size};
    return address && size < MAX_C_STRING ? arena_copy(&vm->arena, &extension, sizeof extension)
                                          : NULL;
}

void debug_extension_copy(struct vm *vm, struct debug_extension *extension)
{
    if (extension->bytes)
        return;
    if (extension->size) {
        char *bytes = arena_alloc(&vm->arena, extension->size + 1);
        bool read = target_read(vm->target, extension->address, bytes, extension->size);
        extension->bytes = read ? bytes : "";
    } else {
        struct reader reader = reader_of(vm->target);
        extension->bytes = read_c_string(&reader, &vm->arena, extension->address);
    }
}

static const struct source_map *map_of(struct arena *arena, struct debug_extension *extension)
{
    if (!extension->parsed && extension->bytes) {
        const uint8_t *bytes = (const uint8_t *)extension->bytes;
        extension->map =
            source_map_parse(arena, java_name_to_utf8(arena, bytes, strlen(extension->bytes)));
        extension->parsed = true;
    }
    return extension->map;
}

const struct mapped_line *vm_mapped_line(struct vm *vm, const struct java_method *method, int line)
{
    const struct java_class *class = method->holder;
    struct debug_extension *extension = class->debug_extension;
    if (!extension || method->replaced || line <= 0 || !map_of(&vm->arena, extension))
        return NULL;
    struct mapped_line *mapped = map_get(&extension->lines, (uint64_t)line);
    if (!mapped) {
        mapped = ARENA_NEW(&vm->arena, struct mapped_line);
        source_map_find(extension->map, (uint32_t)line, mapped);
        map_put(&vm->arena, &extension->lines, (uint64_t)line, mapped);
    }
    bool is_news =
        mapped->file && (mapped->line != line || !equals(mapped->file, class->source_file ?: ""));
    return is_news ? mapped : NULL;
}
