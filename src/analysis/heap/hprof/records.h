/* The bytes of an HPROF file, which several threads write at once, each through its own buffer. */
#pragma once

#include "base/new_file.h"
#include "java/model.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

enum hprof_tag {
    HPROF_STRING = 0x01,
    HPROF_LOAD_CLASS = 0x02,
    HPROF_FRAME = 0x04,
    HPROF_TRACE = 0x05,
    HPROF_SEGMENT = 0x1c,
    HPROF_END = 0x2c,
};

/* Of the records within a segment. */
enum hprof_heap_tag {
    HPROF_ROOT_JNI_GLOBAL = 0x01,
    HPROF_ROOT_JNI_LOCAL = 0x02,
    HPROF_ROOT_FRAME = 0x03,
    HPROF_ROOT_SYSTEM_CLASS = 0x05,
    HPROF_ROOT_MONITOR = 0x07,
    HPROF_ROOT_THREAD = 0x08,
    HPROF_CLASS = 0x20,
    HPROF_INSTANCE = 0x21,
    HPROF_OBJECT_ARRAY = 0x22,
    HPROF_PRIMITIVE_ARRAY = 0x23,
    HPROF_ROOT_UNKNOWN = 0xff,
};

enum { HPROF_ID_SIZE = 8, HPROF_EMPTY_TRACE = 1, HPROF_BUFFER_SIZE = 2 << 20 };

uint8_t hprof_type(enum java_type type);

static inline unsigned hprof_type_size(enum java_type type)
{
    return java_primitive_size(type) ?: HPROF_ID_SIZE;
}

struct hprof_file {
    struct new_file file;
    bool gzip;
    struct arena arena; /* of the buffers */
    LIST(struct libdeflate_compressor *) compressors;
    pthread_mutex_t turn; /* guards the rest */
    uint64_t size;
    struct error error;
    bool *failed; /* set atomically, once there is an error */
};

struct hprof_out {
    struct hprof_file *file;
    uint8_t *bytes, *next;
    bool segments; /* each bufferful becomes a segment, so no record may straddle two */
    bool has_turn;
    struct libdeflate_compressor *compressor;
    uint8_t *packed;
};

/* Not for workers to call. The buffer lasts until the file is closed. */
struct hprof_out hprof_open(struct hprof_file *file, bool segments);
void hprof_flush(struct hprof_out *out);
/* Discards the file, unless it was kept. */
void hprof_file_close(struct hprof_file *file);

/* Makes room for that many bytes, up to HPROF_BUFFER_SIZE, which the hprof_u* functions fill. */
static inline void hprof_reserve(struct hprof_out *out, size_t size)
{
    if (size > (size_t)(out->bytes + HPROF_BUFFER_SIZE - out->next))
        hprof_flush(out);
}

/* Outside segments: reserves and writes a record's head. Its body may be reserved in parts. */
void hprof_record(struct hprof_out *out, enum hprof_tag tag, uint32_t size);
/* A record too large for the buffer is a segment of its own, and other threads wait for its end. */
void hprof_begin_large(struct hprof_out *out, uint32_t size);
void hprof_end_large(struct hprof_out *out);
/* Lets others write, if such a record is under way and cannot be finished. */
void hprof_give_up_turn(struct hprof_out *out);

/* The low `size` bytes of the value, big-endian. The buffer has room for what this overwrites. */
static inline uint8_t *hprof_put(uint8_t *next, uint64_t value, unsigned size)
{
    value = htobe64(value << (64 - 8 * size));
    memcpy(next, &value, sizeof value);
    return next + size;
}

static inline void hprof_u8(struct hprof_out *out, uint8_t value)
{
    *out->next++ = value;
}

static inline void hprof_u16(struct hprof_out *out, uint16_t value)
{
    out->next = hprof_put(out->next, value, sizeof value);
}

static inline void hprof_u32(struct hprof_out *out, uint32_t value)
{
    out->next = hprof_put(out->next, value, sizeof value);
}

static inline void hprof_id(struct hprof_out *out, uint64_t id)
{
    out->next = hprof_put(out->next, id, HPROF_ID_SIZE);
}
