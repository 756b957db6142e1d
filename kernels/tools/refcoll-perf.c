/* Times an operation by size. Sizes, options and bandwidths mean what they do in nccl-tests. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cli.h"
#include "trial.h"

#define LARGEST_SIZE ((size_t)1 << 40)

static const char usage[] =
    "Usage: refcoll-perf [OPTION]...\n"
    "Prints time, algorithm bandwidth and bus bandwidth by size. Checks each result first.\n"
    "\n"
    "  -c OPERATION    all_reduce (default), reduce, reduce_scatter, broadcast, all_gather,\n"
    "                  all_to_all or send_recv\n"
    "  -g N            ranks (default: one for each GPU, and at least 2)\n"
    "  -b SIZE         smallest size in bytes, with K, M or G (default 8)\n"
    "  -e SIZE         largest size (default 32M)\n"
    "  -f N            factor from one size to the next (default 4)\n"
    "  -n N, -w N      timed calls (default 20), and calls before them (default 5)\n"
    "  -d TYPE         int8, uint8, int32, uint32, int64, uint64, half, bfloat16,\n"
    "                  float (default) or double\n"
    "  -o REDUCTION    sum (default), prod, max, min or avg\n"
    "  --gpu, --host   where to run (default: on the GPUs if there are any)\n"
    "  --devices N     use at most N GPUs; ranks share them in turn\n"
    "  --as WAY        group (default on GPUs), threads or processes (default on the host)\n"
    "  --pin           keep each thread or process on a CPU of its own\n"
    "  --copy-limit X  also time a plain copy of that size by each rank, and fail if the\n"
    "                  operation takes more than X times as long\n";

typedef struct {
    Team team;
    Placement placement;
    int most_devices, as;
    Operation operation;
    refcollDataType_t type;
    refcollRedOp_t op;
    size_t smallest, largest, factor, timed_calls, warm_calls;
    double copy_limit;
} Options;

typedef void Round(const Worker *worker, const Trial *trials);

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void sync_all(const Worker *worker)
{
    for (int i = 0; i < worker->count; i++)
        member_sync(&worker->members[i]);
}

/* The largest of all workers' values. It is a barrier too. */
static double slowest(const Worker *worker, double seconds)
{
    const Member *members = worker->members;
    char *cells[REFCOLL_MAX_RANKS] = {NULL};
    must(refcollGroupStart());
    for (int i = 0; i < worker->count; i++) {
        cells[i] = member_alloc(&members[i], sizeof seconds);
        member_copy(&members[i], cells[i], &seconds, sizeof seconds);
        must(refcollAllReduce(cells[i], cells[i], 1, refcollFloat64, refcollMax, members[i].comm,
                              members[i].stream));
    }
    must(refcollGroupEnd());
    for (int i = 0; i < worker->count; i++) {
        member_copy(&members[i], &seconds, cells[i], sizeof seconds);
        member_sync(&members[i]);
        member_free(&members[i], cells[i]);
    }
    return seconds;
}

static void call_round(const Worker *worker, const Trial *trials)
{
    if (worker->count > 1)
        must(refcollGroupStart());
    for (int i = 0; i < worker->count; i++)
        trial_call(&trials[i]);
    if (worker->count > 1)
        must(refcollGroupEnd());
}

static void copy_round(const Worker *worker, const Trial *trials)
{
    for (const Trial *trial = trials; trial < trials + worker->count; trial++)
        member_copy(trial->member, trial->recv, trial->send,
                    trial->what.count * trial->what.oracle->size);
}

static double time_round(const Worker *worker, const Trial *trials, Round *round)
{
    const Options *options = worker->options;
    for (size_t i = 0; i < options->warm_calls; i++)
        round(worker, trials);
    sync_all(worker);
    slowest(worker, 0);
    double start = seconds_now();
    for (size_t i = 0; i < options->timed_calls; i++)
        round(worker, trials);
    sync_all(worker);
    return slowest(worker, seconds_now() - start) / (double)options->timed_calls;
}

