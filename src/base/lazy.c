#include "base/lazy.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

#define RESOLVE(library, name)                                                                     \
    found = found && (lib##library.name = dlsym(handle, #library "_" #name)) != NULL;
#define RESOLVE_ARCHIVE(name) RESOLVE(archive, name)
#define RESOLVE_DEBUGINFOD(name) RESOLVE(debuginfod, name)
#define RESOLVE_CAPSTONE(name) RESOLVE(cs, name)

static struct libarchive libarchive;
static struct libdebuginfod libdebuginfod;
static struct libcs libcs;
static bool has_libarchive, has_libdebuginfod, has_capstone;

static void resolve_libarchive(void)
{
    void *handle = dlopen("libarchive.so.13", RTLD_LAZY);
    bool found = handle;
    ARCHIVE_FUNCTIONS(RESOLVE_ARCHIVE)
    has_libarchive = found;
}

static void resolve_libdebuginfod(void)
{
    void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
    bool found = handle;
    DEBUGINFOD_FUNCTIONS(RESOLVE_DEBUGINFOD)
    has_libdebuginfod = found;
}

static void resolve_capstone(void)
{
    void *handle = dlopen(CAPSTONE_SONAME, RTLD_LAZY);
    bool found = handle;
    CAPSTONE_FUNCTIONS(RESOLVE_CAPSTONE)
    has_capstone = found;
}

const struct libarchive *load_libarchive(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, resolve_libarchive);
    return has_libarchive ? &libarchive : NULL;
}

const struct libdebuginfod *load_libdebuginfod(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, resolve_libdebuginfod);
    return has_libdebuginfod ? &libdebuginfod : NULL;
}

const struct libcs *load_capstone(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, resolve_capstone);
    return has_capstone ? &libcs : NULL;
}
