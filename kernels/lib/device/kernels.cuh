// The kernels, for CUDA, HIP and the CPU. None waits for another or uses shared memory.
//
// A thread reads an offset of every source, then writes that offset of every destination. So an
// all-reduce on one device is one launch that reads each input once and writes each output once,
// and working in place needs no care.
#ifndef DEVICE_KERNELS_CUH
#define DEVICE_KERNELS_CUH

#include "core/float16.h"
#include "device/gpu.h"

#define DEVICE_FUNCTION __device__ __forceinline__
#if defined(__CUDACC__) || defined(__HIPCC__)
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define PARAMETER(type) const type
#else
#define UNROLL
#define ROLLED
#define PARAMETER(type) const type & // a GPU makes no copy for each thread either
#endif

constexpr unsigned BLOCK_THREADS = 256;
constexpr size_t PACK_BYTES = 16;
// Sources that a thread loads before it uses any: 64 bytes in flight, at few registers.
constexpr int LOADS_IN_FLIGHT = 4;

// Operands are `head` single elements, then aligned 128-bit packs, then the other singles.
struct Launch {
    Task task;
    size_t head, packs, singles;
};

// Lanes are cut from 32-bit words by shifts, which keeps every compiler to registers.
template <typename T> struct Pack {
    static constexpr int lanes = PACK_BYTES / sizeof(T);
    uint32_t words[4];

    DEVICE_FUNCTION void load(const char *from)
    {
        uint4 bits = *reinterpret_cast<const uint4 *>(from);
        words[0] = bits.x;
        words[1] = bits.y;
        words[2] = bits.z;
        words[3] = bits.w;
    }
    DEVICE_FUNCTION void store(char *to) const
    {
        *reinterpret_cast<uint4 *>(to) = make_uint4(words[0], words[1], words[2], words[3]);
    }
    DEVICE_FUNCTION T get(int lane) const
    {
        size_t byte = lane * sizeof(T);
        uint64_t low_first = words[byte / 4] >> byte % 4 * 8;
        if (sizeof(T) == 8)
            low_first |= uint64_t(words[byte / 4 | 1]) << 32;
        T value;
        memcpy(&value, &low_first, sizeof value);
        return value;
    }
    // The lane must still be zero.
    DEVICE_FUNCTION void set(int lane, T value)
    {
        size_t byte = lane * sizeof(T);
        uint64_t low_first = 0;
        memcpy(&low_first, &value, sizeof value);
        words[byte / 4] |= uint32_t(low_first) << byte % 4 * 8;
        if (sizeof(T) == 8)
            words[byte / 4 | 1] = uint32_t(low_first >> 32);
    }
};

// A GPU faults on a misaligned access, so such an element moves byte by byte.
template <typename T> struct Single {
    static constexpr int lanes = 1;
    T element;

    DEVICE_FUNCTION void load(const char *from)
    {
        if (reinterpret_cast<uintptr_t>(from) % sizeof(T) == 0)
            element = *reinterpret_cast<const T *>(from);
        else
            memcpy(&element, from, sizeof(T));
    }
    DEVICE_FUNCTION void store(char *to) const
    {
        if (reinterpret_cast<uintptr_t>(to) % sizeof(T) == 0) {
            *reinterpret_cast<T *>(to) = element;
            return;
        }
        // Without volatile, nvcc merges the two branches and always stores bytes.
        char bytes[sizeof(T)];
        memcpy(bytes, &element, sizeof(T));
        UNROLL
        for (size_t i = 0; i < sizeof(T); i++)
            static_cast<volatile char *>(to)[i] = bytes[i];
    }
    DEVICE_FUNCTION T get(int) const
    {
        return element;
    }
    DEVICE_FUNCTION void set(int, T value)
    {
        element = value;
    }
};

// A format says how an element is Stored, in which type its Value accumulates, and in which Ring
// it is added and multiplied: unsigned for integers, so that they wrap.
template <typename T, typename RingType = T> struct Plain {
    typedef T Stored;
    typedef T Value;
    typedef RingType Ring;
    static DEVICE_FUNCTION T widen(T stored)
    {
        return stored;
    }
    static DEVICE_FUNCTION T narrow(T value)
    {
        return value;
    }
};