/* Seconds for one call. With `copy_seconds`, times the plain copies too. */
static double measure(const Worker *worker, Case what, double *copy_seconds)
{
    Trial *trials = must_alloc((size_t)worker->count * sizeof *trials);
    for (int i = 0; i < worker->count; i++)
        trial_prepare(&trials[i], &worker->members[i], what);
    call_round(worker, trials);
    for (int i = 0; i < worker->count; i++) {
        trial_collect(&trials[i]);
        trial_verify(&trials[i]);
    }
    double seconds = time_round(worker, trials, call_round);
    if (copy_seconds)
        *copy_seconds = time_round(worker, trials, copy_round);
    for (int i = 0; i < worker->count; i++)
        trial_free(&trials[i]);
    free(trials);
    return seconds;
}

static bool has_blocks(Operation operation)
{
    return operation == REDUCE_SCATTER || operation == ALL_GATHER || operation == ALL_TO_ALL;
}

/* Bus bandwidth is what each rank's link carries, so that it compares across rank counts. */
static void print_speed(const Options *options, size_t bytes, double seconds)
{
    double nranks = options->team.nranks, others = (nranks - 1) / nranks;
    double bus_factor = options->operation == ALL_REDUCE ? 2 * others
                        : has_blocks(options->operation) ? others
                                                         : 1;
    double gigabytes_per_second = (double)bytes / seconds * 1e-9;
    printf("  %12.3f %8.2f %8.2f", seconds * 1e6, gigabytes_per_second,
           gigabytes_per_second * bus_factor);
}

static void measure_size(const Worker *worker, const Oracle *oracle, size_t size)
{
    const Options *options = worker->options;
    size_t blocks = has_blocks(options->operation) ? (size_t)oracle->nranks : 1;
    Case what = {options->operation, oracle, size / oracle->size / blocks,
                 .root = options->operation == SEND_RECV && oracle->nranks > 1};
    size_t bytes = what.count * oracle->size * blocks;
    if (what.count == 0)
        return;
    double copy = 0, apart = measure(worker, what, options->copy_limit > 0 ? &copy : NULL);
    what.in_place = options->operation != SEND_RECV;
    double in_place = what.in_place ? measure(worker, what, NULL) : 0;
    if (worker->members[0].rank != 0)
        return;

    printf("%12zu %12zu %8s %5s", bytes, what.count, type_names[oracle->type],
           operation_reduces(what.operation) ? op_names[oracle->op] : "none");
    print_speed(options, bytes, apart);
    if (what.in_place)
        print_speed(options, bytes, in_place);
    putchar('\n');
    if (copy > 0)
        printf("# the copies took %.3f us; out of place is %.3f times that\n", copy * 1e6,
               apart / copy);
    if (copy > 0 && apart > copy * options->copy_limit)
        die(EXIT_FAILURE, "that is over the limit of %g", options->copy_limit);
    fflush(stdout);
}

static void work(const Worker *worker)
{
    const Options *options = worker->options;
    Oracle oracle = oracle_new(options->type, options->op, worker->team->nranks, VALUES_TAME);
    for (size_t size = options->smallest; size <= options->largest; size *= options->factor)
        measure_size(worker, &oracle, size);
    oracle_free(&oracle);
}

static double parse_limit(const char *text)
{
    char *end;
    double limit = strtod(text, &end);
    if (*end || !(limit > 0))
        die(EXIT_USAGE, "--copy-limit '%s': give a positive number, such as 1.18", text);
    return limit;
}

