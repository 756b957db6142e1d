#include "trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

#define WINDOW_BYTES ((size_t)4 << 20)
#define GUARD_BYTES 32
#define FILLER 0x5a

const char *const operation_names[OPERATIONS] = {
    "all_reduce", "reduce", "reduce_scatter", "broadcast", "all_gather", "all_to_all", "send_recv"};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Windows end on element boundaries. */
static size_t window_end(const Buffer *buffer, size_t start)
{
    return least(buffer->bytes, (start ? start : buffer->offset) + WINDOW_BYTES);
}

static void paint(const Trial *trial, const Buffer *buffer, int nspans, size_t start, char *canvas)
{
    const Oracle *oracle = trial->what.oracle;
    size_t end = window_end(buffer, start);
    memset(canvas, FILLER, end - start);
    for (const Span *span = buffer->spans; span < buffer->spans + nspans; span++) {
        const char *row = oracle->rows + (size_t)span->row * oracle->row_bytes;
        size_t at = span->start > start ? span->start : start;
        size_t stop = least(end, span->start + span->bytes);
        size_t skipped =
            (trial->what.phase + span->first_element) * oracle->size + at - span->start;
        for (size_t from = skipped % oracle->row_bytes; at < stop; from = 0) {
            size_t bytes = least(stop - at, oracle->row_bytes - from);
            memcpy(canvas + (at - start), row + from, bytes);
            at += bytes;
        }
    }
}

static void fill(const Trial *trial, Buffer *buffer)
{
    buffer->memory = member_alloc(trial->member, buffer->bytes);
    buffer->window = must_alloc(window_end(buffer, 0));
    for (size_t start = 0; start < buffer->bytes; start = window_end(buffer, start)) {
        if (start > 0)
            member_sync(trial->member);
        paint(trial, buffer, buffer->ninitial, start, buffer->window);
        member_copy(trial->member, buffer->memory + start, buffer->window,
                    window_end(buffer, start) - start);
    }
}

static void expect_results(Trial *trial, size_t start)
{
    const Case *what = &trial->what;
    int nranks = what->oracle->nranks, me = trial->member->rank;
    size_t bytes = what->count * what->oracle->size;
    Span span = {start, bytes, nranks, 0};
    if (what->operation == REDUCE && me != what->root)
        return;
    if (what->operation == REDUCE_SCATTER || what->operation == ALL_TO_ALL)
        span.first_element = what->count * (size_t)me;
    if (what->operation == BROADCAST)
        span.row = what->root;
    if (what->operation == SEND_RECV)
        span.row = (me + nranks - what->root) % nranks;

    Buffer *output = &trial->output;
    if (what->operation != ALL_GATHER && what->operation != ALL_TO_ALL)
        output->spans[output->nspans++] = span;
    else
        for (span.row = 0; span.row < nranks; span.row++, span.start += bytes)
            output->spans[output->nspans++] = span;
}

void trial_prepare(Trial *trial, const Member *member, Case what)
{
    Operation operation = what.operation;
    size_t block = what.count * what.oracle->size;
    size_t all = block * (size_t)what.oracle->nranks, own = block * (size_t)member->rank;
    size_t send_bytes = operation == REDUCE_SCATTER || operation == ALL_TO_ALL ? all : block;
    size_t recv_bytes = operation == ALL_GATHER || operation == ALL_TO_ALL ? all : block;
    size_t send_at = what.send_offset, recv_at = GUARD_BYTES + what.recv_offset;
    *trial = (Trial){.what = what, .member = member};
    trial->output.offset = recv_at;
    trial->output.bytes = recv_at + recv_bytes + GUARD_BYTES;

    Buffer *source = &trial->input;
    if (what.in_place) {
        source = &trial->output;
        source->bytes += send_bytes > recv_bytes ? send_bytes - recv_bytes : 0;
        send_at = recv_at + (operation == ALL_GATHER ? own : 0);
        recv_at += operation == REDUCE_SCATTER ? own : 0;
    } else {
        /* No guard, so that a sanitizer sees a read past the end. */
        source->offset = send_at;
        source->bytes = send_at + send_bytes;
    }
    source->spans[0] = (Span){send_at, send_bytes, member->rank, 0};
    source->nspans = source->ninitial = 1;
    expect_results(trial, recv_at);

    if (!what.in_place)
        fill(trial, &trial->input);
    fill(trial, &trial->output);
    trial->send = source->memory + send_at;
    trial->recv = trial->output.memory + recv_at;
}

static refcollResult_t send_and_receive(const Trial *trial)
{
    const Case *what = &trial->what;
    const Member *member = trial->member;
    int nranks = what->oracle->nranks;
    must(refcollGroupStart());
    must(refcollSend(trial->send, what->count, what->oracle->type,
                     (member->rank + what->root) % nranks, member->comm, member->stream));
    must(refcollRecv(trial->recv, what->count, what->oracle->type,
                     (member->rank + nranks - what->root) % nranks, member->comm, member->stream));
    return refcollGroupEnd();
}

