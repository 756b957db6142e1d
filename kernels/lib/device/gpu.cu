// The runtime table for CUDA and HIP, whose names differ only in their prefix. The tests compile
// this file for the CPU too, against a simulated <cuda_runtime.h>.
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define GPU_NAME "hip"
#define ARCH_VARIABLE "amdgpu_target"
#define GPU_ERROR_NO_CODE hipErrorNoBinaryForGpu
#define GPU_KERNEL(kernel) reinterpret_cast<const void *>(kernel)
typedef hipDeviceProp_t DeviceProperties;
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#define GPU_NAME "cuda"
#define ARCH_VARIABLE "cuda_arch"
#define GPU_ERROR_NO_CODE cudaErrorNoKernelImageForDevice
#define GPU_KERNEL(kernel) (kernel)
typedef cudaDeviceProp DeviceProperties;
#endif

#include <stdio.h>

#include "device/kernels.cuh"

namespace
{

typedef GPU(Stream_t) Stream;
typedef GPU(Event_t) Event;
typedef GPU(Error_t) Status;

struct Kernel {
    void (*function)(PARAMETER(Launch));
    size_t element_bytes;
};

template <typename Body> Kernel kernel_of()
{
    return {refcoll_kernel<Body>, sizeof(typename Body::Element)};
}

template <typename Format> Kernel reduce_kernel(refcollRedOp_t op)
{
    return op == refcollProd  ? kernel_of<Reduce<Format, refcollProd>>()
           : op == refcollMax ? kernel_of<Reduce<Format, refcollMax>>()
           : op == refcollMin ? kernel_of<Reduce<Format, refcollMin>>()
                              : kernel_of<Reduce<Format, refcollSum>>();
}

Kernel reduce_kernel(refcollDataType_t type, refcollRedOp_t op)
{
    static Kernel (*const by_type[refcollNumTypes])(refcollRedOp_t) = {
        reduce_kernel<Plain<int8_t, uint8_t>>,
        reduce_kernel<Plain<uint8_t>>,
        reduce_kernel<Plain<int32_t, uint32_t>>,
        reduce_kernel<Plain<uint32_t>>,
        reduce_kernel<Plain<int64_t, uint64_t>>,
        reduce_kernel<Plain<uint64_t>>,
        reduce_kernel<Float16<false>>,
        reduce_kernel<Plain<float>>,
        reduce_kernel<Plain<double>>,
        reduce_kernel<Float16<true>>,
    };
    return by_type[type](op);
}

// Data that is only moved goes in the widest word that divides every address and the size.
template <template <typename> class Body> Kernel move_kernel(uintptr_t addresses_and_size)
{
    return addresses_and_size % 4 == 0   ? kernel_of<Body<uint32_t>>()
           : addresses_and_size % 2 == 0 ? kernel_of<Body<uint16_t>>()
                                         : kernel_of<Body<uint8_t>>();
}

int launch(const Task *task, unsigned max_blocks, void *stream)
{
    uintptr_t first = reinterpret_cast<uintptr_t>(task->sources[0]), differences = 0;
    for (int s = 0; s < task->nsources; s++)
        differences |= first ^ reinterpret_cast<uintptr_t>(task->sources[s]);
    for (int d = 0; d < task->ndestinations; d++)
        differences |= first ^ reinterpret_cast<uintptr_t>(task->destinations[d]);

    uintptr_t all = first | differences | task->bytes;
    Kernel kernel = task->kind == TASK_REDUCE ? reduce_kernel(task->type, task->op)
                    : task->kind == TASK_COPY ? move_kernel<Copy>(all)
                                              : move_kernel<Swap>(all);

    // Packs need one offset at which all operands are aligned, and an element starts.
    Launch arguments = {*task, 0, 0, 0};
    size_t head_bytes = (PACK_BYTES - first % PACK_BYTES) % PACK_BYTES;
    if (differences % PACK_BYTES == 0 && head_bytes % kernel.element_bytes == 0 &&
        head_bytes <= task->bytes) {
        arguments.head = head_bytes / kernel.element_bytes;
        arguments.packs = (task->bytes - head_bytes) / PACK_BYTES;
    }
    arguments.singles = (task->bytes - arguments.packs * PACK_BYTES) / kernel.element_bytes;

    size_t threads = arguments.packs > arguments.singles ? arguments.packs : arguments.singles;
    size_t blocks = (threads + BLOCK_THREADS - 1) / BLOCK_THREADS;
    void *parameters[] = {&arguments};
    return GPU(LaunchKernel)(GPU_KERNEL(kernel.function),
                             dim3(blocks < max_blocks ? unsigned(blocks) : max_blocks),
                             dim3(BLOCK_THREADS), parameters, 0, Stream(stream));
}

const char *explain(int status)
{
    if (status == GPU_ERROR_NO_CODE)
        return "this build has no code for the device: rebuild with its " ARCH_VARIABLE;
    return GPU(GetErrorString)(Status(status));
}

// An expected failure must not turn up in the program's own check of the last error.
int forgive(Status status, Status expected)
{
    if (status != expected)
        return status;
    (void)GPU(GetLastError)();
    return 0;
}

int device_describe(int device, char *text, size_t size)
{
    DeviceProperties properties;
    Status status = GPU(GetDeviceProperties)(&properties, device);
    if (status != GPU(Success))
        return status;
#ifdef __HIPCC__
    snprintf(text, size, "%s (%s)", properties.name, properties.gcnArchName);
#else
    snprintf(text, size, "%s (sm_%d%d)", properties.name, properties.major, properties.minor);
#endif
    return 0;
}

int peer_enable(int device, int peer, bool *enabled)
{
    int possible = 0;
    *enabled = false;
    Status status = GPU(DeviceCanAccessPeer)(&possible, device, peer);
    if (status != GPU(Success) || !possible)
        return status;
    // A device takes only so many peers. Whatever the refusal, staging still works.
    status = GPU(DeviceEnablePeerAccess)(peer, 0);
    *enabled = status == GPU(Success) || status == GPU(ErrorPeerAccessAlreadyEnabled);
    return status == GPU(Success) ? 0 : forgive(status, status);
}

int stream_is_capturing(void *stream, bool *capturing)
{
    GPU(StreamCaptureStatus) state = GPU(StreamCaptureStatusNone);
    Status status = stream ? GPU(StreamIsCapturing)(Stream(stream), &state) : GPU(Success);
    *capturing = state != GPU(StreamCaptureStatusNone);
    return status;
}

Gpu make_table()
{
    Gpu gpu = {};
    gpu.name = GPU_NAME;
    gpu.explain = explain;
    gpu.device_count = [](int *count) -> int { return GPU(GetDeviceCount)(count); };
    gpu.device_describe = device_describe;
    gpu.device_get = [](int *device) -> int { return GPU(GetDevice)(device); };
    gpu.device_set = [](int device) -> int { return GPU(SetDevice)(device); };
    gpu.peer_enable = peer_enable;
    gpu.memory_alloc = [](void **memory, size_t bytes) -> int {
        return GPU(Malloc)(memory, bytes);
    };
    gpu.memory_free = [](void *memory) -> int { return GPU(Free)(memory); };
    gpu.stream_create = [](void **out) -> int {
        Stream stream = nullptr;
        Status status = GPU(StreamCreateWithFlags)(&stream, GPU(StreamNonBlocking));
        *out = stream;
        return status;
    };
    gpu.stream_destroy = [](void *stream) -> int { return GPU(StreamDestroy)(Stream(stream)); };
    gpu.stream_sync = [](void *stream) -> int { return GPU(StreamSynchronize)(Stream(stream)); };
    gpu.stream_health = [](void *stream) -> int {
        return forgive(GPU(StreamQuery)(Stream(stream)), GPU(ErrorNotReady));
    };
    gpu.stream_is_capturing = stream_is_capturing;
    gpu.stream_wait = [](void *stream, void *event) -> int {
        return GPU(StreamWaitEvent)(Stream(stream), Event(event), 0);
    };
    gpu.event_create = [](void **out) -> int {
        Event event = nullptr;
        Status status = GPU(EventCreateWithFlags)(&event, GPU(EventDisableTiming));
        *out = event;
        return status;
    };
    gpu.event_destroy = [](void *event) -> int { return GPU(EventDestroy)(Event(event)); };
    gpu.event_record = [](void *event, void *stream) -> int {
        return GPU(EventRecord)(Event(event), Stream(stream));
    };
    gpu.copy = [](void *to, const void *from, size_t bytes, void *stream) -> int {
        return GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), Stream(stream));
    };
    gpu.copy_peer = [](void *to, int to_device, const void *from, int from_device, size_t bytes,
                       void *stream) -> int {
        return GPU(MemcpyPeerAsync)(to, to_device, from, from_device, bytes, Stream(stream));
    };
    gpu.launch = launch;
    return gpu;
}

} // namespace

const Gpu *refcollPrivateGpu(void)
{
    static const Gpu table = make_table();
    return &table;
}
