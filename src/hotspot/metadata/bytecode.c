/* Undoes HotSpot's rewriting of bytecode: its private opcodes, and its indices into caches. */
#include "hotspot/metadata/methods.h"

#include "base/text.h"
#include "hotspot/code/code_cache.h"
#include "java/bytecode.h"
#include "java/opcodes.h"

enum { OP_BREAKPOINT = OPCODE_COUNT, MAX_BREAKPOINTS = 1 << 16 };

/* The private opcodes' numbers change between releases, but the interpreter names each of them. */
static const struct {
    const char *suffix;
    uint8_t opcode;
} standard_by_name[] = {
    {"getfield", OP_GETFIELD},
    {"putfield", OP_PUTFIELD},
    {"aload_0", OP_ALOAD_0},
    {"access_0", OP_ALOAD_0},
    {"_iload", OP_ILOAD},
    {"_iload2", OP_ILOAD},
    {"_icaload", OP_ILOAD},
    {"invokevfinal", OP_INVOKEVIRTUAL},
    {"invokehandle", OP_INVOKEVIRTUAL},
    {"switch", OP_LOOKUPSWITCH},
    {"_aldc", OP_LDC},
    {"_aldc_w", OP_LDC_W},
    {"register_finalizer", OP_RETURN},
};

static uint8_t standard_opcode(struct hotspot *hs, uint8_t opcode)
{
    if (opcode < OPCODE_COUNT)
        return opcode;
    if (!hs->now.standard_opcodes) {
        uint8_t *table =
            memset(arena_alloc(&hs->vm.arena, UINT8_MAX + 1), UINT8_MAX, UINT8_MAX + 1);
        LIST_EACH (codelet, interpreter_codelets(hs))
            for (size_t i = 0; i < COUNT_OF(standard_by_name); i++)
                if (codelet->bytecode >= OPCODE_COUNT && codelet->bytecode <= UINT8_MAX &&
                    ends_with(codelet->name, standard_by_name[i].suffix))
                    table[codelet->bytecode] = standard_by_name[i].opcode;
        hs->now.standard_opcodes = table;
    }
    return hs->now.standard_opcodes[opcode];
}

static uint8_t opcode_under_breakpoint(struct hotspot *hs, const struct method *method,
                                       uint32_t bci)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t point = read_field(&reader, method->method.holder->address, layout->klass_breakpoints);
    for (size_t i = 0; point && i < MAX_BREAKPOINTS; i++) {
        if (read_field(&reader, point, layout->breakpoint_bci) == bci &&
            read_field(&reader, point, layout->breakpoint_name) == method->name_index &&
            read_field(&reader, point, layout->breakpoint_signature) == method->signature_index)
            return (uint8_t)read_field(&reader, point, layout->breakpoint_opcode);
        point = read_field(&reader, point, layout->breakpoint_next);
    }
    return OP_BREAKPOINT;
}

struct pool_cache {
    struct reader reader;
    const struct layout *layout;
    addr_t pool, address;
};

/* Newer releases have an array for each kind of entry; older ones have one after the header. */
static uint16_t pool_index(struct pool_cache *cache, uint64_t index, struct vm_item array,
                           struct vm_item entry_size, struct vm_item entry_index)
{
    const struct layout *layout = cache->layout;
    if (!array.present) {
        addr_t entries = cache->address + layout->cache_size.value;
        return (uint16_t)read_field(&cache->reader,
                                    entries + index * layout->cache_entry_size.value,
                                    layout->cache_entry_indices);
    }
    addr_t entries = read_field(&cache->reader, cache->address, array);
    if (index >= read_field(&cache->reader, entries, layout->array_length))
        reader_fail(&cache->reader, entries);
    entries += layout->array_pointers.value;
    return (uint16_t)read_field(&cache->reader, entries + index * entry_size.value, entry_index);
}

static uint16_t pool_index_of_object(struct pool_cache *cache, uint64_t index)
{
    const struct layout *layout = cache->layout;
    addr_t map = layout->pool_reference_map.present
                     ? read_field(&cache->reader, cache->pool, layout->pool_reference_map)
                     : read_field(&cache->reader, cache->address, layout->cache_reference_map);
    return read_u16(&cache->reader, map + layout->array_bytes.value + index * sizeof(uint16_t));
}

/* Rewritten operands are in the machine's byte order. */
static void restore_operand(struct pool_cache *cache, uint8_t *instruction, bool was_private)
{
    const struct layout *layout = cache->layout;
    uint8_t opcode = instruction[0], *operand = instruction + 1;
    uint16_t index;
    if (opcode == OP_LDC && was_private) {
        operand[0] = (uint8_t)pool_index_of_object(cache, operand[0]);
        return;
    }
    if (opcode == OP_INVOKEDYNAMIC) {
        int32_t site;
        memcpy(&site, operand, sizeof site);
        memset(operand, 0, sizeof site);
        index = pool_index(cache, (uint32_t)(site < 0 ? ~site : site), layout->cache_call_sites,
                           layout->call_site_entry_size, layout->call_site_entry_index);
    } else if (opcode >= OP_GETSTATIC && opcode <= OP_PUTFIELD) {
        index = pool_index(cache, operand[0] | operand[1] << 8, layout->cache_fields,
                           layout->field_entry_size, layout->field_entry_index);
    } else if (opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEINTERFACE) {
        index = pool_index(cache, operand[0] | operand[1] << 8, layout->cache_methods,
                           layout->method_entry_size, layout->method_entry_index);
    } else if (opcode == OP_LDC_W && was_private) {
        index = pool_index_of_object(cache, operand[0] | operand[1] << 8);
    } else {
        return;
    }
    operand[0] = (uint8_t)(index >> 8);
    operand[1] = (uint8_t)index;
}

bool hotspot_code(struct vm *vm, const struct java_method *java_method, struct java_code *code)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct method *method = method_of(java_method);
    uint32_t size = java_method->code_size;
    uint8_t *bytes = arena_alloc(&vm->arena, size);
    if (size && !target_read(vm->target, method->code, bytes, size))
        return false;
    struct pool_cache cache = {hotspot_reader(hs), &hs->layout, method->pool, 0};
    /* A class gets its cache when it is rewritten. */
    cache.address = read_field(&cache.reader, method->pool, hs->layout.pool_cache);
    for (uint32_t bci = 0, length; bci < size; bci += length) {
        uint8_t opcode =
            bytes[bci] == OP_BREAKPOINT ? opcode_under_breakpoint(hs, method, bci) : bytes[bci];
        bytes[bci] = standard_opcode(hs, opcode);
        length = bytecode_length(bytes[bci], bytes, size, bci);
        if (!length)
            return false;
        if (cache.address)
            restore_operand(&cache, bytes + bci, opcode >= OPCODE_COUNT);
    }
    *code = (struct java_code){.bytes = bytes, .size = size};
    return !cache.reader.failed && read_method_tables(hs, method, code);
}
