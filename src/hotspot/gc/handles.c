#include "hotspot/gc/handles.h"

enum { MAX_BLOCKS = 1 << 22, MAX_CAPACITY = 1 << 10 };

struct handle_blocks handle_blocks_from(struct hotspot *hs, struct reader *reader, addr_t chain)
{
    return (struct handle_blocks){.hs = hs, .reader = reader, .chain = chain, .next = chain};
}

/* Each PushLocalFrame starts a new chain of blocks, whose first leads to the one before. */
bool next_handle_block(struct handle_blocks *blocks)
{
    const struct layout *layout = &blocks->hs->layout;
    struct reader *reader = blocks->reader;
    if (!blocks->next && blocks->chain) {
        blocks->next = blocks->chain =
            read_field(reader, blocks->chain, layout->handle_block_outer);
        blocks->is_past_top = false;
    }
    addr_t block = blocks->next;
    if (!block)
        return false;
    if (block == blocks->landmark || ++blocks->steps > MAX_BLOCKS)
        reader_fail(reader, block);
    if (!(blocks->steps & (blocks->steps - 1)))
        blocks->landmark = block;
    uint64_t capacity = min_u64(read_constant(reader, layout->handle_block_capacity), MAX_CAPACITY);
    uint64_t top = read_field(reader, block, layout->handle_block_top);
    addr_t start = block + read_constant(reader, layout->handle_block_slots);
    /* A return empties only the first block, so those after one that is not full are stale. */
    top = blocks->is_past_top ? 0 : min_u64(top, capacity);
    blocks->is_past_top = top < capacity;
    blocks->slots = (struct range){start, word_at(start, (int64_t)capacity)};
    blocks->used = (struct range){start, word_at(start, (int64_t)top)};
    blocks->next = read_field(reader, block, layout->handle_block_next);
    return !reader->failed;
}

addr_t call_stub_handles(struct hotspot *hs, const struct frame *frame)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t fp = word_at(frame->end, SAVED_FP_SLOT);
    addr_t wrapper = read_pointer(&reader, word_at(fp, (int64_t)layout->call_wrapper_slot.value));
    return read_field(&reader, wrapper, layout->call_wrapper_handles);
}
