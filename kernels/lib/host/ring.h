/* Rings of slots in shared memory, each with one writer. Nothing here ever waits. */
#ifndef HOST_RING_H
#define HOST_RING_H

#include "core/world.h"

#define RING_SLOTS 8

typedef enum {
    LANE_DIRECT,  /* a collective's data for one peer */
    LANE_FANOUT,  /* a collective's data for all peers, written once */
    LANE_MESSAGE, /* sends, apart so that they and collectives cannot block each other */
    LANES
} Lane;

/* A tiny piece shares the cache line that announces it, and so crosses cores in one transfer. */
typedef struct {
    _Atomic uint64_t number; /* of the piece, from 1 */
    uint64_t stamp;          /* of the call that wrote it */
    char tiny[CACHE_LINE - 16];
    char data[];
} Slot;

typedef struct {
    alignas(CACHE_LINE) _Atomic uint64_t pieces;
} Receipt;

typedef struct {
    char *slots;
    size_t piece_bytes;
    uint64_t written;
    uint64_t limit; /* may write up to here without a look at the receipts */
    RankSet readers;
    Receipt *receipts; /* by rank */
} Writer;

typedef struct {
    char *slots;
    size_t piece_bytes;
    uint64_t read;
    int writer;
    Receipt *receipt;
} Reader;

size_t ring_piece_bytes(int nranks);
size_t ring_total_bytes(int nranks);
/* On LANE_FANOUT, `to` is ignored. */
Writer ring_writer(const World *world, Lane lane, int from, int to);
Reader ring_reader(const World *world, Lane lane, int from, int to);
/* Updates the writer's limit, and returns the readers that leave it no room. */
RankSet ring_collect_receipts(Writer *writer);

static inline Slot *ring_slot(char *slots, size_t piece_bytes, uint64_t index)
{
    return (Slot *)(slots + index % RING_SLOTS * (sizeof(Slot) + piece_bytes));
}

static inline char *slot_data(Slot *slot, size_t bytes)
{
    return bytes <= sizeof slot->tiny ? slot->tiny : slot->data;
}

/* The next slot to fill; or NULL, with those to blame added to `waiting_for`. */
static inline Slot *ring_claim(Writer *writer, RankSet *waiting_for)
{
    if (writer->written == writer->limit)
        *waiting_for |= ring_collect_receipts(writer);
    if (writer->written == writer->limit)
        return NULL;
    return ring_slot(writer->slots, writer->piece_bytes, writer->written);
}

static inline void ring_publish(Writer *writer, Slot *slot, uint64_t stamp)
{
    slot->stamp = stamp;
    atomic_store_explicit(&slot->number, ++writer->written, memory_order_release);
}

/* The next piece; or NULL, with its writer added to `waiting_for`. */
static inline Slot *ring_peek(const Reader *reader, RankSet *waiting_for)
{
    Slot *slot = ring_slot(reader->slots, reader->piece_bytes, reader->read);
    if (atomic_load_explicit(&slot->number, memory_order_acquire) == reader->read + 1)
        return slot;
    *waiting_for |= rank_bit(reader->writer);
    return NULL;
}

static inline void ring_release(Reader *reader)
{
    atomic_store_explicit(&reader->receipt->pieces, ++reader->read, memory_order_release);
}

#endif
