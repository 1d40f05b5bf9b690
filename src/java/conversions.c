#include "java/conversions.h"

#include <math.h>

union number {
    uint64_t bits;
    int64_t as_long;
    int32_t as_int;
    float as_float;
    double as_double;
};

uint64_t java_widen(enum java_type type, uint64_t bits)
{
    switch (type) {
    case JAVA_BOOLEAN:
        return bits & 1;
    case JAVA_BYTE:
        return (uint32_t)(int8_t)bits;
    case JAVA_CHAR:
        return (uint16_t)bits;
    case JAVA_SHORT:
        return (uint32_t)(int16_t)bits;
    default:
        return bits;
    }
}

bool java_fits(enum java_type type, uint64_t operand)
{
    return (uint32_t)java_widen(type, operand) == (uint32_t)operand;
}

/* Java saturates where C leaves the result undefined. */
static int64_t truncate_within(double value, int64_t lowest, int64_t highest)
{
    if (isnan(value))
        return 0;
    return value <= (double)lowest ? lowest : value >= (double)highest ? highest : (int64_t)value;
}

bool java_convert(enum opcode conversion, uint64_t *bits)
{
    union number from = {*bits}, to = {0};
    // clang-format off
    switch (conversion) {
    case OP_I2L: to.as_long = from.as_int; break;
    case OP_I2F: to.as_float = (float)from.as_int; break;
    case OP_I2D: to.as_double = from.as_int; break;
    case OP_L2I: to.as_int = from.as_int; break;
    case OP_L2F: to.as_float = (float)from.as_long; break;
    case OP_L2D: to.as_double = (double)from.as_long; break;
    case OP_F2I: to.as_int = (int32_t)truncate_within(from.as_float, INT32_MIN, INT32_MAX); break;
    case OP_F2L: to.as_long = truncate_within(from.as_float, INT64_MIN, INT64_MAX); break;
    case OP_F2D: to.as_double = from.as_float; break;
    case OP_D2I: to.as_int = (int32_t)truncate_within(from.as_double, INT32_MIN, INT32_MAX); break;
    case OP_D2L: to.as_long = truncate_within(from.as_double, INT64_MIN, INT64_MAX); break;
    case OP_D2F: to.as_float = (float)from.as_double; break;
    case OP_I2B: to.bits = java_widen(JAVA_BYTE, from.bits); break;
    case OP_I2C: to.bits = java_widen(JAVA_CHAR, from.bits); break;
    case OP_I2S: to.bits = java_widen(JAVA_SHORT, from.bits); break;
    default: return false;
    }
    // clang-format on
    *bits = to.bits;
    return true;
}