static void parse_option(Options *options, int letter, const char *text)
{
    if (letter == 'c')
        options->operation = parse_choice("-c", text, operation_names, OPERATIONS);
    else if (letter == 'g')
        options->team.nranks = (int)parse_number("-g", text, 1, REFCOLL_MAX_RANKS);
    else if (letter == 'b')
        options->smallest = parse_number("-b", text, 1, LARGEST_SIZE);
    else if (letter == 'e')
        options->largest = parse_number("-e", text, 1, LARGEST_SIZE);
    else if (letter == 'f')
        options->factor = parse_number("-f", text, 2, 1 << 20);
    else if (letter == 'n')
        options->timed_calls = parse_number("-n", text, 1, 1 << 30);
    else if (letter == 'w')
        options->warm_calls = parse_number("-w", text, 0, 1 << 30);
    else if (letter == 'd')
        options->type = parse_choice("-d", text, type_names, refcollNumTypes);
    else if (letter == 'o')
        options->op = parse_choice("-o", text, op_names, refcollNumOps);
    else if (letter == 'G' || letter == 'H')
        options->placement = letter == 'G' ? ON_GPU : ON_HOST;
    else if (letter == 'D')
        options->most_devices = (int)parse_number("--devices", text, 1, REFCOLL_MAX_RANKS);
    else if (letter == 'A')
        options->as = parse_choice("--as", text, run_as_names, AS_COUNT);
    else if (letter == 'P')
        options->team.pin = true;
    else if (letter == 'L')
        options->copy_limit = parse_limit(text);
    else if (letter == 'h')
        exit(fputs(usage, stdout) < 0);
    else
        die(EXIT_USAGE, "--help lists the options");
}

static Options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"gpu", no_argument, NULL, 'G'},           {"host", no_argument, NULL, 'H'},
        {"devices", required_argument, NULL, 'D'}, {"as", required_argument, NULL, 'A'},
        {"pin", no_argument, NULL, 'P'},           {"copy-limit", required_argument, NULL, 'L'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0}};
    Options options = {.most_devices = REFCOLL_MAX_RANKS,
                       .as = -1,
                       .type = refcollFloat32,
                       .factor = 4,
                       .timed_calls = 20,
                       .warm_calls = 5};
    for (int letter; (letter = getopt_long(argc, argv, "c:g:b:e:f:n:w:d:o:h", known, NULL)) != -1;)
        parse_option(&options, letter, optarg);
    if (optind < argc)
        die(EXIT_USAGE, "unexpected '%s': --help lists the options", argv[optind]);
    if (!options.largest)
        options.largest = options.smallest > 32 << 20 ? options.smallest : 32 << 20;
    if (!options.smallest)
        options.smallest = options.largest < 8 ? options.largest : 8;
    if (options.smallest > options.largest)
        die(EXIT_USAGE, "the smallest size (-b) is above the largest (-e)");
    if (options.copy_limit > 0 && has_blocks(options.operation))
        die(EXIT_USAGE, "--copy-limit needs an operation on whole buffers, such as all_reduce");
    return options;
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    Team *team = &options.team;
    team->ndevices = team_find_devices(options.placement, options.most_devices);
    if (team->ndevices && options.as == AS_PROCESSES)
        die(EXIT_USAGE, "GPU ranks share one process: add --host, or use --as threads");
    team->as = options.as >= 0 ? (RunAs)options.as : team->ndevices ? AS_GROUP : AS_PROCESSES;
    if (!team->nranks)
        team->nranks = team->ndevices > 2 ? team->ndevices : 2;

    printf("# %s on the %s, %d ranks as %s, mean of %zu calls\n",
           operation_names[options.operation], team->ndevices ? "GPU" : "host", team->nranks,
           run_as_names[team->as], options.timed_calls);
    printf("#%39s  %30s  %30s\n", "", "out of place", "in place");
    printf("#%11s %12s %8s %5s  %12s %8s %8s  %12s %8s %8s\n", "size", "count", "type", "redop",
           "time", "algbw", "busbw", "time", "algbw", "busbw");
    printf("#%11s %12s %14s  %12s %8s %8s  %12s %8s %8s\n", "(B)", "(elements)", "", "(us)",
           "(GB/s)", "(GB/s)", "(us)", "(GB/s)", "(GB/s)");
    team_run(team, work, &options);
    return EXIT_SUCCESS;
}
