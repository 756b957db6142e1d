#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

const char *const type_names[refcollNumTypes] = {"int8",   "uint8", "int32", "uint32", "int64",
                                                 "uint64", "half",  "float", "double", "bfloat16"};
const char *const op_names[refcollNumOps] = {"sum", "prod", "max", "min", "avg"};

typedef struct {
    int bits;
    bool is_signed;
    int fraction; /* bits after the point; 0 for an integer */
} Format;

static const Format formats[refcollNumTypes] = {
    {8, true, 0},   {8, false, 0},  {32, true, 0},  {32, false, 0}, {64, true, 0},
    {64, false, 0}, {16, true, 10}, {32, true, 23}, {64, true, 52}, {16, true, 7},
};

uint64_t random_next(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 32) * 0x9e3779b97f4a7c15U;
    return mixed ^ mixed >> 29;
}

static uint64_t low_bits(int count)
{
    return (unsigned)count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

static int exponent_bias(Format format)
{
    return (int)low_bits(format.bits - format.fraction - 2);
}

static uint64_t infinity_bits(Format format)
{
    return low_bits(format.bits - 1) & ~low_bits(format.fraction);
}

/* Floats go through libm and the definition of the format, not through bit tricks or casts. */
static double decode(Format format, uint64_t bits)
{
    uint64_t magnitude = bits & low_bits(format.bits - 1);
    uint64_t fraction = bits & low_bits(format.fraction);
    int exponent = (int)(magnitude >> format.fraction);
    if (magnitude > infinity_bits(format))
        return NAN;
    double value = magnitude == infinity_bits(format)
                       ? INFINITY
                       : ldexp((double)(fraction | (uint64_t)(exponent > 0) << format.fraction),
                               (exponent ? exponent : 1) - exponent_bias(format) - format.fraction);
    return magnitude == bits ? value : -value;
}

static uint64_t encode(Format format, double value)
{
    if (isnan(value))
        return infinity_bits(format) + 1;
    uint64_t sign = signbit(value) ? (uint64_t)1 << (format.bits - 1) : 0;
    if (isinf(value))
        return sign | infinity_bits(format);
    int lowest = 1 - exponent_bias(format);
    int exponent = value != 0 && ilogb(value) > lowest ? ilogb(value) : lowest;
    uint64_t steps = (uint64_t)rint(ldexp(fabs(value), format.fraction - exponent));
    uint64_t magnitude = ((uint64_t)(exponent - lowest) << format.fraction) + steps;
    return sign | (magnitude < infinity_bits(format) ? magnitude : infinity_bits(format));
}

/* A double has over twice the digits of a float, so rounding through it changes no result. */
static double round_to_accumulator(Format format, double value)
{
    return format.bits == 64 ? value : (double)(float)value;
}

static uint64_t reduce_floats(Format format, refcollRedOp_t op, const uint64_t *inputs, int count)
{
    double total = decode(format, inputs[0]);
    for (int i = 1; i < count; i++) {
        double next = decode(format, inputs[i]);
        if (op == refcollProd)
            total *= next;
        else if (op == refcollSum || op == refcollAvg)
            total += next;
        else if (next != total) /* of two zeros, the first stays */
            total = op == refcollMax ? fmax(total, next) : fmin(total, next);
        total = round_to_accumulator(format, total);
    }
    return encode(format, op == refcollAvg ? round_to_accumulator(format, total / count) : total);
}

static uint64_t reduce_integers(Format format, refcollRedOp_t op, const uint64_t *inputs, int count)
{
    uint64_t sign = (uint64_t)format.is_signed << (format.bits - 1), total = inputs[0];
    for (int i = 1; i < count; i++) {
        if (op == refcollProd)
            total *= inputs[i];
        else if (op == refcollSum || op == refcollAvg)
            total += inputs[i];
        else if (((inputs[i] ^ sign) > (total ^ sign)) == (op == refcollMax))
            total = inputs[i];
    }
    if (op != refcollAvg)
        return total;
    uint64_t quotient = ((total & sign ? -total : total) & low_bits(format.bits)) / (uint64_t)count;
    return total & sign ? -quotient : quotient;
}

static uint64_t random_value(Format format, Values values, uint64_t *state)
{
    uint64_t bits = random_next(state) & low_bits(format.bits), dice = random_next(state);
    if (format.fraction == 0)
        return dice % 4 ? bits | 1 : bits; /* mostly odd, or products would all be 0 */
    uint64_t sign = bits & ~low_bits(format.bits - 1), fraction = bits & low_bits(format.fraction);
    uint64_t unusual[] = {bits, sign, sign | fraction, sign | infinity_bits(format),
                          infinity_bits(format) | 1};
    if (values != VALUES_TAME && dice % 128 < (uint64_t)COUNT_OF(unusual))
        return unusual[dice % 128];
    /* Exponents differ, so that the order of a sum shows in its last bits. */
    uint64_t exponent = (uint64_t)exponent_bias(format) - 4 + (dice >> 8) % 8;
    return sign | exponent << format.fraction | fraction;
}

/* Where the low `size` bytes of a uint64_t are. */
static size_t low_end(size_t size)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : sizeof(uint64_t) - size;
}

Oracle oracle_new(refcollDataType_t type, refcollRedOp_t op, int nranks, Values values)
{
    Format format = formats[type];
    size_t length = values == VALUES_EVERY_16 ? 65537 : 509, size = (size_t)format.bits / 8;
    Oracle oracle = {type, op, nranks, size, length * size, NULL};
    oracle.rows = must_alloc((size_t)(nranks + 1) * oracle.row_bytes);
    uint64_t state = (uint64_t)type * refcollNumOps + op;
    for (size_t i = 0; i < length; i++) {
        uint64_t column[REFCOLL_MAX_RANKS + 1] = {0};
        for (int rank = 0; rank < nranks; rank++)
            column[rank] = random_value(format, values, &state);
        if (values == VALUES_EVERY_16)
            column[0] = i & 0xffff;
        column[nranks] = format.fraction ? reduce_floats(format, op, column, nranks)
                                         : reduce_integers(format, op, column, nranks);
        for (int row = 0; row <= nranks; row++)
            memcpy(oracle.rows + (size_t)row * oracle.row_bytes + i * size,
                   (char *)&column[row] + low_end(size), size);
    }
    return oracle;
}

void oracle_free(Oracle *oracle)
{
    free(oracle->rows);
}

uint64_t oracle_bits(const Oracle *oracle, const char *element)
{
    uint64_t bits = 0;
    memcpy((char *)&bits + low_end(oracle->size), element, oracle->size);
    return bits;
}

bool oracle_is_nan(const Oracle *oracle, const char *element)
{
    Format format = formats[oracle->type];
    return format.fraction && isnan(decode(format, oracle_bits(oracle, element)));
}
