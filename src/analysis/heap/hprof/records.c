#include "analysis/heap/hprof/records.h"

#include <libdeflate.h>
#include <stdio.h>

/* A tag, a time that nobody reads, and a size. */
enum { RECORD_HEAD_SIZE = 1 + 2 * sizeof(uint32_t) };
enum { LARGEST_MEMBER = RECORD_HEAD_SIZE + HPROF_BUFFER_SIZE };
enum { FASTEST_COMPRESSION = 1, COMMENT_CAPACITY = 32 };

uint8_t hprof_type(enum java_type type)
{
    enum { OBJECT = 2, FIRST_PRIMITIVE = 4 };
    static const char primitives[] = "ZCFDBSIJ";
    const char *found = type ? strchr(primitives, (int)type) : NULL;
    return found ? (uint8_t)(FIRST_PRIMITIVE + (found - primitives)) : OBJECT;
}

static size_t packed_capacity(const struct hprof_out *out)
{
    return libdeflate_gzip_compress_bound(out->compressor, LARGEST_MEMBER);
}

struct hprof_out hprof_open(struct hprof_file *file, bool segments)
{
    uint8_t *memory =
        arena_alloc(&file->arena, RECORD_HEAD_SIZE + HPROF_BUFFER_SIZE + sizeof(uint64_t));
    struct hprof_out out = {.file = file, .bytes = memory + RECORD_HEAD_SIZE, .segments = segments};
    out.next = out.bytes;
    if (file->gzip) {
        LIST_ADD(&file->arena, &file->compressors, NULL);
        out.compressor = libdeflate_alloc_compressor(FASTEST_COMPRESSION);
        file->compressors.items[file->compressors.count - 1] = out.compressor;
        if (!out.compressor)
            out_of_memory();
        out.packed = arena_alloc(&file->arena, packed_capacity(&out) + COMMENT_CAPACITY);
    }
    return out;
}

void hprof_file_close(struct hprof_file *file)
{
    new_file_discard(&file->file);
    LIST_EACH (compressor, &file->compressors)
        libdeflate_free_compressor(*compressor);
    arena_clear(&file->arena);
}

static void lock(struct hprof_out *out)
{
    if (!out->has_turn)
        pthread_mutex_lock(&out->file->turn);
}

static void unlock(struct hprof_out *out)
{
    if (!out->has_turn)
        pthread_mutex_unlock(&out->file->turn);
}

/* HotSpot's comment in the first member. With it, MAT seeks from member to member. */
static size_t announce_members(uint8_t *member, size_t size)
{
    enum { FLAGS = 3, HAS_COMMENT = 0x10, HEAD_SIZE = 10 };
    char comment[COMMENT_CAPACITY];
    size_t length = (size_t)sprintf(comment, "HPROF BLOCKSIZE=%d", LARGEST_MEMBER) + 1;
    memmove(member + HEAD_SIZE + length, member + HEAD_SIZE, size - HEAD_SIZE);
    memcpy(member + HEAD_SIZE, comment, length);
    member[FLAGS] |= HAS_COMMENT;
    return size + length;
}

/* Each piece is a whole gzip member, and a run of those is a gzip file. */
static void append(struct hprof_out *out, const uint8_t *bytes, size_t size)
{
    struct hprof_file *file = out->file;
    if (__atomic_load_n(file->failed, __ATOMIC_RELAXED))
        return;
    if (out->compressor) {
        size = libdeflate_gzip_compress(out->compressor, bytes, size, out->packed,
                                        packed_capacity(out));
        bytes = out->packed;
    }
    lock(out);
    if (out->compressor && !file->size)
        size = announce_members(out->packed, size);
    uint64_t offset = file->size;
    file->size += size;
    unlock(out);
    struct error error;
    if (new_file_write(&file->file, offset, bytes, size, &error))
        return;
    lock(out);
    file->error = error;
    __atomic_store_n(file->failed, true, __ATOMIC_RELAXED);
    unlock(out);
}

static void put_head(uint8_t *head, enum hprof_tag tag, uint32_t size)
{
    head[0] = (uint8_t)tag;
    hprof_put(head + 1, size, sizeof(uint64_t));
}

void hprof_flush(struct hprof_out *out)
{
    uint8_t *start = out->bytes;
    if (out->next == start)
        return;
    if (out->segments && !out->has_turn) {
        start -= RECORD_HEAD_SIZE;
        put_head(start, HPROF_SEGMENT, (uint32_t)(out->next - out->bytes));
    }
    append(out, start, (size_t)(out->next - start));
    out->next = out->bytes;
}

void hprof_record(struct hprof_out *out, enum hprof_tag tag, uint32_t size)
{
    hprof_reserve(out, min_u64(RECORD_HEAD_SIZE + (uint64_t)size, HPROF_BUFFER_SIZE));
    put_head(out->next, tag, size);
    out->next += RECORD_HEAD_SIZE;
}

void hprof_begin_large(struct hprof_out *out, uint32_t size)
{
    hprof_flush(out);
    lock(out);
    out->has_turn = true;
    hprof_record(out, HPROF_SEGMENT, size);
}

void hprof_end_large(struct hprof_out *out)
{
    hprof_flush(out);
    hprof_give_up_turn(out);
}

void hprof_give_up_turn(struct hprof_out *out)
{
    if (out->has_turn)
        pthread_mutex_unlock(&out->file->turn);
    out->has_turn = false;
}
