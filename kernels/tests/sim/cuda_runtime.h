// The part of the CUDA runtime that refcoll uses, simulated on the CPU for tests.
//
// It is as unkind as the real one may be. Nothing runs until somebody waits, and then streams take
// turns at random, held back by events alone. A kernel aborts the program if it is handed memory
// that its device cannot reach, and so does a stream, event or allocation that is left at exit.
//
//   SIM_DEVICES=N     how many devices there are (default 4)
//   SIM_PEERS=WHICH   peer access between all (default), none, or pairs: 0 and 1, 2 and 3...
//   SIM_TRACE=1       prints each kernel and each copy between devices
//   SIM_CAPTURING=1   says that every stream is being captured into a graph
//   SIM_DROP_WAITS=N  ignores every Nth wait for an event, to show that the tests would notice
//   SIM_FAIL_AT=N     fails the Nth call that creates or queues something
#ifndef SIM_CUDA_RUNTIME_H
#define SIM_CUDA_RUNTIME_H

#include <functional>
#include <stddef.h>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)

// Its alignment lets UBSan find an access on which a GPU would fault.
struct __attribute__((aligned(16), may_alias)) uint4 {
    unsigned x, y, z, w;
};

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
    return {x, y, z, w};
}

struct dim3 {
    unsigned x;
    explicit dim3(unsigned size = 1) : x(size)
    {
    }
};
extern dim3 gridDim, blockIdx, threadIdx; // one kernel runs at a time

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorNoKernelImageForDevice = 209,
    cudaErrorPeerAccessUnsupported = 217,
    cudaErrorInvalidResourceHandle = 400,
    cudaErrorNotReady = 600,
    cudaErrorPeerAccessAlreadyEnabled = 704,
    cudaErrorUnknown = 999,
};
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaMemcpyKind { cudaMemcpyDefault = 4 };
enum { cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2 };

struct cudaDeviceProp {
    char name[256];
    int major, minor;
};
typedef struct SimStream *cudaStream_t;
typedef struct SimEvent *cudaEvent_t;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceCanAccessPeer(int *possible, int device, int peer);
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags);
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream);

cudaError_t sim_launch(std::function<void()> run_grid, unsigned blocks, const void *argument,
                       size_t argument_bytes, cudaStream_t stream);

template <typename Argument>
cudaError_t cudaLaunchKernel(void (*kernel)(const Argument &), dim3 grid, dim3 block,
                             void **arguments, size_t /* shared_bytes */, cudaStream_t stream)
{
    const Argument argument = *static_cast<Argument *>(arguments[0]);
    auto run_grid = [=] {
        gridDim = grid;
        for (blockIdx.x = grid.x; blockIdx.x-- > 0;) // backwards, as no order is promised
            for (threadIdx.x = 0; threadIdx.x < block.x; threadIdx.x++)
                kernel(argument);
    };
    return sim_launch(run_grid, grid.x, &argument, sizeof argument, stream);
}

#endif
