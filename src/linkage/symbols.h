/* The symbols of ELF files, each file read once, and how the loader matches them. */
#pragma once

#include "base/map.h"
#include "binary/elf.h"

/* A name may have several definitions, each of another version. */
typedef struct Definition {
    const ElfSymbol *symbol;
    const struct Definition *next;
} Definition;

typedef struct {
    bool is_code;        /* a program or a shared library, static or not */
    bool lacks_sections; /* so nothing is known of its symbols */
    ElfSymbols dynamic;
    Map definitions; /* name to Definition; filled at the first look-up */
    ElfFile elf;
} SymbolTable;

typedef struct {
    Arena *arena;
    Map by_path;
} SymbolTables;

/* The table of a file that is not code is empty. Symbols are valid until symbols_close. */
bool symbols_read(SymbolTables *tables, const char *path, SymbolTable **out, Err *err);
void symbols_close(SymbolTables *tables);
/* The definition that the loader would bind a reference to, or NULL. With no `version`, it is the
 * default one. */
const ElfSymbol *symbols_find(Arena *arena, SymbolTable *table, const char *name,
                              const char *version);
