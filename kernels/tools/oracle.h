/* Inputs, and the results that they must give. It shares no arithmetic with the library. */
#ifndef TOOLS_ORACLE_H
#define TOOLS_ORACLE_H

#include <stdbool.h>
#include <stdint.h>

#include "refcoll.h"

extern const char *const type_names[refcollNumTypes];
extern const char *const op_names[refcollNumOps];

typedef enum {
    VALUES_MIXED,   /* mostly ordinary numbers, with zeros, subnormals, infinities and NaNs */
    VALUES_TAME,    /* ordinary numbers only, since a CPU may be slow on the others */
    VALUES_EVERY_16 /* rank 0 has each 16-bit pattern */
} Values;

/* Each rank's input repeats a row of a prime length, so that any size is cheap to check. */
typedef struct {
    refcollDataType_t type;
    refcollRedOp_t op;
    int nranks;
    size_t size;      /* of an element */
    size_t row_bytes; /* there is a row for each rank, then one for their reduction */
    char *rows;
} Oracle;

Oracle oracle_new(refcollDataType_t type, refcollRedOp_t op, int nranks, Values values);
void oracle_free(Oracle *oracle);
bool oracle_is_nan(const Oracle *oracle, const char *element);
uint64_t oracle_bits(const Oracle *oracle, const char *element);
uint64_t random_next(uint64_t *state);

#endif
