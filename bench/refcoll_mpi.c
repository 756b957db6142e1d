/* Open MPI's side of refcoll.py: refcoll_mpi BYTES WARM_CALLS TIMED_CALLS prints the microseconds
 * of an fp32 all-reduce. It pins, warms up and times just as `refcoll-perf --pin` does. */
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static void pin_to_cpu(int index)
{
    cpu_set_t allowed, chosen;
    CPU_ZERO(&chosen);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed) && index-- == 0)
                CPU_SET(cpu, &chosen);
    if (sched_setaffinity(0, sizeof chosen, &chosen) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void all_reduce(const float *send, float *recv, int count, long calls)
{
    for (long i = 0; i < calls; i++)
        MPI_Allreduce(send, recv, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    size_t bytes = strtoul(argv[1], NULL, 10);
    long warm_calls = strtol(argv[2], NULL, 10), timed_calls = strtol(argv[3], NULL, 10);
    int count = (int)(bytes / sizeof(float)), rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pin_to_cpu(rank);

    float *send = calloc(bytes, 1), *recv = calloc(bytes, 1);
    if (!send || !recv)
        exit(1);
    for (int i = 0; i < count; i++)
        send[i] = (float)(rank + 1);

    all_reduce(send, recv, count, warm_calls);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    all_reduce(send, recv, count, timed_calls);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.3f\n", seconds / (double)timed_calls * 1e6);

    int wrong = recv[count - 1] != 3;
    free(send);
    free(recv);
    MPI_Finalize();
    return wrong;
}
