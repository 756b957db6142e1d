/* Checks every operation, type and reduction against the oracle. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "trial.h"

static const char usage[] =
    "Usage: refcoll-test [OPTION]...\n"
    "Checks every operation, type and reduction, on the GPUs if there are any, and on the host.\n"
    "\n"
    "  --gpu           test only the GPUs, and fail if there is none\n"
    "  --host          test only the host\n"
    "  --devices N     use at most N GPUs; ranks share them in turn\n"
    "  --ranks N,...   sizes of communicator (default 1,2,3,8)\n"
    "  --as WAY        run ranks only as a group, as threads or as processes\n"
    "  --seed N        draw other counts, roots and offsets\n"
    "  --large         test only counts over 2^31, on 2 ranks (takes 8 GiB)\n";

typedef struct {
    Placement placement;
    int most_devices, as; /* -1: every way */
    uint64_t sizes;       /* bit n - 1 stands for n ranks */
    uint64_t seed;
    bool large;
} Options;

/* Every worker draws the same cases. */
typedef struct {
    const Worker *worker;
    uint64_t random;
    int ncases;
} Suite;

typedef enum {
    ALIGNED,
    SHIFTED,   /* all buffers by the same number of elements */
    SCATTERED, /* each buffer by its own number of elements */
    ANY_BYTE,
    LAYOUTS
} Layout;

static size_t draw(Suite *suite, size_t bound)
{
    return (size_t)(random_next(&suite->random) % bound);
}

static Case draw_case(Suite *suite, Operation operation, const Oracle *oracle, size_t count,
                      bool in_place)
{
    Case what = {operation, oracle, count, .in_place = in_place && operation != SEND_RECV};
    what.root = (int)draw(suite, (size_t)oracle->nranks);
    what.phase = draw(suite, 1000);
    return what;
}

static Case lay_out(Case what, Layout layout, int rank)
{
    uint64_t state = what.phase + (layout == SHIFTED ? 0 : 1000 * (uint64_t)rank);
    size_t step = layout == ALIGNED ? 16 : layout == ANY_BYTE ? 1 : what.oracle->size;
    what.send_offset = random_next(&state) % 16 / step * step;
    what.recv_offset =
        layout == SHIFTED ? what.send_offset : random_next(&state) % 16 / step * step;
    return what;
}

/* Runs the cases together, in one group. */
static void run_cases(Suite *suite, const Case *cases, int ncases, Layout layout)
{
    const Worker *worker = suite->worker;
    int count = ncases * worker->count;
    Trial *trials = must_alloc((size_t)count * sizeof *trials);
    for (int i = 0; i < count; i++) {
        const Member *member = &worker->members[i / ncases];
        trial_prepare(&trials[i], member, lay_out(cases[i % ncases], layout, member->rank));
    }
    if (count > 1)
        must(refcollGroupStart());
    for (int i = 0; i < count; i++)
        trial_call(&trials[i]);
    if (count > 1)
        must(refcollGroupEnd());
    for (int i = 0; i < count; i++)
        trial_collect(&trials[i]);
    for (int i = 0; i < count; i++)
        trial_verify(&trials[i]);
    for (int i = 0; i < count; i++)
        trial_free(&trials[i]);
    free(trials);
    suite->ncases += ncases;
}

static void run_case(Suite *suite, Case what, Layout layout)
{
    run_cases(suite, &what, 1, layout);
}

static void check_type_and_reduction(Suite *suite, const Oracle *oracle)
{
    for (Operation operation = 0; operation < OPERATIONS; operation++) {
        if (!operation_reduces(operation) && oracle->op != refcollSum)
            continue;
        for (int variant = 0; variant < 2 * LAYOUTS; variant++) {
            size_t count = draw(suite, 4) ? 33 + draw(suite, 700) : 1 + draw(suite, 32);
            run_case(suite, draw_case(suite, operation, oracle, count, variant % 2),
                     (Layout)(variant / 2));
        }
    }
}

/* Zero, and sizes that wrap the rings and take several shares and rounds of staging. */
static void check_sizes(Suite *suite, const Oracle *oracle, Layout layout)
{
    size_t large = ((size_t)600 << 10) / oracle->size / (size_t)oracle->nranks;
    for (Operation operation = 0; operation < OPERATIONS; operation++)
        for (int in_place = 0; in_place < 2; in_place++) {
            size_t counts[] = {0, (4096 << draw(suite, 4)) / oracle->size,
                               large + draw(suite, large)};
            for (int i = 0; i < COUNT_OF(counts); i++)
                run_case(suite, draw_case(suite, operation, oracle, counts[i], in_place), layout);
        }
}

static void check_mixed_groups(Suite *suite, const Oracle *oracle)
{
    for (Layout layout = 0; layout < LAYOUTS; layout++) {
        Case cases[12];
        for (int i = 0; i < COUNT_OF(cases); i++) {
            Operation operation = i % 3 ? (Operation)draw(suite, OPERATIONS) : SEND_RECV;
            size_t count = draw(suite, (size_t)100000 / oracle->size / (size_t)oracle->nranks);
            cases[i] = draw_case(suite, operation, oracle, count, draw(suite, 2));
        }
        run_cases(suite, cases, COUNT_OF(cases), layout);
    }
}

