/* The man page, made from the table of commands. */
#pragma once

#include "base/arena.h"

void manual_print(Arena *arena);
