/* fp16 and bf16 as bits, for C, C++ and device code. Narrowing rounds to nearest, ties to even. */
#ifndef CORE_FLOAT16_H
#define CORE_FLOAT16_H

#include <stdint.h>
#include <string.h>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define FLOAT16_FUNCTION static __device__ __forceinline__
#else
#define FLOAT16_FUNCTION static inline
#endif

FLOAT16_FUNCTION float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FLOAT16_FUNCTION uint32_t float_to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FLOAT16_FUNCTION float bf16_widen(uint16_t bits)
{
    return float_from_bits((uint32_t)bits << 16);
}

FLOAT16_FUNCTION uint16_t bf16_narrow(float value)
{
    uint32_t bits = float_to_bits(value);
    uint32_t rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return (uint16_t)((bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : rounded);
}

#if defined(__CUDACC__)

FLOAT16_FUNCTION float fp16_widen(uint16_t bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FLOAT16_FUNCTION uint16_t fp16_narrow(float value)
{
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#elif defined(__HIPCC__) || \
    (defined(__aarch64__) && defined(__FLT16_MAX__) && !defined(__cplusplus))

FLOAT16_FUNCTION float fp16_widen(uint16_t bits)
{
    _Float16 half;
    memcpy(&half, &bits, sizeof half);
    return (float)half;
}

FLOAT16_FUNCTION uint16_t fp16_narrow(float value)
{
    _Float16 half = (_Float16)value;
    uint16_t bits;
    memcpy(&bits, &half, sizeof bits);
    return bits;
}

#else

/* The exponent biases of fp32 and fp16 differ by 112. */
#define FP16_REBIAS (112U << 23)

FLOAT16_FUNCTION float fp16_widen(uint16_t bits)
{
    uint32_t magnitude = bits & 0x7fffU;
    uint32_t subnormal = float_to_bits((float)(int32_t)magnitude / 16777216.0F);
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * FP16_REBIAS : FP16_REBIAS);
    uint32_t is_subnormal = 0U - (magnitude < 0x400); /* a mask: a branch would not vectorise */
    return float_from_bits((bits & 0x8000U) << 16 | (subnormal & is_subnormal) |
                           (normal & ~is_subnormal));
}

FLOAT16_FUNCTION uint16_t fp16_narrow(float value)
{
    uint32_t bits = float_to_bits(value), magnitude = bits & 0x7fffffff;
    /* The last place of 0.5 is worth 2^-24, so this sum rounds as a subnormal fp16 must. */
    uint32_t subnormal = float_to_bits(float_from_bits(magnitude) + 0.5F) - float_to_bits(0.5F);
    uint32_t normal = (magnitude - FP16_REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13;
    uint32_t is_subnormal = 0U - (magnitude < 0x38800000);
    uint32_t finite = (subnormal & is_subnormal) | (normal & ~is_subnormal);
    uint32_t clamped = finite < 0x7c00 ? finite : 0x7c00;
    return (uint16_t)((bits >> 16 & 0x8000) | clamped | (magnitude > 0x7f800000 ? 0x200 : 0));
}

#endif
#endif
