/* Reads 64-bit little-endian ELF files from memory. Every offset in a file is checked before use,
 * and results point into the file's bytes, which need no alignment. Errors do not name the file. */
#pragma once

#include "base/err.h"

typedef struct {
    const char *name;
    uint32_t type;   /* SHT_* */
    uint32_t link;   /* of a symbol table: the index of the section with its names */
    uint64_t offset; /* in the file */
    Str data;        /* empty for a section that takes no room in the file */
} ElfSection;

typedef struct {
    uint32_t type;    /* PT_* */
    uint64_t address; /* where it is loaded */
    uint64_t offset;  /* in the file */
    Str data;
} ElfSegment;

typedef struct {
    Str bytes;
    uint16_t type, machine; /* ET_*, EM_* */
    VEC(ElfSection) sections;
    VEC(ElfSegment) segments;
} ElfFile;

/* A string of the dynamic section. The linker may let another string share its tail. */
typedef struct {
    const char *text;      /* NULL if there is no such entry */
    uint64_t offset;       /* of the text, in the file */
    uint64_t entry_offset; /* of its Elf64_Dyn, in the file */
} ElfString;

/* A symbol version, such as GLIBC_2.34, that a file requires of one of its libraries. */
typedef struct {
    const char *library, *version;
} ElfVersionNeed;

typedef struct {
    VEC(ElfVersionNeed) needed; /* without the weak ones, which the loader can do without */
    Strs defined;
} ElfVersions;

typedef struct {
    ElfString rpath, runpath, soname;
    Strs needed;
    uint64_t strings_offset, strings_size; /* the dynamic string table, in the file */
} ElfDynamic;

typedef struct {
    const char *name;
    const char *version; /* or NULL */
    const char *library; /* the soname that a version is needed from; or NULL */
    uint64_t size;
    uint8_t type; /* STT_* */
    bool is_defined, is_weak;
    bool is_hidden; /* an old version, which only a reference to that version gets */
    bool is_copied; /* a library's variable, for which a program has set aside `size` bytes */
} ElfSymbol;
typedef VEC(ElfSymbol) ElfSymbols;
typedef VEC(uint64_t) ElfOffsets;

/* Whether `bytes` start as a 64-bit little-endian ELF file does. */
bool elf_recognise(Str bytes);
/* Fails if the file is not recognised, or is damaged. */
bool elf_read(Arena *arena, Str bytes, ElfFile *out, Err *err);
/* The same without the sections, which the loader does not read either. */
bool elf_read_segments(Arena *arena, Str bytes, ElfFile *out, Err *err);
/* The first section of this name, or NULL. */
const ElfSection *elf_section(const ElfFile *elf, const char *name);
/* Goes by the segments, as the loader does. `out` is empty for a file that links to nothing. */
bool elf_dynamic(Arena *arena, const ElfFile *elf, ElfDynamic *out, Err *err);
bool elf_versions(Arena *arena, const ElfFile *elf, const ElfDynamic *dynamic, ElfVersions *out,
                  Err *err);
/* Where the file names a library that it needs: each is a 32-bit index into the dynamic strings. */
ElfOffsets elf_library_mentions(Arena *arena, const ElfFile *elf, const ElfDynamic *dynamic,
                                const char *soname);
/* The symbols, other than local ones, in the section of this type: SHT_DYNSYM or SHT_SYMTAB. */
bool elf_symbols(Arena *arena, const ElfFile *elf, uint32_t type, ElfSymbols *out, Err *err);
/* The program's loader; empty for a library or a static program. */
Str elf_interpreter(const ElfFile *elf);
/* How long a dynamic string could become: its own length, and that of the unused NULs after it. */
uint64_t elf_string_room(const ElfFile *elf, const ElfDynamic *dynamic, ElfString string);
