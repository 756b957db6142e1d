/* Licences as SPDX names them. */
#pragma once

#include "base/err.h"

typedef struct {
    Strs licenses, exceptions;
} LicenseList;

bool license_list_read(Arena *arena, const char *data_root, LicenseList *out, Err *err);
/* Whether `text` is an SPDX expression. If so, its LicenseRef-... names are added to `own`. */
bool license_is_expression(Arena *arena, const LicenseList *list, const char *text, Strs *own);
