#include "concretize/core.h"

#include "concretize/round.h"

static Reasons blamed_among(Solver *solver, Reasons reasons, size_t except)
{
    Reasons blamed = {0};
    for (size_t i = 0; i < reasons.len; i++)
        if (i != except && !reasons.items[i]->is_lifted &&
            sat_blames(solver->sat, reasons.items[i]->selector))
            vec_push(solver->arena, &blamed, reasons.items[i]);
    return blamed;
}

Reasons core_minimal(Solver *solver, Lits fixed)
{
    Reasons all = {.items = solver->reasons.items, .len = solver->reasons.len};
    Reasons core = blamed_among(solver, all, SIZE_MAX);
    Lits assumed = round_guards(solver);
    vec_extend(solver->arena, &assumed, &fixed);
    size_t always = assumed.len;
    /* From the last, which lie deepest in the graph. Those found to be needed stay at the end. */
    for (size_t needed = 0; needed < core.len;) {
        size_t trial = core.len - 1 - needed;
        assumed.len = always;
        for (size_t i = 0; i < core.len; i++)
            if (i != trial)
                vec_push(solver->arena, &assumed, core.items[i]->selector);
        if (sat_is_possible(solver->sat, assumed))
            needed++;
        else
            core = blamed_among(solver, core, trial);
    }
    return core;
}
