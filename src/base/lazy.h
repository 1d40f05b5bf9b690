/*
 * Libraries that are loaded on first use. Each is large or brings a dozen others with it, and
 * linking them would add their loading to the start of every command.
 */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <capstone/capstone.h>
#include <elfutils/debuginfod.h>

// clang-format off
#define ARCHIVE_FUNCTIONS(each) \
    each(read_new) each(read_free) each(error_string) each(filter_code) \
    each(read_support_format_zip_seekable) each(read_support_format_raw) \
    each(read_support_filter_gzip) each(read_support_filter_zstd) \
    each(read_support_filter_xz) each(read_support_filter_lz4) \
    each(read_open) each(read_open_fd) each(read_next_header) each(read_data) \
    each(read_data_block) each(entry_pathname) each(entry_size)
#define DEBUGINFOD_FUNCTIONS(each) \
    each(begin) each(end) each(find_debuginfo) each(find_executable) each(find_source)
#define CAPSTONE_FUNCTIONS(each) each(open) each(close) each(disasm_iter)
// clang-format on

#define ARCHIVE_MEMBER(name) __typeof__(archive_##name) *name;
#define DEBUGINFOD_MEMBER(name) __typeof__(debuginfod_##name) *name;
#define CAPSTONE_MEMBER(name) __typeof__(cs_##name) *name;

struct libarchive {
    ARCHIVE_FUNCTIONS(ARCHIVE_MEMBER)
};

struct libdebuginfod {
    DEBUGINFOD_FUNCTIONS(DEBUGINFOD_MEMBER)
};

struct libcs {
    CAPSTONE_FUNCTIONS(CAPSTONE_MEMBER)
};

#define TEXT_OF(number) #number
#define WITH_VERSION(name, number) name TEXT_OF(number)
#define CAPSTONE_SONAME WITH_VERSION("libcapstone.so.", CS_API_MAJOR)

#define NO_CAPSTONE                                                                                \
    CAPSTONE_SONAME                                                                                \
    " cannot be loaded; install it (on Debian, " WITH_VERSION("libcapstone", CS_API_MAJOR) ")"
#define NO_LIBARCHIVE "libarchive.so.13 cannot be loaded; install it (on Debian, libarchive13)"
#define NO_LIBDEBUGINFOD                                                                           \
    DEBUGINFOD_SONAME " cannot be loaded; install it (on Debian, libdebuginfod1)"

/* NULL when it is not installed. Any thread may call these. */
const struct libarchive *load_libarchive(void);
const struct libdebuginfod *load_libdebuginfod(void);
const struct libcs *load_capstone(void);
