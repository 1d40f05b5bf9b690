/* What one kind of target supplies, and what all kinds share. Private to this layer. */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "target/target.h"

struct target_backend {
    /* As target_copy. */
    size_t (*copy)(const struct target *target, addr_t address, void *buffer, size_t size);
    /* For memory that can be mapped. Without it, pages are copied and cached. */
    bool (*window_at)(struct target *target, addr_t address, struct window *window);
    /* Optional: a path that leads to a mapping's file even when that has been deleted. */
    const char *(*mapping_link)(const struct target *target, struct arena *arena,
                                const struct mapping *mapping);
    /* Optional: as target_gap_end, for a target that holds scattered parts of its mappings. */
    addr_t (*gap_end)(const struct target *target, addr_t address);
    /* Optional. */
    bool (*refresh_mappings)(struct target *target);
    bool (*pause)(struct target *target, int must_stop, struct error *error);
    void (*resume)(struct target *target);
    bool (*has_died)(struct target *target);
    /* False if any had run. */
    bool (*hold_sleepers)(struct target *target, thread_memory_finder *find, void *context);
    bool (*has_woken)(const struct target *target, const struct os_thread *thread);
    enum glimpse_result (*glimpse)(struct target *target, struct glimpse *glimpse,
                                   struct error *error);
    void (*forget_memory)(struct target *target);
    void (*close)(struct target *target);
};

struct page_cache {
    struct arena arena;
    struct map pages; /* by page number */
    struct map late;  /* those of them that were copied after a pause had ended */
    uint8_t *spare;   /* the rest of the last slab */
    size_t spare_size;
};

/* A backend's own structure begins with this one. */
struct target {
    struct window recent[RECENT_WINDOWS]; /* first: see target_recent_window */
    const struct target_backend *backend;
    struct target_facts facts;
    const struct search_paths *paths;
    const char *root;          /* the way to a process's root directory; NULL when it is ours */
    const char *root_shown_as; /* what precedes its mappings' paths after a chroot; or NULL */
    bool holds_process;        /* between a pause of ours and its end */
    bool runs_again;           /* since that end */
    struct window late_window; /* kept out of the recent ones, so that each read is counted */
    struct debuginfod_client *debug_client;
    bool debug_servers_failed;
    struct arena arena;
    struct page_cache cache;
    struct map files;          /* by path: the result of the search for each mapped file */
    struct map known_paths;    /* by their text: mappings whose paths outlive a pause */
    struct snapshot *snapshot; /* while one stands in for a live process */

    struct footprint *footprint;    /* while reads are being recorded */
    struct read_filter *filter;     /* while each read needs its leave */
    struct cursor auxiliary_vector; /* of a core */
};

/* A zeroed target of `size` bytes, which target_close frees. */
void *target_new(size_t size, const struct target_backend *backend,
                 const struct search_paths *paths, struct warnings *warnings);
/* Sets the mapping's path from the kernel's spelling of it. The text is copied. */
void mapping_set_path(struct target *target, struct mapping *mapping, const char *path);

/* As target_copy, for a backend whose memory is all in windows. */
size_t copy_from_windows(const struct target *target,
                         bool (*find)(const struct target *, addr_t, struct window *),
                         addr_t address, void *buffer, size_t size);

/* As target_read, of a target that has a filter. */
bool filtered_read(struct target *target, addr_t address, void *buffer, size_t size);

bool page_cache_window(struct target *target, addr_t address, struct window *window);
void page_cache_fill(struct target *target, struct range range);
void page_cache_clear(struct target *target);

/* Has the target's files taken from a thread's root, if that or its mounts differ from ours. */
void target_take_root(struct target *target, int tid);
/* The mapping's file has been searched for, or adopted. */
bool mapped_files_know(const struct target *target, const struct mapping *mapping);
/* Gives the target a mapping's file, with no search or check. The target closes it. */
void mapped_files_adopt(struct target *target, const struct mapping *mapping,
                        const struct local_file *file);
void mapped_files_close(struct target *target);
void debug_server_close(struct target *target);
