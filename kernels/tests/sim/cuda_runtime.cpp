#include "cuda_runtime.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <string>
#include <vector>

dim3 gridDim, blockIdx, threadIdx;

// Reached once a stream has finished so many pieces of work. It may outlive the stream.
struct Milestone {
    std::shared_ptr<size_t> finished;
    size_t needed;

    bool reached() const
    {
        return !finished || *finished >= needed;
    }
};

struct Work {
    Milestone after;
    std::function<void()> run;
};

struct SimStream {
    int device = 0;
    std::deque<Work> pending;
    std::shared_ptr<size_t> finished = std::make_shared<size_t>(0);
};

struct SimEvent {
    int device;
    Milestone recorded;
};

namespace
{

typedef std::lock_guard<std::mutex> Guard;
thread_local int current_device;

[[noreturn]] void violation(const char *what)
{
    fprintf(stderr, "simulated GPU: %s\n", what);
    abort();
}

long setting(const char *name, long fallback)
{
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : fallback;
}

struct Allocation {
    size_t bytes;
    int device;
};

struct Machine {
    const int ndevices = int(setting("SIM_DEVICES", 4));
    const std::string peers = getenv("SIM_PEERS") ? getenv("SIM_PEERS") : "all";
    const bool trace = setting("SIM_TRACE", 0), capturing = setting("SIM_CAPTURING", 0);
    const long drop_waits = setting("SIM_DROP_WAITS", 0), fail_at = setting("SIM_FAIL_AT", 0);

    std::mutex lock;
    std::minstd_rand random;
    long ncalls = 0, nwaits = 0, nevents = 0;
    std::vector<SimStream> default_streams = std::vector<SimStream>(ndevices);
    std::vector<SimStream *> streams;
    std::map<const char *, Allocation> allocations;
    std::set<std::pair<int, int>> enabled_peers;

    Machine()
    {
        for (SimStream &stream : default_streams) {
            stream.device = int(streams.size());
            streams.push_back(&stream);
        }
    }

    ~Machine()
    {
        if (nevents || !allocations.empty() || streams.size() != default_streams.size())
            violation("a stream, an event or an allocation was never released");
    }

    bool injects_fault()
    {
        return ++ncalls == fail_at;
    }

    bool has_device(int device) const
    {
        return device >= 0 && device < ndevices;
    }

    SimStream &resolve(cudaStream_t stream)
    {
        return stream ? *stream : default_streams.at(current_device);
    }

    // The device that holds all of the bytes, or -1.
    int owner(const void *memory, size_t bytes) const
    {
        const char *first = static_cast<const char *>(memory);
        auto found = allocations.upper_bound(first);
        if (found == allocations.begin())
            return -1;
        --found;
        bool inside = uintptr_t(first) - uintptr_t(found->first) + bytes <= found->second.bytes;
        return inside ? found->second.device : -1;
    }

    // A stream that gets a turn may keep it for long, so that it can run far ahead of the others.
    void drain(SimStream &target)
    {
        while (!target.pending.empty()) {
            SimStream &stream = *streams[random() % streams.size()];
            for (size_t turn = size_t(1) << random() % 6; turn > 0; turn--) {
                if (stream.pending.empty() || !stream.pending.front().after.reached())
                    break;
                if (stream.pending.front().run)
                    stream.pending.front().run();
                stream.pending.pop_front();
                ++*stream.finished;
            }
        }
    }

    cudaError_t queue(cudaStream_t stream, Work work)
    {
        if (injects_fault())
            return cudaErrorUnknown;
        resolve(stream).pending.push_back(std::move(work));
        return cudaSuccess;
    }

