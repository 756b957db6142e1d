/* A document as YAML text that reads back as the same document. */
#pragma once

#include "doc/doc.h"

typedef struct {
    const char *text; /* indented, with no line break */
    Loc loc;          /* of what is on the line */
} YamlLine;
typedef VEC(YamlLine) YamlLines;

/* On one line, with brackets and braces. */
const char *yaml_flow(Arena *arena, const Doc *doc);
/* One key or item a line. */
YamlLines yaml_block(Arena *arena, const Doc *doc);
/* Whether yaml_block puts the value on the line of its key. */
bool yaml_is_inline(const Doc *doc);
