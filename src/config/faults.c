#include "config/faults.h"

void faults_add(Arena *arena, ConfigFaults *faults, ConfigFault fault, const Notices *notices)
{
    static const char *const stopped[] = {
        [BEARS_ON_SOLVING] = "concretization",         [BEARS_ON_SOURCES] = "downloads and builds",
        [BEARS_ON_MIRRORS] = "what needs the mirrors", [BEARS_ON_REPOS] = "what needs recipes",
        [BEARS_ON_STORE] = "what needs the store",
    };
    bool is_news = true;
    vec_each (earlier, faults)
        if ((earlier->bearing == fault.bearing && str_eq(earlier->package, fault.package)) ||
            str_eq(earlier->error.message, fault.error.message))
            is_news = false;
    vec_push(arena, faults, fault);
    if (is_news)
        warning(notices, "%s: %s; this stops %s", loc_text(arena, fault.error.loc),
                fault.error.message,
                fault.package ? str_fmt(arena, "what needs %s", fault.package)
                              : stopped[fault.bearing]);
}

bool fault_raise(const ConfigFault *fault, Err *err)
{
    Arena *arena = err->arena;
    *err = fault->error;
    err->arena = arena;
    return false;
}

bool faults_check(ConfigFaults faults, Bearing bearing, Err *err)
{
    vec_each (fault, &faults)
        if (fault->bearing == bearing)
            return fault_raise(fault, err);
    return true;
}
