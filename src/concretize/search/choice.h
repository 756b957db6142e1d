/* A preference, as the optimizer takes it. */
#pragma once

#include "concretize/encode/solver.h"

typedef enum {
    CHOICE_FIRST,       /* take the first option that is possible */
    CHOICE_ALL_OR_EACH, /* take the first, which implies the others; else each that is possible */
    CHOICE_VERSION,     /* as CHOICE_FIRST, with options from version_option */
} ChoiceKind;

typedef struct {
    ChoiceKind kind;
    Lits options; /* best first */
    Package *package;
    const SolverVariant *variant; /* or NULL */
    /* What is assumed is `present(p) -> option`, and an option counts only if it is possible with
     * the package present. Otherwise an unsuitable install would be a reason to avoid a package. */
    bool only_if_present;
} Choice;
typedef VEC(Choice) Choices;
