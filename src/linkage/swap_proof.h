/*
 * The proof that files which were linked against some packages will work on their replacements. It
 * looks libraries up in the graph, so it holds for files that have not been relocated yet; the
 * linkage check then shows that the relocated files load those same libraries.
 *
 * The old package may be gone, or have been on another machine. The proof is then stricter: a
 * symbol that nothing defines counts as one of the old package's, unless there is another
 * explanation.
 */
#pragma once

#include "linkage/swap.h"

/* Lists what is missing, as in "bin/app needs the symbol f, which lib@2/abcdefg does not have". It
 * changes nothing, and fails only on an I/O error. */
bool swap_prove(Arena *arena, const LinkageSubject *subject, Swaps swaps, Strs *problems, Err *err);
