/* Sets up a plan's compilers: the wrappers, their flags, and the directories that they search. */
#pragma once

#include "build/scope.h"

typedef struct {
    const char *dependency; /* the virtual or package that brings the compiler */
    const char *property;   /* of that dependency: the compiler's path */
    const char *suffix;     /* of the wrapper's variables */
    const char *flags;      /* the spec's flags for it; NULL if it takes none */
    const char *variables[2];
    const char *generic_name;
} Language;

/* NULL if the name brings no compiler. */
const Language *language_for(const char *dependency);
/* Returns the wrapper's name. It mimics the compiler's, since build systems guess the kind of
 * compiler from its name. */
const char *language_wrapper(const Language *language, const Node *compiler);

/* The compiler that the node's build gets for a language, or NULL. */
const Node *toolchain_compiler(const Scope *scope, const Language *language);
/* Whether `dependency` is the node's compiler for some language. */
bool toolchain_compiles(const Node *node, const Node *dependency);
bool toolchain_configure(const Scope *scope, Plan *plan, Err *err);
