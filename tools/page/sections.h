/* What the pages are made of. */
#pragma once

#include "page/page.h"

/* Whole pages, as a command's `write_page`: of jvmscope_findings, and of a jvmscope_profile. */
void write_diagnosis_page(struct page *page, const void *report);
void write_profile_page(struct page *page, const void *report);

/* `verdict` leads unless one of them is a problem. */
void add_findings(struct page *page, const struct jvmscope_findings *findings, const char *verdict);
/* The target and its VM, for a subtitle. */
const char *describe_target(struct page *page);

/* Each of these fills a section of its own, if there is anything to show. */
void add_wait_graph(struct page *page, const struct jvmscope_locks *locks);
void add_merged_stacks(struct page *page, const struct jvmscope_groups *groups);
void add_threads(struct page *page, const struct jvmscope_groups *groups);
void add_memory(struct page *page, const struct jvmscope_memory_use *use);
void add_retained(struct page *page, const struct jvmscope_retained *retained);

/* Targets with the same cause. */
struct target_group {
    const char *fingerprint; /* or NULL */
    const char *verdict;
    const struct jvmscope_findings *findings;
    string_list targets;
};

void add_group_sizes(struct page *page, const struct target_group *groups, size_t count,
                     size_t target_count);
/* False if there is no room for it. */
bool add_target_group(struct page *page, const struct target_group *groups, size_t count,
                      size_t index);
