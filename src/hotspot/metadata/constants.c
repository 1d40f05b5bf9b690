/* What the entries of a constant pool say, whether or not the VM has resolved them. */
#include "hotspot/metadata/methods.h"

#include "hotspot/metadata/classes.h"
#include "hotspot/metadata/symbols.h"
#include "java/descriptor.h"
#include "java/opcodes.h"

/* The class file's tags, then HotSpot's own. */
enum tag {
    TAG_INTEGER = 3,
    TAG_FLOAT,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_CLASS,
    TAG_STRING,
    TAG_FIELD,
    TAG_METHOD,
    TAG_INTERFACE_METHOD,
    TAG_METHOD_HANDLE = 15,
    TAG_METHOD_TYPE,
    TAG_DYNAMIC,
    TAG_CALL_SITE,
    TAG_UNRESOLVED_CLASS = 100,
    TAG_FAILED_CLASS = 103,
};

/* JDK 8 sets this in a slot that holds a name in place of a class, or a string that was patched. */
enum { SLOT_MARK = 1 };

struct pool {
    struct hotspot *hs;
    struct reader reader;
    addr_t address;
};

static uint64_t slot(struct pool *pool, uint64_t index)
{
    return read_pool_slot(pool->hs, &pool->reader, pool->address, index);
}

/* An entry that joins two others holds their indices in its lowest two shorts. */
static uint16_t first_of(uint64_t pair)
{
    return (uint16_t)pair;
}

static uint16_t second_of(uint64_t pair)
{
    return (uint16_t)(pair >> 16);
}

static const char *class_name(struct pool *pool, uint64_t entry)
{
    struct hotspot *hs = pool->hs;
    addr_t symbol;
    if (hs->layout.pool_resolved_klasses.present)
        symbol = slot(pool, second_of(entry));
    else if (entry & SLOT_MARK)
        symbol = entry - SLOT_MARK;
    else
        symbol = read_field(&pool->reader, entry, hs->layout.klass_name);
    return dotted_name(&hs->vm.arena, read_symbol(hs, &pool->reader, symbol));
}

static void read_name_and_type(struct pool *pool, uint64_t entry, struct java_constant *constant)
{
    uint64_t pair = slot(pool, second_of(entry));
    constant->name = read_symbol(pool->hs, &pool->reader, slot(pool, first_of(pair)));
    constant->descriptor = read_symbol(pool->hs, &pool->reader, slot(pool, second_of(pair)));
}

static bool decode(struct pool *pool, enum tag tag, uint64_t entry, struct java_constant *constant)
{
    static const enum java_type number_types[] = {JAVA_INT, JAVA_FLOAT, JAVA_LONG, JAVA_DOUBLE};
    *constant = (struct java_constant){.kind = CONSTANT_OTHER, .type = JAVA_REFERENCE};
    switch (tag) {
    case TAG_INTEGER ... TAG_DOUBLE:
        constant->kind = CONSTANT_NUMBER;
        constant->type = number_types[tag - TAG_INTEGER];
        constant->bits = tag < TAG_LONG ? (uint32_t)entry : entry;
        return true;
    case TAG_STRING:
        /* JDK 9 marks every name, and a patched string with the next bit. */
        if (pool->hs->layout.release == 9)
            entry = entry & SLOT_MARK << 1 ? 0 : entry & ~(uint64_t)SLOT_MARK;
        if (!entry || entry & SLOT_MARK)
            return true;
        constant->kind = CONSTANT_STRING;
        constant->literal = symbol_bytes(pool->hs, entry, &constant->literal_size);
        return constant->literal;
    case TAG_CLASS:
    case TAG_UNRESOLVED_CLASS:
    case TAG_FAILED_CLASS:
        constant->kind = CONSTANT_CLASS;
        constant->class_name = class_name(pool, entry);
        return true;
    case TAG_FIELD ... TAG_INTERFACE_METHOD:
        constant->kind = tag == TAG_FIELD ? CONSTANT_FIELD : CONSTANT_METHOD;
        constant->class_name = class_name(pool, slot(pool, first_of(entry)));
        read_name_and_type(pool, entry, constant);
        return true;
    case TAG_CALL_SITE:
        constant->kind = CONSTANT_CALL_SITE;
        read_name_and_type(pool, entry, constant);
        return true;
    case TAG_DYNAMIC:
        read_name_and_type(pool, entry, constant);
        constant->type = java_type_of(constant->descriptor);
        return true;
    default:
        return tag == TAG_METHOD_HANDLE || tag == TAG_METHOD_TYPE;
    }
}

bool hotspot_constant(struct vm *vm, const struct java_method *method, uint32_t bci,
                      struct java_constant *constant)
{
    const struct java_code *code = vm_code(vm, method);
    if (!code || bci >= code->size || code->size - bci < (code->bytes[bci] == OP_LDC ? 2 : 3))
        return false;
    const uint8_t *operand = code->bytes + bci + 1;
    unsigned index = code->bytes[bci] == OP_LDC ? operand[0] : operand[0] << 8 | operand[1];

    struct hotspot *hs = hotspot_of(vm);
    struct pool pool = {hs, hotspot_reader(hs), method_of(method)->pool};
    addr_t tags = read_field(&pool.reader, pool.address, hs->layout.pool_tags);
    enum tag tag = read_u8(&pool.reader, tags + hs->layout.array_bytes.value + index);
    return decode(&pool, tag, slot(&pool, index), constant) && !pool.reader.failed;
}
