#include "analysis/waits/locks.h"

#include <setjmp.h>

#include <cmocka.h>

struct world {
    struct arena arena;
    thread_list threads;
    struct lock_graph graph;
};

static struct world world_of(size_t threads)
{
    struct world world = {.threads.count = threads};
    world.threads.items = ARENA_ARRAY(&world.arena, struct thread, threads);
    world.graph.nodes = ARENA_ARRAY(&world.arena, struct wait_node, threads);
    return world;
}

static void search(struct world *world)
{
    world->graph.threads = &world->threads;
    find_deadlocks(&world->arena, &world->graph);
}

static struct lock *add_wait(struct world *world, size_t waiter, size_t owner)
{
    struct lock lock = {.owner = &world->threads.items[owner]};
    LIST_ADD(&world->arena, &lock.waiters, &world->threads.items[waiter]);
    LIST_ADD(&world->arena, &world->graph.locks, lock);
    return &world->graph.locks.items[world->graph.locks.count - 1];
}

static void long_chain_into_a_cycle(UNUSED void **state)
{
    enum { THREADS = 100000 };
    struct world world = world_of(THREADS);
    for (size_t i = 0; i < THREADS; i++)
        add_wait(&world, i, i + 1 < THREADS ? i + 1 : THREADS - 3);
    search(&world);
    assert_int_equal(world.graph.deadlocks.count, 1);
    const deadlock *cycle = &world.graph.deadlocks.items[0];
    assert_int_equal(cycle->count, 3);
    assert_ptr_equal(cycle->items[0].thread, &world.threads.items[THREADS - 3]);
    assert_int_equal(cycle->items[2].lock, THREADS - 1);
    arena_clear(&world.arena);
}

static void paths_that_meet_are_no_cycle(UNUSED void **state)
{
    struct world world = world_of(4);
    struct lock *shared = add_wait(&world, 0, 0);
    shared->owner = NULL;
    LIST_ADD(&world.arena, &shared->readers, &world.threads.items[1]);
    LIST_ADD(&world.arena, &shared->readers, &world.threads.items[2]);
    add_wait(&world, 1, 3);
    add_wait(&world, 2, 3);
    search(&world);
    assert_int_equal(world.graph.deadlocks.count, 0);

    /* A lock that is not reentrant can make its owner wait for itself. */
    add_wait(&world, 3, 3);
    search(&world);
    assert_int_equal(world.graph.deadlocks.count, 1);
    assert_int_equal(world.graph.deadlocks.items[0].count, 1);
    arena_clear(&world.arena);
}

static void a_pool_is_stuck_only_if_every_worker_is(UNUSED void **state)
{
    struct world world = world_of(3);
    struct lock *pool = add_wait(&world, 0, 0);
    *pool = (struct lock){.any_will_do = true, .waiters = pool->waiters};
    LIST_ADD(&world.arena, &pool->readers, &world.threads.items[0]);
    LIST_ADD(&world.arena, &pool->readers, &world.threads.items[1]);
    add_wait(&world, 1, 2);
    search(&world);
    assert_int_equal(world.graph.deadlocks.count, 0);

    add_wait(&world, 2, 0);
    search(&world);
    assert_int_equal(world.graph.deadlocks.count, 1);

    world.graph.nodes[2].wait.timed = true;
    search(&world);
    assert_int_equal(world.graph.deadlocks.count, 0);
    arena_clear(&world.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_chain_into_a_cycle),
        cmocka_unit_test(paths_that_meet_are_no_cycle),
        cmocka_unit_test(a_pool_is_stuck_only_if_every_worker_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
