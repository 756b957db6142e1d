#include "linkage/symbols.h"

#include "base/file.h"
#include "binary/bulk.h"

#include <elf.h>

static bool parse(Arena *arena, Str bytes, SymbolTable *table)
{
    Err not_code = err_new(arena);
    ElfFile *elf = &table->elf;
    if (!elf_recognise(bytes) || !elf_read_segments(arena, bytes, elf, &not_code) ||
        (elf->type != ET_EXEC && elf->type != ET_DYN) || elf->machine == EM_CUDA ||
        elf->machine == EM_AMDGPU)
        return false;
    table->lacks_sections = !elf_read(arena, bytes, elf, &not_code) || !elf->sections.len ||
                            !elf_symbols(arena, elf, SHT_DYNSYM, &table->dynamic, &not_code);
    return true;
}

bool symbols_read(SymbolTables *tables, const char *path, SymbolTable **out, Err *err)
{
    Str bytes;
    *out = map_get(&tables->by_path, path);
    if (*out)
        return true;
    SymbolTable *table = *out = arena_make(tables->arena, SymbolTable);
    map_put(tables->arena, &tables->by_path, path, table);
    if (!binary_map(path, &bytes, err))
        return false;
    table->is_code = parse(tables->arena, bytes, table);
    if (!table->is_code)
        file_unmap(bytes);
    return true;
}

void symbols_close(SymbolTables *tables)
{
    map_each (entry, &tables->by_path) {
        const SymbolTable *table = entry->value;
        if (table->is_code)
            file_unmap(table->elf.bytes);
    }
    tables->by_path = (Map){0};
}

static void index_definitions(Arena *arena, SymbolTable *table)
{
    vec_each (symbol, &table->dynamic) {
        if (!symbol->is_defined || symbol->is_copied)
            continue;
        Definition definition = {symbol, map_get(&table->definitions, symbol->name)};
        map_put(arena, &table->definitions, symbol->name,
                arena_copy(arena, &definition, sizeof definition));
    }
}

const ElfSymbol *symbols_find(Arena *arena, SymbolTable *table, const char *name,
                              const char *version)
{
    if (!table->definitions.entries.len)
        index_definitions(arena, table);
    for (const Definition *each = map_get(&table->definitions, name); each; each = each->next) {
        const ElfSymbol *symbol = each->symbol;
        if (version && symbol->version ? str_eq(symbol->version, version) : !symbol->is_hidden)
            return symbol;
    }
    return NULL;
}
