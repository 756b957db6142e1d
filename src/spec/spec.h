/* A Spec is an abstract spec: constraints on a package and on its dependencies. */
#pragma once

#include "spec/version.h"

/* The patches that Spack's packages put on a dependency are a term like its compiler flags. */
#define PATCHES_TERM "patches"

typedef enum {
    TERM_VARIANT,
    TERM_FLAGS, /* cflags, cxxflags, fflags, cppflags, ldflags, ldlibs; a value is one flag */
    /* platform, os, target, cpu, host, glibc, interconnect; a variant of that name comes first */
    TERM_FACT,
} TermKind;

/* `+x` is x=true and `~x` is x=false. `arch=linux-debian12-zen3` becomes three facts. */
typedef struct {
    TermKind kind;
    const char *name;
    Strs values;    /* as typed; `cuda_arch=sm_90` is not yet 90 */
    bool exact;     /* `:=`: these values and no others */
    bool propagate; /* `++`, `~~`, `==`: also everything below that has the variant */
    int offset;     /* in the text */
} Term;

typedef struct Spec Spec;

typedef struct {
    Spec *spec;
    bool direct;   /* `%`; otherwise `^` */
    Strs virtuals; /* `^mpi=mpich`, `^[virtuals=mpi] mpich` */
    /* `%[when=%c] c=gcc`: the edge is asked only of a package that meets this; or NULL. */
    const Spec *when;
} SpecEdge;

struct Spec {
    const char *name; /* NULL in an anonymous spec, such as "+cuda" */
    const char *repo; /* the namespace in builtin.nccl; or NULL */
    Range versions;
    const char *hash; /* a prefix of one */
    VEC(Term) terms;
    /* Each `^` is an edge of the root. Each `%` is an edge of the `^` before it, or else of the
     * root. */
    VEC(SpecEdge) edges;

    const char *text; /* all that was parsed, shared with edges and neighbours */
    Loc loc;          /* where `text` starts */
    int offset;       /* of this spec in `text` */
    int versions_offset;
};

typedef VEC(Spec *) Specs;

/* One spec, perhaps anonymous or empty. After `%`, clang is read as llvm, and likewise Spack's
 * other old compiler names. */
bool spec_parse(Arena *arena, const char *text, Loc loc, Spec **out, Err *err);
/* Any number of specs from the words of a command line: "ucc", "+cuda", "cflags=-O2 -g", "nccl". */
bool spec_parse_words(Arena *arena, Strs words, Specs *out, Err *err);
/* Makes the error just recorded point at `offset` in the spec's text. Returns false. */
bool spec_blame(const Spec *spec, int offset, Err *err);
/* The name that the text starts with, or "", whether or not the rest is a spec. */
const char *spec_leading_name(Arena *arena, const char *text);
/* The package that a name after `%` stands for: llvm for clang, and most names for themselves. */
const char *spec_compiler_package(const char *name);
/* Letters, digits, "_" and "-", and not "-" first. */
bool spec_name_is_valid(const char *name);

/* The name, after its namespace if it has one. */
const char *spec_qualified_name(Arena *arena, const Spec *spec);

const Term *spec_term(const Spec *spec, const char *name);
/* Whether the term is `+x` or `~x`. */
bool term_is_bool(const Term *term);

/* Text that parses back to the same constraints. */
const char *spec_format(Arena *arena, const Spec *spec);
/* Appends "+x", or " key=a,b" with its space unless `buf` is empty. */
void term_format(Buf *buf, const Term *term);
