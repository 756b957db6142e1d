/* Plain loops that the compiler vectorises for the build's CPU target. Data goes through them in
 * tiles that stay in the first-level cache, so memory sees each source and the result once. */
#include "host/fold.h"

#include <stdalign.h>
#ifdef __F16C__
#include <immintrin.h>
#endif

#include "core/call.h"
#include "core/float16.h"

#define TILE 1024

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define LOOSE __attribute__((aligned(1), may_alias))
typedef int8_t i8;
typedef uint8_t u8;
typedef uint16_t LOOSE u16;
typedef int32_t LOOSE i32;
typedef uint32_t LOOSE u32;
typedef int64_t LOOSE i64;
typedef uint64_t LOOSE u64;
typedef float LOOSE f32;
typedef double LOOSE f64;

typedef void Combine(void *out, const void *left, const void *right, size_t count);
typedef void Divide(void *out, const void *sums, int divisor, size_t count);
typedef void Convert(void *restrict out, const void *restrict in, size_t count);

#define COMBINE(name, T, expression)                                                     \
    static void name##_##T(void *out, const void *left, const void *right, size_t count) \
    {                                                                                    \
        INDEPENDENT                                                                      \
        for (size_t i = 0; i < count; i++) {                                             \
            T a = ((const T *)left)[i], b = ((const T *)right)[i];                       \
            ((T *)out)[i] = (T)(expression);                                             \
        }                                                                                \
    }

#define DIVIDE(T)                                                                  \
    static void divide_##T(void *out, const void *sums, int divisor, size_t count) \
    {                                                                              \
        for (size_t i = 0; i < count; i++)                                         \
            ((T *)out)[i] = (T)(((const T *)sums)[i] / (T)divisor);                \
    }

/* Signed integers borrow the unsigned sum and product, which wrap and give the same bits. */
#define RING(T) COMBINE(sum, T, a + b) COMBINE(prod, T, (a) * (b))
#define INTEGER(T) COMBINE(max, T, b > a ? b : a) COMBINE(min, T, b < a ? b : a) DIVIDE(T)
#define REAL(T) COMBINE(max, T, TAKE_B(b > a)) COMBINE(min, T, TAKE_B(b < a)) DIVIDE(T)
#define TAKE_B(is_better) (((is_better) | (a != a)) ? b : a) /* or if `a` is a NaN */

RING(u8)
RING(u32)
RING(u64)
RING(f32)
RING(f64)
INTEGER(i8)
INTEGER(u8)
INTEGER(i32)
INTEGER(u32)
INTEGER(i64)
INTEGER(u64)
REAL(f32)
REAL(f64)

static void widen_fp16(void *restrict out, const void *restrict in, size_t count)
{
    size_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps((float *)out + i,
                         _mm256_cvtph_ps(_mm_loadu_si128((const void *)((const u16 *)in + i))));
#endif
    for (; i < count; i++)
        ((float *)out)[i] = fp16_widen(((const u16 *)in)[i]);
}

static void narrow_fp16(void *restrict out, const void *restrict in, size_t count)
{
    size_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= count; i += 8)
        _mm_storeu_si128(
            (void *)((u16 *)out + i),
            _mm256_cvtps_ph(_mm256_loadu_ps((const float *)in + i), _MM_FROUND_TO_NEAREST_INT));
#endif
    for (; i < count; i++)
        ((u16 *)out)[i] = fp16_narrow(((const float *)in)[i]);
}

static void widen_bf16(void *restrict out, const void *restrict in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((float *)out)[i] = bf16_widen(((const u16 *)in)[i]);
}

static void narrow_bf16(void *restrict out, const void *restrict in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((u16 *)out)[i] = bf16_narrow(((const float *)in)[i]);
}

typedef struct {
    Combine *combine[refcollNumOps];
    Divide *divide;
    Convert *widen, *narrow; /* to and from fp32, for the 16-bit floats */
} Arithmetic;

#define OPERATIONS(Ring, T) \
    .combine = {sum_##Ring, prod_##Ring, max_##T, min_##T, sum_##Ring}, .divide = divide_##T

static const Arithmetic arithmetic[refcollNumTypes] = {
    [refcollInt8] = {OPERATIONS(u8, i8)},
    [refcollUint8] = {OPERATIONS(u8, u8)},
    [refcollInt32] = {OPERATIONS(u32, i32)},
    [refcollUint32] = {OPERATIONS(u32, u32)},
    [refcollInt64] = {OPERATIONS(u64, i64)},
    [refcollUint64] = {OPERATIONS(u64, u64)},
    [refcollFloat16] = {OPERATIONS(f32, f32), .widen = widen_fp16, .narrow = narrow_fp16},
    [refcollFloat32] = {OPERATIONS(f32, f32)},
    [refcollFloat64] = {OPERATIONS(f64, f64)},
    [refcollBfloat16] = {OPERATIONS(f32, f32), .widen = widen_bf16, .narrow = narrow_bf16},
};

typedef struct {
    const Arithmetic *with;
    refcollRedOp_t op;
    const char *const *sources;
    int nsources;
    char *out;
} Folding;

/* Only the last step writes the result, since it may replace a source. */
static void fold_tile(const Folding *f, size_t offset, size_t count)
{
    alignas(64) char partial[TILE * sizeof(double)];
    const char *so_far = f->sources[0] + offset;
    for (int s = 1; s < f->nsources; s++) {
        char *to = s == f->nsources - 1 && f->op != refcollAvg ? f->out + offset : partial;
        f->with->combine[f->op](to, so_far, f->sources[s] + offset, count);
        so_far = partial;
    }
    if (f->op == refcollAvg)
        f->with->divide(f->out + offset, so_far, f->nsources, count);
}

static void fold_widened_tile(const Folding *f, size_t offset, size_t count)
{
    alignas(64) float partial[TILE], next[TILE];
    f->with->widen(partial, f->sources[0] + offset, count);
    for (int s = 1; s < f->nsources; s++) {
        f->with->widen(next, f->sources[s] + offset, count);
        f->with->combine[f->op](partial, partial, next, count);
    }
    if (f->op == refcollAvg)
        f->with->divide(partial, partial, f->nsources, count);
    f->with->narrow(f->out + offset, partial, count);
}

void fold(refcollDataType_t type, refcollRedOp_t op, const char *const *sources, int nsources,
          char *out, size_t count)
{
    size_t size = type_size(type);
    if (nsources == 1) {
        memmove(out, sources[0], count * size);
        return;
    }
    Folding folding = {&arithmetic[type], op, sources, nsources, out};
    for (size_t first = 0; first < count; first += TILE) {
        size_t length = count - first < TILE ? count - first : TILE;
        if (folding.with->widen)
            fold_widened_tile(&folding, first * size, length);
        else
            fold_tile(&folding, first * size, length);
    }
}
