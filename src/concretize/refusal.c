#include "concretize/refusal.h"

#include "concretize/core.h"
#include "concretize/search.h"

bool refusal_explain(Catalog *catalog, Specs requests, Err *err)
{
    Solver *solver = solver_new(catalog, requests, true);
    Pins pins;
    bool solved = search(solver, (Lits){0}, &pins);
    if (catalog->failed)
        goto out;
    Reasons core = solved ? (Reasons){0} : core_minimal(solver, (Lits){0});
    Reason *cause = NULL;
    Buf detail = {.arena = err->arena};
    vec_each (at, &core) {
        Reason *reason = *at;
        cause = !cause || reason->kind < cause->kind ? reason : cause;
        buf_fmt(&detail, "%s%s", detail.len ? "\n" : "", reason_text(err->arena, reason));
        if (reason->loc.file)
            buf_fmt(&detail, " (%s)",
                    loc_text(err->arena, (Loc){reason->loc.file, reason->loc.line, 0}));
    }
    err_record(err, ERR_NO_SOLUTION, (Loc){0}, "%s",
               !cause           ? "the request has no solution"
               : cause->message ? cause->message
                                : cause->text);
    err->detail = detail.len ? buf_text(&detail) : NULL;
out:
    solver_free(solver);
    return false;
}
