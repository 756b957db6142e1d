/* The order of preference, as a list of choices. */
#pragma once

#include "concretize/solver.h"

typedef enum {
    CHOICE_FIRST,       /* the first option that is possible */
    CHOICE_ALL_OR_EACH, /* the first, which is all the others at once; else each that is possible */
    CHOICE_VERSION,     /* as CHOICE_FIRST, with options from version_option */
} ChoiceKind;

typedef struct {
    ChoiceKind kind;
    Lits options;
    Unit *unit;
    const Knob *knob; /* or NULL */
    /* The options bind the unit only where it is present, and one counts only if it could hold
     * there, so that an unfit install is no reason to avoid a package. */
    bool must_be_real;
} Choice;
typedef VEC(Choice) Choices;

/* Most important first. Together they leave nothing about a seen unit open. */
Choices prefer_choices(Solver *solver);
/* The unit is not built, or has one of its `rank + 1` best versions. */
Lit version_option(Solver *solver, const Unit *unit, size_t rank);