template <bool brain> struct Float16 {
    typedef uint16_t Stored;
    typedef float Value;
    typedef float Ring;
    static DEVICE_FUNCTION float widen(uint16_t stored)
    {
        return brain ? bf16_widen(stored) : fp16_widen(stored);
    }
    static DEVICE_FUNCTION uint16_t narrow(float value)
    {
        return brain ? bf16_narrow(value) : fp16_narrow(value);
    }
};

template <typename Unit> DEVICE_FUNCTION void store_all(const Task &task, size_t offset, Unit unit)
{
    ROLLED
    for (int d = 0; d < task.ndestinations; d++)
        unit.store(task.destinations[d] + offset);
}

// An average runs as a sum, which divides at the end if the task asks for it.
template <typename Format, refcollRedOp_t op> struct Reduce {
    typedef typename Format::Stored Element;
    typedef typename Format::Value Value;
    typedef typename Format::Ring Ring;

    static DEVICE_FUNCTION Value combine(Value a, Value b)
    {
        if (op == refcollSum)
            return Value(Ring(a) + Ring(b));
        if (op == refcollProd)
            return Value(Ring(a) * Ring(b));
        bool better = op == refcollMax ? b > a : b < a;
        return better || a != a ? b : a; // NOLINT(misc-redundant-expression): true for a NaN
    }

    template <typename Unit> static DEVICE_FUNCTION void apply(const Task &task, size_t offset)
    {
        Value total[Unit::lanes] = {};
        ROLLED
        for (int first = 0; first < task.nsources; first += LOADS_IN_FLIGHT) {
            Unit loaded[LOADS_IN_FLIGHT] = {};
            UNROLL
            for (int s = 0; s < LOADS_IN_FLIGHT; s++)
                if (first + s < task.nsources)
                    loaded[s].load(task.sources[first + s] + offset);
            UNROLL
            for (int s = 0; s < LOADS_IN_FLIGHT; s++)
                if (first + s < task.nsources)
                    accumulate(total, loaded[s], first + s == 0);
        }
        if (op == refcollSum && task.op == refcollAvg) {
            UNROLL
            for (int i = 0; i < Unit::lanes; i++)
                total[i] = Value(total[i] / Value(task.nsources));
        }
        Unit result = {};
        UNROLL
        for (int i = 0; i < Unit::lanes; i++)
            result.set(i, Format::narrow(total[i]));
        store_all(task, offset, result);
    }

    template <typename Unit>
    static DEVICE_FUNCTION void accumulate(Value *total, const Unit &unit, bool is_first)
    {
        UNROLL
        for (int i = 0; i < Unit::lanes; i++) {
            Value value = Format::widen(unit.get(i));
            total[i] = is_first ? value : combine(total[i], value);
        }
    }
};

template <typename Word> struct Copy {
    typedef Word Element;
    template <typename Unit> static DEVICE_FUNCTION void apply(const Task &task, size_t offset)
    {
        Unit unit;
        unit.load(task.sources[0] + offset);
        store_all(task, offset, unit);
    }
};

template <typename Word> struct Swap {
    typedef Word Element;
    template <typename Unit> static DEVICE_FUNCTION void apply(const Task &task, size_t offset)
    {
        Unit first, second;
        first.load(task.sources[0] + offset);
        second.load(task.sources[1] + offset);
        first.store(task.destinations[0] + offset);
        second.store(task.destinations[1] + offset);
    }
};

template <typename Body>
__global__ void __launch_bounds__(BLOCK_THREADS) refcoll_kernel(PARAMETER(Launch) launch)
{
    typedef typename Body::Element Element;
    size_t first = size_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
    size_t stride = size_t(gridDim.x) * BLOCK_THREADS;
    ROLLED
    for (size_t i = first; i < launch.packs; i += stride)
        Body::template apply<Pack<Element>>(launch.task,
                                            launch.head * sizeof(Element) + i * PACK_BYTES);
    ROLLED
    for (size_t i = first; i < launch.singles; i += stride)
        Body::template apply<Single<Element>>(
            launch.task, i * sizeof(Element) + (i < launch.head ? 0 : launch.packs * PACK_BYTES));
}

#endif
