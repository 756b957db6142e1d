/* An ordinary single-process NCCL program, for a host build. It knows nothing of refcoll. */
#include <nccl.h>
#include <stdio.h>
#include <stdlib.h>

#define RANKS 4
#define CHECK(condition) check(condition, __LINE__, #condition)
#define OK(call) CHECK((call) == ncclSuccess)
#define EACH_RANK_IN_GROUP(call)        \
    do {                                \
        OK(ncclGroupStart());           \
        for (int r = 0; r < RANKS; r++) \
            OK(call);                   \
        OK(ncclGroupEnd());             \
    } while (0)

static ncclComm_t comms[RANKS];
static float in[RANKS][RANKS], out[RANKS][RANKS];

static void check(int holds, int line, const char *text)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s: %s\n", line, text, ncclGetLastError(NULL));
    exit(EXIT_FAILURE);
}

static ncclResult_t pass_to_the_right(int r)
{
    OK(ncclSend(in[r], RANKS, ncclFloat, (r + 1) % RANKS, comms[r], NULL));
    return ncclRecv(out[r], RANKS, ncclFloat, (r + RANKS - 1) % RANKS, comms[r], NULL);
}

static void check_operations(void)
{
    for (int r = 0; r < RANKS; r++)
        for (int i = 0; i < RANKS; i++)
            in[r][i] = (float)(10 * r + i);
    EACH_RANK_IN_GROUP(ncclAllReduce(in[r], out[r], RANKS, ncclFloat, ncclAvg, comms[r], NULL));
    CHECK(out[0][0] == 15 && out[3][2] == 17);
    EACH_RANK_IN_GROUP(ncclReduce(in[r], out[r], RANKS, ncclFloat, ncclMax, 2, comms[r], NULL));
    CHECK(out[2][1] == 31 && out[1][1] == 16);
    EACH_RANK_IN_GROUP(ncclReduceScatter(in[r], out[r], 1, ncclFloat, ncclSum, comms[r], NULL));
    CHECK(out[0][0] == 60 && out[3][0] == 72);
    EACH_RANK_IN_GROUP(ncclAllGather(in[r], out[r], 1, ncclFloat, comms[r], NULL));
    CHECK(out[0][3] == 30 && out[3][1] == 10);
    EACH_RANK_IN_GROUP(ncclBroadcast(in[r], out[r], RANKS, ncclFloat, 1, comms[r], NULL));
    CHECK(out[0][3] == 13 && out[3][0] == 10);
    EACH_RANK_IN_GROUP(pass_to_the_right(r));
    CHECK(out[0][1] == 31 && out[2][3] == 13);
    EACH_RANK_IN_GROUP(ncclBcast(out[r], RANKS, ncclFloat, 0, comms[r], NULL));
    CHECK(out[2][3] == 33);
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 28, 0) || defined(NCCL_REFCOLL_host)
    EACH_RANK_IN_GROUP(ncclAlltoAll(in[r], out[r], 1, ncclFloat, comms[r], NULL));
    CHECK(out[1][2] == 21 && out[2][1] == 12);
#endif

    for (int r = 0; r < RANKS; r++) {
        int count, rank;
        ncclResult_t error;
        OK(ncclCommCount(comms[r], &count));
        OK(ncclCommUserRank(comms[r], &rank));
        OK(ncclCommGetAsyncError(comms[r], &error));
        CHECK(count == RANKS && rank == r && error == ncclSuccess);
    }
}

static void check_refusals(ncclUniqueId id)
{
    ncclComm_t other;
    ncclRedOp_t op;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    CHECK(ncclCommInitRankConfig(&other, 1, id, 0, &config) == ncclInvalidUsage);
    CHECK(ncclCommSplit(comms[0], 0, 0, &other, NULL) == ncclInvalidUsage);
    CHECK(ncclRedOpCreatePreMulSum(&op, in, ncclFloat, ncclScalarHostImmediate, comms[0]) ==
          ncclInvalidUsage);
    puts(ncclGetLastError(comms[0]));
    CHECK(ncclAllReduce(in, out, 1, ncclNumTypes, ncclSum, comms[0], NULL) == ncclInvalidArgument);
    puts(ncclGetLastError(comms[0]));
}

int main(void)
{
    int version;
    OK(ncclGetVersion(&version));
    printf("version %d\n", version);

    OK(ncclCommInitAll(comms, RANKS, (int[]){0, 1, 2, 3}));
    check_operations();
    EACH_RANK_IN_GROUP(ncclCommFinalize(comms[r]));
    EACH_RANK_IN_GROUP(ncclCommDestroy(comms[r]));

    ncclUniqueId id;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    OK(ncclGetUniqueId(&id));
    EACH_RANK_IN_GROUP(r % 2 ? ncclCommInitRank(&comms[r], RANKS, id, r)
                             : ncclCommInitRankConfig(&comms[r], RANKS, id, r, &config));
    check_operations();
    check_refusals(id);

    void *memory, *handle;
    OK(ncclMemAlloc(&memory, 64));
    OK(ncclCommRegister(comms[0], memory, 64, &handle));
    OK(ncclCommDeregister(comms[0], handle));
    OK(ncclMemFree(memory));
    EACH_RANK_IN_GROUP(ncclCommAbort(comms[r]));
    return EXIT_SUCCESS;
}
