/* Requests with some of their words changed. */
#pragma once

#include "concretize/request.h"

typedef struct {
    const RequestWord *word; /* to drop or, with `versions`, to give other versions; or NULL */
    const char *versions;
    const char *package; /* in place of a word: gets `setting`, such as "+cuda" */
    Term setting;
} Edit;
typedef VEC(Edit) Edits;

/* The text of each request, in order. */
Strs rewrite_requests(Arena *arena, Specs requests, Edits edits);
