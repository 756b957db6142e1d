/* How long tasks will take, going by earlier builds, and so in which order they should start. The
 * times are only advice: failing to read or write them is no error. */
#pragma once

#include "install/installation.h"

/* Sets `expected` for each pending task, and puts first the tasks with the longest path to the end
 * of the installation. Each still comes after those that it needs. */
void estimate_order(Installation *installation);
/* Remembers how long a task has taken, if it was a build. */
void estimate_record(const Installation *installation, const Task *task);

typedef struct {
    double seconds;   /* by the builds that were timed before; guesses do not count */
    bool is_complete; /* all remaining builds were */
} TimeLeft;

TimeLeft estimate_time_left(const Installation *installation);