static refcollResult_t call(const Trial *trial)
{
    const char *send = trial->send;
    char *recv = trial->recv;
    size_t count = trial->what.count;
    refcollDataType_t type = trial->what.oracle->type;
    refcollRedOp_t op = trial->what.oracle->op;
    refcollComm_t comm = trial->member->comm;
    void *stream = trial->member->stream;
    switch (trial->what.operation) {
    case ALL_REDUCE:
        return refcollAllReduce(send, recv, count, type, op, comm, stream);
    case REDUCE:
        return refcollReduce(send, recv, count, type, op, trial->what.root, comm, stream);
    case REDUCE_SCATTER:
        return refcollReduceScatter(send, recv, count, type, op, comm, stream);
    case BROADCAST:
        return refcollBroadcast(send, recv, count, type, trial->what.root, comm, stream);
    case ALL_GATHER:
        return refcollAllGather(send, recv, count, type, comm, stream);
    case ALL_TO_ALL:
        return refcollAllToAll(send, recv, count, type, comm, stream);
    default:
        return send_and_receive(trial);
    }
}

void trial_call(const Trial *trial)
{
    must(call(trial));
}

static void read_back(const Trial *trial, const Buffer *buffer, size_t start)
{
    member_copy(trial->member, buffer->window, buffer->memory + start,
                window_end(buffer, start) - start);
}

void trial_collect(const Trial *trial)
{
    static char zeros[WINDOW_BYTES];
    const Buffer *source = trial->what.in_place ? &trial->output : &trial->input;
    if (!trial->what.in_place)
        read_back(trial, &trial->input, 0);
    read_back(trial, &trial->output, 0);
    member_copy(trial->member, source->memory, zeros, least(source->bytes, sizeof zeros));
}

static _Noreturn void report(const Trial *trial, const Buffer *buffer, size_t at, const char *got,
                             const char *wanted)
{
    const Case *what = &trial->what;
    const Oracle *oracle = what->oracle;
    die(EXIT_FAILURE,
        "wrong result: %s of %zu %s (%s, root %d, %s, offsets %zu and %zu), rank %d of %d: "
        "%s element %td is 0x%" PRIx64 ", not 0x%" PRIx64,
        operation_names[what->operation], what->count, type_names[oracle->type],
        operation_reduces(what->operation) ? op_names[oracle->op] : "no reduction", what->root,
        what->in_place ? "in place" : "out of place", what->send_offset, what->recv_offset,
        trial->member->rank, oracle->nranks, buffer == &trial->input ? "input" : "output",
        (ptrdiff_t)(at - buffer->offset) / (ptrdiff_t)oracle->size, oracle_bits(oracle, got),
        oracle_bits(oracle, wanted));
}

/* A reduction may give any NaN for a NaN. All else must match bit for bit. */
static void compare(const Trial *trial, const Buffer *buffer, size_t start, const char *wanted)
{
    const Oracle *oracle = trial->what.oracle;
    size_t bytes = window_end(buffer, start) - start;
    const char *got = buffer->window;
    if (memcmp(got, wanted, bytes) == 0)
        return;
    size_t first = start ? 0 : buffer->offset % oracle->size;
    if (memcmp(got, wanted, first) != 0)
        report(trial, buffer, 0, got, wanted);
    bool any_nan = operation_reduces(trial->what.operation) && buffer == &trial->output;
    for (size_t at = first; at < bytes; at += oracle->size)
        if (memcmp(got + at, wanted + at, oracle->size) != 0 &&
            !(any_nan && oracle_is_nan(oracle, got + at) && oracle_is_nan(oracle, wanted + at)))
            report(trial, buffer, start + at, got + at, wanted + at);
}

static void verify_buffer(const Trial *trial, const Buffer *buffer)
{
    char *wanted = must_alloc(window_end(buffer, 0));
    for (size_t start = 0; start < buffer->bytes; start = window_end(buffer, start)) {
        if (start > 0)
            read_back(trial, buffer, start);
        member_sync(trial->member);
        paint(trial, buffer, buffer->nspans, start, wanted);
        compare(trial, buffer, start, wanted);
    }
    free(wanted);
}

void trial_verify(const Trial *trial)
{
    verify_buffer(trial, &trial->output);
    if (!trial->what.in_place)
        verify_buffer(trial, &trial->input);
}

void trial_free(const Trial *trial)
{
    member_sync(trial->member);
    if (!trial->what.in_place)
        member_free(trial->member, trial->input.memory);
    member_free(trial->member, trial->output.memory);
    free(trial->input.window);
    free(trial->output.window);
}
