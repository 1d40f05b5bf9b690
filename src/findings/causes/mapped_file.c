/* SIGBUS at a page that a mapped file can no longer supply. */
#include "findings/causes/cause.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* A file system refuses a page a little before its last block is taken. */
enum { NO_ROOM = 256 << 10 };

static bool lacks_page(const struct os_signal *signal)
{
    return signal->number == SIGBUS && signal->code == BUS_ADRERR && signal->has_address;
}

struct file_place missing_page(const struct inquiry *inquiry, const struct crash *crash)
{
    addr_t address = crash->signal.address;
    if (!lacks_page(&crash->signal))
        return (struct file_place){0};
    if (inquiry->log) {
        LIST_EACH (mapping, &inquiry->log->mappings)
            if (range_holds(mapping->range, address))
                return (struct file_place){mapping->path,
                                           mapping->file_offset + address - mapping->range.start};
        return (struct file_place){0};
    }
    const struct mapping *mapping = target_mapping_at(inquiry->vm->target, address);
    return mapping ? (struct file_place){mapping->path,
                                         mapping->file_offset + address - mapping->range.start}
                   : (struct file_place){0};
}

/* Neither a core nor a log has the file's size, so this goes by the file that is there now. */
static void add_files_state(struct inquiry *inquiry, struct finding *finding,
                            struct file_place place)
{
    struct vm *vm = inquiry->vm;
    string_list paths = target_local_paths(vm->target, &vm->arena, place.path);
    LIST_EACH (path, &paths) {
        struct stat file;
        struct statvfs disk;
        if (stat(*path, &file) != 0 || !S_ISREG(file.st_mode) || statvfs(*path, &disk) != 0)
            continue;
        uint64_t size = (uint64_t)file.st_size, room = disk.f_bavail * disk.f_frsize;
        if (size <= place.offset)
            add_evidence(inquiry, finding,
                         "truncated, going by the file that is there now: it has %" PRIu64
                         " bytes, and the access was at offset %" PRIu64,
                         size, place.offset);
        else if (room < NO_ROOM && !(disk.f_flag & ST_RDONLY))
            add_evidence(inquiry, finding,
                         "disk full, going by the file that is there now: it is long enough, and "
                         "its file system has %" PRIu64 " bytes free",
                         room);
        else
            add_evidence(inquiry, finding,
                         "the file that is there now is long enough and its disk has room: it was "
                         "written anew since, or space was freed");
        return;
    }
}

struct finding *explain_mapped_file(struct inquiry *inquiry, const struct crash *crash)
{
    if (!lacks_page(&crash->signal))
        return NULL;
    struct file_place place = missing_page(inquiry, crash);
    struct finding *finding =
        add_finding(inquiry, "mapped-file", PROBLEM, place.path,
                    "A mapped file was cut short while in use, or its disk is full%s%s",
                    place.path ? ": " : "", unless_withheld(inquiry->vm, place.path) ?: "");
    if (place.path && *place.path == '/')
        add_files_state(inquiry, finding, place);
    add_evidence(inquiry, finding, "the kernel could not supply the page at " ADDR_FORMAT,
                 crash->signal.address);
    return finding;
}
