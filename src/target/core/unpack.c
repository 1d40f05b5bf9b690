/* Unpacks a compressed core, which has to be read in no order, into a temporary file. */
#include "base/lazy.h"
#include "base/limits.h"
#include "base/text.h"
#include "target/core/compressed.h"
#include "target/core/core.h"
#include "target/core/scratch_file.h"
#include "target/files/file_watch.h"

#include <errno.h>
#include <libdeflate.h>

enum {
    HEADERS_SIZE = 16 << 20, /* holds the headers of 290,000 segments */
    PADDING_SIZE = 1 << 20,  /* what may follow the last thing that the headers describe */
};

struct unpacker {
    struct core *core;
    const char *path, *format;
    struct compressed stream;
    struct scratch_file file;
    uint64_t limit;
    uint32_t checksum; /* of gzip */
    struct error *error;
};

static bool fail_to_write(const struct unpacker *in, int cause)
{
    const char *remedy = cause == EFBIG ? "raise `ulimit -f`, or set TMPDIR to another file system"
                         : cause == ENOMEM ? "raise `ulimit -v`"
                                           : "set TMPDIR to a writable directory with more room";
    return fail(in->error, ERROR_SYSTEM, "cannot unpack %s into %s: %s; %s", in->path,
                in->file.directory, strerror(cause), remedy);
}

static bool fail_as_damaged(const struct unpacker *in, const char *problem)
{
    return fail(in->error, ERROR_FORMAT,
                "%s is a damaged %s file (%s), so none of it can be trusted; copy it again, or "
                "unpack what there is with `%s -dc` and give that",
                in->path, in->format, problem, in->format);
}

static uint64_t end_of(uint64_t offset, uint64_t size)
{
    return size > UINT64_MAX - offset ? UINT64_MAX : offset + size;
}

/* The size that a core's headers describe; 0 if the start does not hold all of them. */
static uint64_t described_size(const struct local_file *start)
{
    Elf64_Ehdr header;
    memcpy(&header, start->bytes, sizeof header);
    uint64_t size = end_of(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        const uint8_t *bytes =
            local_file_bytes(start, header.e_phoff + i * sizeof segment, sizeof segment);
        if (!bytes)
            return 0;
        memcpy(&segment, bytes, sizeof segment);
        size = max_u64(size, segment.p_filesz ? end_of(segment.p_offset, segment.p_filesz) : 0);
    }
    return max_u64(size, sizeof header);
}

/* What is no core, or too large a one, is refused without unpacking the rest. */
static bool check_start(struct unpacker *in)
{
    struct local_file start = {.path = in->path};
    if (!scratch_file_map(&in->file, &start))
        return fail_to_write(in, errno);
    Elf *elf = core_check_file(in->core, &start, in->error);
    elf_end(elf);
    uint64_t size = elf ? described_size(&start) : 0;
    local_file_close(&start);
    if (size > MAX_UNPACKED_SIZE)
        return fail(in->error, ERROR_UNSUPPORTED,
                    "%s would unpack to %" PRIu64 " bytes, over the limit of %" PRIu64
                    " TB; unpack it with `%s -d` and give that",
                    in->path, size, MAX_UNPACKED_SIZE >> 40, in->format);
    if (size)
        in->limit = size + PADDING_SIZE;
    return elf;
}

static bool unpack_pieces(struct unpacker *in)
{
    const struct search_paths *options = in->core->target.paths;
    bool checked = false, gzip = equals(in->format, "gzip");
    const uint8_t *piece;
    for (size_t size; compressed_next(&in->stream, &piece, &size);) {
        if (!scratch_file_append(&in->file, piece, size))
            return fail_to_write(in, errno);
        if (gzip && size)
            in->checksum = libdeflate_crc32(in->checksum, piece, size);
        if (!checked && in->file.size >= HEADERS_SIZE) {
            checked = true;
            if (!check_start(in))
                return false;
        }
        if (in->file.size > in->limit)
            return fail_as_damaged(in, "it unpacks to more than the core's headers describe");
        if (options->progress)
            options->progress(options->progress_context, in->stream.consumed, in->stream.size);
    }
    if (in->stream.problem && strstr(in->stream.problem, "requires too much memory"))
        return fail(in->error, ERROR_UNSUPPORTED,
                    "%s was compressed with a window of over 128 MB; unpack it with `zstd -dc "
                    "--long=31` and give that",
                    in->path);
    if (in->stream.problem && !in->stream.ended_early)
        return fail_as_damaged(in, in->stream.problem);
    if (in->stream.ended_early && !in->file.size)
        return fail(in->error, ERROR_FORMAT,
                    "%s is a %s file that is truncated to %zu bytes, too few to unpack; copy it "
                    "again",
                    in->path, in->format, in->stream.size);
    return true;
}

/* libarchive checks every format's checksum but this one. It covers the file's last member. */
static bool gzip_checksum_holds(const struct unpacker *in, const struct local_file *unpacked)
{
    struct {
        uint32_t checksum, size;
    } trailer;
    memcpy(&trailer, in->stream.bytes + in->stream.size - sizeof trailer, sizeof trailer);
    if (trailer.size == (uint32_t)unpacked->size)
        return trailer.checksum == in->checksum;
    const uint8_t *member = local_file_bytes(unpacked, unpacked->size - trailer.size, trailer.size);
    return member && trailer.checksum == libdeflate_crc32(0, member, trailer.size);
}

static bool unpack(struct unpacker *in, struct local_file *unpacked)
{
    if (!scratch_file_open(&in->file))
        return fail_to_write(in, errno);
    if (!unpack_pieces(in))
        return false;
    if (!scratch_file_map(&in->file, unpacked))
        return fail_to_write(in, errno);
    if (equals(in->format, "gzip") && !in->stream.ended_early && !gzip_checksum_holds(in, unpacked))
        return fail_as_damaged(in, "its checksum is wrong");
    return true;
}

bool core_unpack(struct core *core, struct error *error)
{
    const char *format = compression_of(core->file.bytes, core->file.size);
    if (!format)
        return true;
    if (!load_libarchive())
        return fail(error, ERROR_SYSTEM,
                    "%s is compressed with %s, and " NO_LIBARCHIVE ", or unpack it with `%s -d`",
                    core->file.path, format, format);
    struct local_file packed = core->file;
    struct unpacker in = {.core = core,
                          .path = packed.path,
                          .format = format,
                          .limit = MAX_UNPACKED_SIZE,
                          .error = error};
    core->file = (struct local_file){.path = packed.path};
    core->target.facts.compression = format;
    compressed_open(&in.stream, packed.bytes, packed.size);
    stat(packed.path, &core->packed_status);
    bool unpacked = unpack(&in, &core->file);
    if (file_has_changed(&packed))
        unpacked = fail(error, ERROR_UNREADABLE, FILE_CHANGED, packed.path);
    core->packing_cut_short = in.stream.ended_early;
    compressed_close(&in.stream);
    scratch_file_close(&in.file);
    local_file_close(&packed);
    return unpacked;
}
