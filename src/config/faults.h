/* A fault is a part of config that cannot be read or honoured. Loading warns of it and goes on, and
 * it becomes an error once a command does something that the part bears on. */
#pragma once

#include "base/err.h"

typedef enum {
    BEARS_ON_PACKAGE, /* a graph that has the package or the virtual; or a use of "%TOOLCHAIN" */
    BEARS_ON_SOLVING,
    BEARS_ON_SOURCES, /* fetching, staging and building */
    BEARS_ON_MIRRORS,
    BEARS_ON_REPOS,
    BEARS_ON_STORE,
} Bearing;

typedef struct {
    Bearing bearing;
    const char *package; /* with BEARS_ON_PACKAGE */
    Err error;
} ConfigFault;
typedef VEC(ConfigFault) ConfigFaults;

/* Records the fault, and warns of it unless an earlier one bears on the same thing. */
void faults_add(Arena *arena, ConfigFaults *faults, ConfigFault fault, const Notices *notices);
/* Fails with the first fault that has this bearing. */
bool faults_check(ConfigFaults faults, Bearing bearing, Err *err);
/* Fails with the fault's error. */
bool fault_raise(const ConfigFault *fault, Err *err);