    cudaError_t queue_copy(void *to, const void *from, size_t bytes, cudaStream_t stream)
    {
        return queue(stream, {{}, [=] { memcpy(to, from, bytes); }});
    }
};

Machine &machine()
{
    static Machine only;
    return only;
}

} // namespace

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorUnknown ? "injected fault" : "refused by the simulated runtime";
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = machine().ndevices;
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    *properties = {"simulated on the CPU", 0, 0};
    return machine().has_device(device) ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = current_device;
    return machine().ndevices ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device)
{
    if (!machine().has_device(device))
        return cudaErrorInvalidDevice;
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *possible, int device, int peer)
{
    const Machine &m = machine();
    *possible =
        device != peer && (m.peers == "all" || (m.peers == "pairs" && device / 2 == peer / 2));
    return m.has_device(device) && m.has_device(peer) ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /* flags */)
{
    Guard guard(machine().lock);
    int possible;
    if (cudaDeviceCanAccessPeer(&possible, current_device, peer) != cudaSuccess || !possible)
        return cudaErrorPeerAccessUnsupported;
    bool is_new = machine().enabled_peers.insert({current_device, peer}).second;
    return is_new ? cudaSuccess : cudaErrorPeerAccessAlreadyEnabled;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    Guard guard(machine().lock);
    if (machine().injects_fault() || posix_memalign(memory, 256, bytes) != 0)
        return cudaErrorUnknown;
    machine().allocations[static_cast<char *>(*memory)] = {bytes, current_device};
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    Guard guard(machine().lock);
    for (SimStream *stream : machine().streams)
        machine().drain(*stream);
    if (memory && !machine().allocations.erase(static_cast<char *>(memory)))
        return cudaErrorInvalidValue;
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /* flags */)
{
    Guard guard(machine().lock);
    if (machine().injects_fault())
        return cudaErrorUnknown;
    *stream = new SimStream;
    (*stream)->device = current_device;
    machine().streams.push_back(*stream);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    Guard guard(machine().lock);
    std::vector<SimStream *> &streams = machine().streams;
    auto found = std::find(streams.begin(), streams.end(), stream);
    if (found == streams.end())
        return cudaErrorInvalidResourceHandle;
    machine().drain(*stream);
    streams.erase(found);
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    Guard guard(machine().lock);
    machine().drain(machine().resolve(stream));
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    Guard guard(machine().lock);
    return machine().resolve(stream).pending.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t /* stream */, cudaStreamCaptureStatus *status)
{
    *status = machine().capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /* flags */)
{
    Machine &m = machine();
    Guard guard(m.lock);
    if (m.drop_waits && ++m.nwaits % m.drop_waits == 0)
        return cudaSuccess;
    return m.queue(stream, {event->recorded, nullptr});
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /* flags */)
{
    Guard guard(machine().lock);
    if (machine().injects_fault())
        return cudaErrorUnknown;
    *event = new SimEvent{current_device, {}};
    machine().nevents++;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    Guard guard(machine().lock);
    machine().nevents--;
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    Guard guard(machine().lock);
    const SimStream &on = machine().resolve(stream);
    if (on.device != event->device)
        return cudaErrorInvalidResourceHandle;
    if (machine().injects_fault())
        return cudaErrorUnknown;
    event->recorded = {on.finished, *on.finished + on.pending.size()};
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind /* kind */,
                            cudaStream_t stream)
{
    Guard guard(machine().lock);
    return machine().queue_copy(to, from, bytes, stream);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                size_t bytes, cudaStream_t stream)
{
    Machine &m = machine();
    Guard guard(m.lock);
    if (m.owner(to, bytes) != to_device || m.owner(from, bytes) != from_device)
        return cudaErrorInvalidValue;
    if (m.trace)
        fprintf(stderr, "copy: %zu bytes, device %d to %d\n", bytes, from_device, to_device);
    return m.queue_copy(to, from, bytes, stream);
}

cudaError_t sim_launch(std::function<void()> run_grid, unsigned blocks, const void *argument,
                       size_t argument_bytes, cudaStream_t stream)
{
    Machine &m = machine();
    Guard guard(m.lock);
    if (blocks == 0)
        return cudaErrorInvalidConfiguration;
    if (m.resolve(stream).device != current_device)
        return cudaErrorInvalidResourceHandle;

    // Any word of the argument that points into device memory counts as an operand.
    int noperands = 0;
    for (size_t offset = 0; offset < argument_bytes; offset += sizeof(void *)) {
        const void *word;
        memcpy(&word, static_cast<const char *>(argument) + offset, sizeof word);
        int device = m.owner(word, 1);
        if (device >= 0 && device != current_device &&
            !m.enabled_peers.count({current_device, device}))
            violation("a kernel uses another device's memory without peer access");
        noperands += device >= 0;
    }
    if (m.trace)
        fprintf(stderr, "kernel: %u blocks, %d operands, device %d\n", blocks, noperands,
                current_device);
    return m.queue(stream, {{}, std::move(run_grid)});
}
