/* Tells a core that we can read from everything else that users may pass. */
#include "target/core/core.h"
#include "target/files/file_watch.h"

#include <errno.h>

#define HOW_TO_GET_A_CORE "give a core file (from a crash, or from `gcore PID`) or a JVM's pid"
#define MAGIC(text) text, sizeof(text) - 1

enum { TAR_MAGIC_OFFSET = 257 };

static const struct {
    const char *magic;
    size_t size;
    const char *explanation;
} other_formats[] = {
    {MAGIC("JAVA PROFILE "), "a Java heap dump (hprof), not a core; open it in a heap analyser "
                             "such as MAT, or " HOW_TO_GET_A_CORE},
    {MAGIC("0SECTION"), "a javacore text file, not a core; give the core.*.dmp written with it"},
    {MAGIC("PK\x03\x04"), "a zip or jar archive; if a core is in it, take that out with `unzip`"},
    {MAGIC("BZh"), "compressed with bzip2; unpack it first with `bzip2 -d`"},
    {MAGIC("MDMP"), "a Windows minidump; only Linux cores can be read, so use WinDbg"},
    {MAGIC("\xcf\xfa\xed\xfe"), "a macOS file; only Linux cores can be read, so use lldb"},
};

static bool fail_to_open(const char *path, int cause, struct error *error)
{
    switch (cause) {
    case ENOENT:
    case ENOTDIR:
        return fail(error, ERROR_NOT_FOUND, "%s: no such file; " HOW_TO_GET_A_CORE, path);
    case EACCES:
        return fail(error, ERROR_DENIED,
                    "%s: permission denied; run as the file's owner or as root", path);
    case EISDIR:
        return fail(error, ERROR_FORMAT, "%s is a directory, not a core; " HOW_TO_GET_A_CORE, path);
    case ENODEV:
        return fail(error, ERROR_FORMAT,
                    "%s is a pipe or a device, not a core file; save the core to a file first",
                    path);
    case ENOMEM:
        return fail(error, ERROR_SYSTEM,
                    "%s does not fit in our address space; raise the limit with `ulimit -v`", path);
    default:
        return fail(error, ERROR_SYSTEM, "cannot open %s: %s", path, strerror(cause));
    }
}

static bool fail_as_not_elf(const struct local_file *file, struct error *error)
{
    if (!file->size)
        return fail(error, ERROR_FORMAT,
                    "%s is empty, not a core; check `ulimit -c` and the free disk space where it "
                    "was written",
                    file->path);
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (file->size >= other_formats[i].size &&
            memcmp(file->bytes, other_formats[i].magic, other_formats[i].size) == 0)
            return fail(error, ERROR_FORMAT, "%s is %s", file->path, other_formats[i].explanation);
    const uint8_t *tar = local_file_bytes(file, TAR_MAGIC_OFFSET, strlen("ustar"));
    if (tar && memcmp(tar, "ustar", strlen("ustar")) == 0)
        return fail(error, ERROR_FORMAT,
                    "%s is a tar archive; take the core out of it with `tar -xf`", file->path);
    if (file->size >= SELFMAG && memcmp(file->bytes, ELFMAG, SELFMAG) == 0)
        return fail(error, ERROR_FORMAT,
                    "%s is truncated or damaged in its ELF header; get a whole copy", file->path);
    return fail(error, ERROR_FORMAT, "%s is not a core file (it is not ELF); " HOW_TO_GET_A_CORE,
                file->path);
}

static const char *machine_name(unsigned machine)
{
    switch (machine) {
    case EM_AARCH64:
        return "big-endian AArch64";
    case EM_PPC64:
        return "POWER";
    case EM_S390:
        return "IBM Z";
    case EM_RISCV:
        return "RISC-V";
    default:
        return "unknown";
    }
}

static bool check_header(struct core *core, const char *path, const GElf_Ehdr *header,
                         struct error *error)
{
    if (header->e_type != ET_CORE)
        return fail(error, ERROR_FORMAT,
                    "%s is an executable or a library, not a core; " HOW_TO_GET_A_CORE
                    ", and nothing else",
                    path);
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s is the core of a 32-bit process, and only " READABLE_CPUS
                    " can be read; use jhsdb from the JDK that wrote it",
                    path);
    core->target.facts.page_size = TARGET_PAGE_SIZE; /* unless a note has it */
    core->target.facts.cpu = cpu_for_machine(header->e_machine);
    if (!core->target.facts.cpu || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s is a core of another CPU (%s, ELF machine %u), and only " READABLE_CPUS
                    " can be read; use jhsdb on a machine of that kind",
                    path, machine_name(header->e_machine), header->e_machine);
    return true;
}

Elf *core_check_file(struct core *core, const struct local_file *file, struct error *error)
{
    Elf *elf = local_file_elf(file);
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header) ? check_header(core, file->path, &header, error)
                                          : fail_as_not_elf(file, error))
        return elf;
    elf_end(elf);
    return NULL;
}

Elf *core_open_file(struct core *core, const char *path, struct error *error)
{
    core->file.path = arena_string(&core->target.arena, path);
    core->descriptor = open_regular_file(path);
    if (core->descriptor < 0 || !local_file_map(&core->file, core->descriptor)) {
        fail_to_open(path, errno, error);
        return NULL;
    }
    if (!core_unpack(core, error))
        return NULL;
    target_rely_on(&core->target, &core->file);
    return core_check_file(core, &core->file, error);
}
