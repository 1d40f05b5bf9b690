/* The constant pool of a ROM class. It is symbolic, so resolving an entry changes nothing here. */
#include "openj9/metadata/constants.h"

#include "java/descriptor.h"
#include "java/opcodes.h"
#include "openj9/metadata/bytecode.h"
#include "openj9/metadata/methods.h"

struct pool {
    struct j9 *j9;
    struct reader reader;
    addr_t rom;
};

static addr_t entry_at(struct pool *pool, uint32_t index)
{
    const struct j9_layout *l = &pool->j9->layout;
    if (index >= read_u32(&pool->reader, pool->rom + l->rom_constant_count))
        reader_fail(&pool->reader, pool->rom);
    return pool->rom + l->rom_size + index * l->constant_size;
}

static const char *class_name_at(struct pool *pool, uint32_t index)
{
    return dotted_name(&pool->j9->vm.arena,
                       read_name(pool->j9, &pool->reader, entry_at(pool, index)));
}

static void read_name_and_type(struct pool *pool, addr_t srp, struct java_constant *constant)
{
    addr_t pair = read_srp(&pool->reader, srp);
    constant->name = read_name(pool->j9, &pool->reader, pair);
    constant->descriptor =
        read_name(pool->j9, &pool->reader, pair + pool->j9->layout.name_descriptor);
}

static void read_member(struct pool *pool, uint32_t index, struct java_constant *constant)
{
    const struct j9_layout *l = &pool->j9->layout;
    addr_t entry = entry_at(pool, index);
    constant->class_name = class_name_at(pool, read_u32(&pool->reader, entry + l->member_class));
    read_name_and_type(pool, entry + l->member_name, constant);
    constant->kind = constant->descriptor[0] == '(' ? CONSTANT_METHOD : CONSTANT_FIELD;
}

/* `wide_type` is that of an ldc2_w, whose opcode gives it, and otherwise 0. */
static void read_loadable(struct pool *pool, uint32_t index, enum java_type wide_type,
                          struct java_constant *constant)
{
    const struct j9_layout *l = &pool->j9->layout;
    struct reader *reader = &pool->reader;
    addr_t entry = entry_at(pool, index);
    uint8_t kind = read_u8(reader, read_srp(reader, pool->rom + l->rom_constant_kinds) + index);
    constant->kind = CONSTANT_OTHER;
    constant->type = JAVA_REFERENCE;
    if (kind == l->constant_dynamic) {
        read_name_and_type(pool, entry, constant);
        constant->type = java_type_of(constant->descriptor);
    } else if (wide_type || kind == l->constant_int || kind == l->constant_float) {
        constant->kind = CONSTANT_NUMBER;
        constant->type = wide_type ? wide_type : kind == l->constant_int ? JAVA_INT : JAVA_FLOAT;
        constant->bits = read_uint(reader, entry, java_primitive_size(constant->type));
    } else if (kind == l->constant_string) {
        constant->kind = CONSTANT_STRING;
        constant->literal =
            read_utf8_bytes(pool->j9, reader, read_srp(reader, entry), &constant->literal_size);
    } else if (kind == l->constant_class) {
        constant->kind = CONSTANT_CLASS;
        constant->class_name = class_name_at(pool, index);
    }
}

static void read_call_site(struct pool *pool, uint32_t index, struct java_constant *constant)
{
    const struct j9_layout *l = &pool->j9->layout;
    if (index >= read_u32(&pool->reader, pool->rom + l->rom_call_site_count))
        reader_fail(&pool->reader, pool->rom);
    addr_t sites = read_srp(&pool->reader, pool->rom + l->rom_call_sites);
    constant->kind = CONSTANT_CALL_SITE;
    read_name_and_type(pool, sites + (addr_t)index * SRP_SIZE, constant);
}

static uint16_t split_index(struct pool *pool, uint64_t table_field, uint32_t index)
{
    addr_t table = read_srp(&pool->reader, pool->rom + table_field);
    return read_u16(&pool->reader, table + index * sizeof(uint16_t));
}

bool j9_constant(struct vm *vm, const struct java_method *method, uint32_t bci,
                 struct java_constant *constant)
{
    struct j9 *j9 = j9_of(vm);
    struct pool pool = {j9, j9_reader(j9), j9_class_of_java(method->holder)->rom};
    if (bci >= method->code_size)
        return false;
    addr_t instruction = j9_original_bytecodes(j9, j9_method_of_java(method)) + bci;
    uint8_t opcode = read_u8(&pool.reader, instruction);
    addr_t operand = instruction + 1 + (opcode == J9_INVOKEINTERFACE_2 ? J9_INTERFACE_PREFIX : 0);
    uint32_t index = read_uint(&pool.reader, operand, opcode == OP_LDC ? 1 : sizeof(uint16_t));
    *constant = (struct java_constant){0};
    switch (opcode) {
    case OP_LDC:
    case OP_LDC_W:
        read_loadable(&pool, index, 0, constant);
        break;
    case OP_LDC2_W:
    case J9_LDC2_DOUBLE:
        read_loadable(&pool, index, opcode == OP_LDC2_W ? JAVA_LONG : JAVA_DOUBLE, constant);
        break;
    case OP_GETSTATIC ... OP_INVOKESTATIC:
    case J9_INVOKEINTERFACE_2 ... J9_INVOKEHANDLE_GENERIC:
        read_member(&pool, index, constant);
        break;
    case J9_INVOKESTATIC_SPLIT:
        read_member(&pool, split_index(&pool, j9->layout.rom_static_splits, index), constant);
        break;
    case J9_INVOKESPECIAL_SPLIT:
        read_member(&pool, split_index(&pool, j9->layout.rom_special_splits, index), constant);
        break;
    case OP_INVOKEDYNAMIC:
        read_call_site(&pool, index, constant);
        break;
    case OP_NEW:
    case J9_NEW_DUP:
    case OP_ANEWARRAY:
    case OP_CHECKCAST:
    case OP_INSTANCEOF:
    case OP_MULTIANEWARRAY:
        constant->kind = CONSTANT_CLASS;
        constant->type = JAVA_REFERENCE;
        constant->class_name = class_name_at(&pool, index);
        break;
    default:
        return false;
    }
    return !pool.reader.failed;
}
