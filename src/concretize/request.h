/* Putting requests on units, one word at a time. */
#pragma once

#include "concretize/solver.h"

typedef enum { WORD_DEPENDENCY, WORD_VERSIONS, WORD_HASH, WORD_TERM, WORD_DIRECT } WordKind;

/* One thing that a request asks for. */
typedef struct {
    WordKind kind;
    const Spec *request;
    const SpecEdge *edge;   /* the `^` that it belongs to; NULL for the root */
    const Term *term;       /* of which it is one value, or all */
    const SpecEdge *direct; /* of a `%` */
    const Spec *piece;      /* the word alone */
} RequestWord;

void request_encode(Solver *solver);
