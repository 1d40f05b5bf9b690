#include "analysis/heap/graph/dominators.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

/* Nodes are added in order, each followed by its slots. */
static struct heap_graph empty_graph(size_t nodes, size_t slots)
{
    static struct graph_class classes[2];
    struct heap_graph graph = {.classes = classes};
    graph.nodes = STORED_ARRAY(&graph.storage, struct node, nodes + 1);
    graph.slots = STORED_ARRAY(&graph.storage, node_t, slots);
    return graph;
}

static void add_node(struct heap_graph *graph, unsigned words, bool first_is_weak)
{
    graph->nodes[graph->node_count++] = (struct node){graph->slot_count, 1, words, first_is_weak};
    graph->nodes[graph->node_count].first_slot = graph->slot_count;
}

static void add_slot(struct heap_graph *graph, size_t to)
{
    graph->slots[graph->slot_count++] = (node_t)to;
    graph->nodes[graph->node_count].first_slot = graph->slot_count;
}

enum { MOST_NODES = 60, MOST_SLOTS = 6, BLOCK = 1 << 16 };

static uint64_t reachable_without(const struct heap_graph *graph, node_t gone, bool *seen)
{
    node_t stack[MOST_NODES] = {FIRST_OBJECT_NODE};
    uint64_t bytes = 0;
    memset(seen, 0, MOST_NODES);
    seen[FIRST_OBJECT_NODE] = gone != FIRST_OBJECT_NODE;
    for (size_t count = seen[FIRST_OBJECT_NODE]; count;) {
        node_t node = stack[--count];
        bytes += node_bytes(graph, node);
        for (struct slots slots = strong_slots(graph, node); slots.next < slots.end; slots.next++)
            if (*slots.next && *slots.next != gone && !seen[*slots.next])
                seen[stack[count++] = *slots.next] = true;
    }
    return bytes;
}

/* The root leads to `padding` leaves first, so that the others' places can straddle two blocks. */
static void check_random_graph(unsigned seed, size_t padding)
{
    size_t count = FIRST_OBJECT_NODE + 1 + (size_t)rand_r(&seed) % (MOST_NODES - 2);
    size_t objects = count - FIRST_OBJECT_NODE;
    int density = 2 + rand_r(&seed) % (MOST_SLOTS - 1), reach = 2 + rand_r(&seed) % (int)count;
    struct heap_graph graph = empty_graph(count + padding, count * MOST_SLOTS + padding);
    add_node(&graph, 0, false);
    for (size_t i = 0; i < padding; i++)
        add_slot(&graph, count + i);
    add_slot(&graph, FIRST_OBJECT_NODE);
    add_node(&graph, 0, false);
    for (size_t i = 0; i < objects; i++) {
        add_node(&graph, 1 + (unsigned)rand_r(&seed) % 30, rand_r(&seed) % 10 == 0);
        for (int left = 1 + rand_r(&seed) % density; left; left--) {
            size_t near = (i + objects - 1 + (size_t)(rand_r(&seed) % reach)) % objects;
            add_slot(&graph, rand_r(&seed) % 8 ? FIRST_OBJECT_NODE + near : ROOT_NODE);
        }
    }
    for (size_t i = 0; i < padding; i++)
        add_node(&graph, 0, false);

    struct dominators tree = find_dominators(&graph);
    bool seen[MOST_NODES];
    uint64_t all = reachable_without(&graph, ROOT_NODE, seen);
    size_t reachable = 0;
    for (size_t i = 0; i < MOST_NODES; i++)
        reachable += seen[i];
    assert_int_equal(tree.count, 1 + padding + reachable);
    assert_int_equal(tree.reachable.bytes, all);
    for (size_t place = padding + 1; place < tree.count; place++)
        assert_int_equal(tree.retained[place],
                         all - reachable_without(&graph, tree.nodes[place], seen));
    storage_close(&graph.storage);
}

static void retained_sizes_are_what_removal_frees(UNUSED void **state)
{
    for (unsigned seed = 1; seed <= 3000; seed++)
        check_random_graph(seed, seed % 100 ? 0 : BLOCK - seed / 100);
}

/* A plain climb would go the list's whole length for each leaf. */
static void long_list_whose_end_shares_leaves_with_the_root(UNUSED void **state)
{
    enum { LENGTH = 500000, FIRST_LEAF = FIRST_OBJECT_NODE + LENGTH };
    struct heap_graph graph = empty_graph(FIRST_LEAF + LENGTH, (size_t)4 * LENGTH);
    add_node(&graph, 0, false);
    add_slot(&graph, FIRST_OBJECT_NODE);
    for (size_t i = 0; i < LENGTH; i++)
        add_slot(&graph, FIRST_LEAF + i);
    add_node(&graph, 0, false);
    for (size_t node = FIRST_OBJECT_NODE; node < FIRST_LEAF; node++) {
        add_node(&graph, 1, false);
        add_slot(&graph, node == FIRST_OBJECT_NODE ? ROOT_NODE : node - 1);
        add_slot(&graph, node + 1);
    }
    for (size_t i = 1; i < LENGTH; i++)
        add_slot(&graph, FIRST_LEAF + i);
    for (size_t i = 0; i < LENGTH; i++)
        add_node(&graph, 2, false);
    struct dominators tree = find_dominators(&graph);
    for (place_t place = 1; place <= 2 * LENGTH; place++)
        assert_int_equal(tree.parents[place], place <= LENGTH ? place - 1 : 0);
    assert_int_equal(tree.retained[1], LENGTH * WORD_SIZE);
    storage_close(&graph.storage);
}

static void numbers_go_by_address(UNUSED void **state)
{
    const addr_t base = 0x7000000000, span = ADDRESS_SET_LEAF_SPAN;
    const addr_t offsets[] = {0, 8, 504, 512, span - 8, 3 * span + 4096, 4 * span};
    struct arena arena = {0};
    struct numbering numbering = {.objects =
                                      address_set_over((struct range){base, base + 5 * span})};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        address_set_add(&numbering.objects, base + offsets[i]);
    number_objects(&numbering, &arena);
    for (node_t i = 0; i < COUNT_OF(offsets); i++) {
        assert_int_equal(number_at(&numbering, base + offsets[i]), FIRST_OBJECT_NODE + i);
        assert_int_equal(numbered_address(&numbering, FIRST_OBJECT_NODE + i), base + offsets[i]);
    }
    const addr_t others[] = {0, base - 8, base + 4, base + 16, base + 2 * span, base + 5 * span};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(number_at(&numbering, others[i]), LOST_NODE);
    address_set_free(&numbering.objects);
    arena_clear(&arena);
}

static void what_fits_nowhere_is_refused_with_its_size(UNUSED void **state)
{
    struct storage storage = {0};
    struct error error;
    assert_false(storage_plan(&storage, (UINT64_C(1) << 60) - 1, &error));
    assert_non_null(strstr(error.message, "needs 1099511627776 MB"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retained_sizes_are_what_removal_frees),
        cmocka_unit_test(long_list_whose_end_shares_leaves_with_the_root),
        cmocka_unit_test(numbers_go_by_address),
        cmocka_unit_test(what_fits_nowhere_is_refused_with_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
