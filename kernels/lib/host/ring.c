/* The layout: receipts[LANES][n][n], then rings[2][n][n]. No rank sends itself a collective's
 * data, so the diagonal of the first square of rings serves as the fan-out lane. */
#include "host/ring.h"

#define LARGEST_PIECE 32768
#define SMALLEST_PIECE 512
/* Pieces shrink as ranks grow, so that a container's 64 MiB /dev/shm holds a communicator. */
#define RING_BUDGET (16 << 20)

static size_t pairs(int nranks)
{
    return (size_t)nranks * (size_t)nranks;
}

size_t ring_piece_bytes(int nranks)
{
    size_t bytes = LARGEST_PIECE;
    while (bytes > SMALLEST_PIECE && 2 * pairs(nranks) * RING_SLOTS * bytes > RING_BUDGET)
        bytes /= 2;
    return bytes;
}

static size_t ring_offset(int nranks, size_t index)
{
    return LANES * pairs(nranks) * sizeof(Receipt) +
           index * RING_SLOTS * (sizeof(Slot) + ring_piece_bytes(nranks));
}

size_t ring_total_bytes(int nranks)
{
    return ring_offset(nranks, 2 * pairs(nranks));
}

static char *slots_of(const World *world, Lane lane, int from, int to)
{
    int n = world->nranks;
    int index = (lane == LANE_MESSAGE ? n * n : 0) + from * n + (lane == LANE_FANOUT ? from : to);
    return world->rings + ring_offset(n, (size_t)index);
}

static Receipt *receipts_of(const World *world, Lane lane, int from)
{
    return (Receipt *)world->rings + ((int)lane * world->nranks + from) * world->nranks;
}

Writer ring_writer(const World *world, Lane lane, int from, int to)
{
    return (Writer){
        .slots = slots_of(world, lane, from, to),
        .piece_bytes = ring_piece_bytes(world->nranks),
        .readers = lane == LANE_FANOUT ? rank_all(world->nranks) & ~rank_bit(from) : rank_bit(to),
        .receipts = receipts_of(world, lane, from),
    };
}

Reader ring_reader(const World *world, Lane lane, int from, int to)
{
    return (Reader){
        .slots = slots_of(world, lane, from, to),
        .piece_bytes = ring_piece_bytes(world->nranks),
        .writer = from,
        .receipt = receipts_of(world, lane, from) + to,
    };
}

RankSet ring_collect_receipts(Writer *writer)
{
    uint64_t slowest = writer->written;
    RankSet full = 0;
    for (RankSet rest = writer->readers; rest; rest &= rest - 1) {
        int rank = rank_first(rest);
        uint64_t read = atomic_load_explicit(&writer->receipts[rank].pieces, memory_order_acquire);
        if (read < slowest)
            slowest = read;
        if (read + RING_SLOTS == writer->written)
            full |= rank_bit(rank);
    }
    writer->limit = slowest + RING_SLOTS;
    return full;
}