static void check_every_16_bit_value(Suite *suite, refcollDataType_t type)
{
    for (refcollRedOp_t op = 0; op < refcollNumOps; op++) {
        Oracle oracle = oracle_new(type, op, suite->worker->team->nranks, VALUES_EVERY_16);
        run_case(suite, draw_case(suite, ALL_REDUCE, &oracle, 65537, false), ALIGNED);
        oracle_free(&oracle);
    }
}

static void check_everything(Suite *suite)
{
    const Team *team = suite->worker->team;
    for (refcollDataType_t type = 0; type < refcollNumTypes; type++)
        for (refcollRedOp_t op = 0; op < refcollNumOps; op++) {
            Oracle oracle = oracle_new(type, op, team->nranks, VALUES_MIXED);
            check_type_and_reduction(suite, &oracle);
            if (type == refcollFloat32 && op == refcollSum)
                check_sizes(suite, &oracle, SHIFTED);
            if (type == refcollInt64 && op == refcollAvg)
                check_sizes(suite, &oracle, ANY_BYTE);
            if (type == refcollBfloat16 && op == refcollSum)
                check_mixed_groups(suite, &oracle);
            oracle_free(&oracle);
        }
    if (team->nranks == 2 && team->as == AS_GROUP) {
        check_every_16_bit_value(suite, refcollFloat16);
        check_every_16_bit_value(suite, refcollBfloat16);
    }
}

/* The all-gather's second block also ends past byte 2^32. */
static void check_large_counts(Suite *suite)
{
    size_t count = ((size_t)1 << 31) + 21;
    Oracle oracle = oracle_new(refcollInt8, refcollSum, suite->worker->team->nranks, VALUES_MIXED);
    run_case(suite, draw_case(suite, ALL_REDUCE, &oracle, count, true), SHIFTED);
    run_case(suite, draw_case(suite, ALL_GATHER, &oracle, count + 11, true), ALIGNED);
    oracle_free(&oracle);
}

static void work(const Worker *worker)
{
    const Options *options = worker->options;
    Suite suite = {worker, options->seed * REFCOLL_MAX_RANKS + (uint64_t)worker->team->nranks, 0};
    if (options->large)
        check_large_counts(&suite);
    else
        check_everything(&suite);
    if (worker->members[0].rank == 0)
        printf("%5d cases ", suite.ncases);
}

static int run_teams(const Options *options, int ndevices)
{
    int nteams = 0;
    for (int nranks = 1; nranks <= REFCOLL_MAX_RANKS; nranks++)
        for (RunAs as = 0; as < (ndevices ? AS_PROCESSES : AS_COUNT); as++) {
            if (!(options->sizes >> (nranks - 1) & 1) ||
                (options->as >= 0 && (int)as != options->as))
                continue;
            printf("%-4s %2d ranks as %-9s ", ndevices ? refcollGetBackend() : "host", nranks,
                   run_as_names[as]);
            fflush(stdout);
            team_run(&(Team){nranks, as, ndevices, false}, work, options);
            puts("ok");
            nteams++;
        }
    return nteams;
}

static uint64_t parse_sizes(char *list)
{
    uint64_t sizes = 0;
    while (list)
        sizes |=
            (uint64_t)1 << (parse_number("--ranks", strsep(&list, ","), 1, REFCOLL_MAX_RANKS) - 1);
    return sizes;
}

static Options parse_options(int argc, char **argv)
{
    static const struct option known[] = {{"gpu", no_argument, NULL, 'G'},
                                          {"host", no_argument, NULL, 'H'},
                                          {"devices", required_argument, NULL, 'D'},
                                          {"ranks", required_argument, NULL, 'R'},
                                          {"as", required_argument, NULL, 'A'},
                                          {"seed", required_argument, NULL, 'S'},
                                          {"large", no_argument, NULL, 'L'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    Options options = {.most_devices = REFCOLL_MAX_RANKS, .as = -1};
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (letter == 'G' || letter == 'H')
            options.placement = letter == 'G' ? ON_GPU : ON_HOST;
        else if (letter == 'D')
            options.most_devices = (int)parse_number("--devices", optarg, 1, REFCOLL_MAX_RANKS);
        else if (letter == 'R')
            options.sizes = parse_sizes(optarg);
        else if (letter == 'A')
            options.as = parse_choice("--as", optarg, run_as_names, AS_COUNT);
        else if (letter == 'S')
            options.seed = parse_number("--seed", optarg, 0, UINT32_MAX);
        else if (letter == 'L')
            options.large = true;
        else if (letter == 'h')
            exit(fputs(usage, stdout) < 0);
        else
            die(EXIT_USAGE, "--help lists the options");
    }
    if (optind < argc)
        die(EXIT_USAGE, "unexpected '%s': --help lists the options", argv[optind]);
    if (options.placement == ON_GPU && options.as == AS_PROCESSES)
        die(EXIT_USAGE, "GPU ranks share one process: use --as group or --as threads");
    if (!options.sizes)
        options.sizes = options.large ? 1 << 1 : 1 << 0 | 1 << 1 | 1 << 2 | 1 << 7;
    if (options.large && options.as < 0)
        options.as = AS_THREADS;
    return options;
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    int ndevices = team_find_devices(options.placement, options.most_devices);
    bool gpu_ran = ndevices && run_teams(&options, ndevices);
    bool host_ran = options.placement != ON_GPU && run_teams(&options, 0);
    printf("All checks passed on the %s.\n", !gpu_ran   ? "host"
                                             : host_ran ? "GPU and the host"
                                                        : "GPU");
    return EXIT_SUCCESS;
}
