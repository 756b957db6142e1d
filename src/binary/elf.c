#include "binary/elf.h"

#include "binary/bytes.h"

#include <elf.h>

/* A member of an on-disk structure, whatever the alignment and the host's byte order. */
#define FIELD(bytes, Type, member) \
    bytes_number(bytes, offsetof(Type, member), sizeof(((Type *)0)->member))

enum { MOST_OVERLAP = 4 };

bool elf_recognise(Str bytes)
{
    return bytes.len >= sizeof(Elf64_Ehdr) && bytes_start(bytes, ELFMAG) &&
           bytes.ptr[EI_CLASS] == ELFCLASS64 && bytes.ptr[EI_DATA] == ELFDATA2LSB;
}

static bool damaged(Err *err, const char *what)
{
    return err_fail(err, "damaged ELF file: %s", what);
}

static bool table_at(Str bytes, uint64_t offset, uint64_t count, size_t entry_size, Str *out)
{
    return count <= bytes.len / entry_size && bytes_part(bytes, offset, count * entry_size, out);
}

/* A string table must end in a NUL, which makes every offset inside it a whole string. */
static const char *string_at(Str table, uint64_t offset)
{
    return offset < table.len && table.ptr[table.len - 1] == '\0' ? table.ptr + offset : NULL;
}

static bool section_data(Str bytes, Str header, Str *out)
{
    uint64_t type = FIELD(header, Elf64_Shdr, sh_type);
    uint64_t size = FIELD(header, Elf64_Shdr, sh_size);
    *out = (Str){bytes.ptr, 0};
    return type == SHT_NULL || type == SHT_NOBITS || size == 0 ||
           bytes_part(bytes, FIELD(header, Elf64_Shdr, sh_offset), size, out);
}

static bool read_sections(Arena *arena, ElfFile *elf, Err *err)
{
    Str bytes = elf->bytes;
    uint64_t offset = FIELD(bytes, Elf64_Ehdr, e_shoff);
    uint64_t count = FIELD(bytes, Elf64_Ehdr, e_shnum);
    uint64_t names_index = FIELD(bytes, Elf64_Ehdr, e_shstrndx);
    if (offset == 0)
        return true;

    /* Numbers that are too big for the file header are kept in the first section header. */
    Str table;
    if (FIELD(bytes, Elf64_Ehdr, e_shentsize) != sizeof(Elf64_Shdr) ||
        !table_at(bytes, offset, 1, sizeof(Elf64_Shdr), &table))
        return damaged(err, "its section table is cut off");
    if (count == 0)
        count = FIELD(table, Elf64_Shdr, sh_size);
    if (names_index == SHN_XINDEX)
        names_index = FIELD(table, Elf64_Shdr, sh_link);
    if (!table_at(bytes, offset, count, sizeof(Elf64_Shdr), &table))
        return damaged(err, "its section table is cut off");

    Str names;
    if (!section_data(bytes, bytes_after(table, names_index * sizeof(Elf64_Shdr)), &names))
        return damaged(err, "its section names are cut off");
    uint64_t total = 0;
    for (; table.len; table = bytes_after(table, sizeof(Elf64_Shdr))) {
        ElfSection section = {
            .name = names_index ? string_at(names, FIELD(table, Elf64_Shdr, sh_name)) : "",
            .type = FIELD(table, Elf64_Shdr, sh_type),
            .link = FIELD(table, Elf64_Shdr, sh_link),
            .offset = FIELD(table, Elf64_Shdr, sh_offset),
        };
        if (!section.name)
            return damaged(err, "a section has no name");
        if (!section_data(bytes, table, &section.data))
            return damaged(err, "a section is cut off");
        /* Overlapping sections would let a small file make its readers scan the same bytes many
         * times. */
        total += section.data.len;
        if (total / MOST_OVERLAP > bytes.len)
            return damaged(err, "its sections overlap");
        vec_push(arena, &elf->sections, section);
    }
    return true;
}

static bool read_segments(Arena *arena, ElfFile *elf, Err *err)
{
    Str bytes = elf->bytes;
    uint64_t count = FIELD(bytes, Elf64_Ehdr, e_phnum);
    if (count == 0)
        return true;

    Str table;
    if (FIELD(bytes, Elf64_Ehdr, e_phentsize) != sizeof(Elf64_Phdr) ||
        !table_at(bytes, FIELD(bytes, Elf64_Ehdr, e_phoff), count, sizeof(Elf64_Phdr), &table))
        return damaged(err, "its segment table is cut off");
    for (; table.len; table = bytes_after(table, sizeof(Elf64_Phdr))) {
        ElfSegment segment = {
            .type = FIELD(table, Elf64_Phdr, p_type),
            .address = FIELD(table, Elf64_Phdr, p_vaddr),
            .offset = FIELD(table, Elf64_Phdr, p_offset),
            .data = {bytes.ptr, 0},
        };
        uint64_t size = FIELD(table, Elf64_Phdr, p_filesz);
        if (size && !bytes_part(bytes, segment.offset, size, &segment.data))
            return damaged(err, "a segment is cut off");
        vec_push(arena, &elf->segments, segment);
    }
    return true;
}

bool elf_read_segments(Arena *arena, Str bytes, ElfFile *out, Err *err)
{
    if (!elf_recognise(bytes))
        return err_fail(err, "not a 64-bit little-endian ELF file");
    *out = (ElfFile){
        .bytes = bytes,
        .type = FIELD(bytes, Elf64_Ehdr, e_type),
        .machine = FIELD(bytes, Elf64_Ehdr, e_machine),
    };
    return read_segments(arena, out, err);
}

bool elf_read(Arena *arena, Str bytes, ElfFile *out, Err *err)
{
    return elf_read_segments(arena, bytes, out, err) && read_sections(arena, out, err);
}

const ElfSection *elf_section(const ElfFile *elf, const char *name)
{
    vec_each (section, &elf->sections)
        if (str_eq(section->name, name))
            return section;
    return NULL;
}

/* The entries of the dynamic segment that come before its DT_NULL. */
static Str dynamic_entries(const ElfFile *elf)
{
    vec_each (segment, &elf->segments) {
        if (segment->type != PT_DYNAMIC)
            continue;
        size_t len = 0;
        while (segment->data.len - len >= sizeof(Elf64_Dyn) &&
               FIELD(bytes_after(segment->data, len), Elf64_Dyn, d_tag) != DT_NULL)
            len += sizeof(Elf64_Dyn);
        return (Str){segment->data.ptr, len};
    }
    return (Str){elf->bytes.ptr, 0};
}

static uint64_t dynamic_value(Str entries, uint64_t tag)
{
    for (; entries.len; entries = bytes_after(entries, sizeof(Elf64_Dyn)))
        if (FIELD(entries, Elf64_Dyn, d_tag) == tag)
            return FIELD(entries, Elf64_Dyn, d_un);
    return 0;
}

static bool loaded_at(const ElfFile *elf, uint64_t address, uint64_t size, Str *out)
{
    vec_each (segment, &elf->segments)
        if (segment->type == PT_LOAD && address >= segment->address &&
            bytes_part(segment->data, address - segment->address, size, out))
            return true;
    return false;
}

bool elf_dynamic(Arena *arena, const ElfFile *elf, ElfDynamic *out, Err *err)
{
    *out = (ElfDynamic){0};
    Str entries = dynamic_entries(elf);
    if (!entries.len)
        return true;

    Str strings;
    if (!loaded_at(elf, dynamic_value(entries, DT_STRTAB), dynamic_value(entries, DT_STRSZ),
                   &strings))
        return damaged(err, "its dynamic strings are cut off");
    out->strings_offset = strings.ptr - elf->bytes.ptr;
    out->strings_size = strings.len;

    for (; entries.len; entries = bytes_after(entries, sizeof(Elf64_Dyn))) {
        uint64_t tag = FIELD(entries, Elf64_Dyn, d_tag);
        if (tag != DT_NEEDED && tag != DT_SONAME && tag != DT_RPATH && tag != DT_RUNPATH)
            continue;
        const char *text = string_at(strings, FIELD(entries, Elf64_Dyn, d_un));
        if (!text)
            return damaged(err, "a dynamic entry has no string");
        ElfString string = {text, text - elf->bytes.ptr, entries.ptr - elf->bytes.ptr};
        if (tag == DT_NEEDED)
            vec_push(arena, &out->needed, text);
        else if (tag == DT_SONAME)
            out->soname = string;
        else if (tag == DT_RPATH)
            out->rpath = string;
        else
            out->runpath = string;
    }
    return true;
}

/* From an address to the end of the segment that holds it. Empty if none does. */
static Str loaded_from(const ElfFile *elf, uint64_t address)
{
    vec_each (segment, &elf->segments)
        if (address && segment->type == PT_LOAD && address >= segment->address &&
            address - segment->address < segment->data.len)
            return bytes_after(segment->data, address - segment->address);
    return (Str){elf->bytes.ptr, 0};
}

/* Version records are chained by offsets, and an offset of zero ends the chain. */
static Str next_record(Str record, uint64_t offset)
{
    return bytes_after(record, offset ? offset : record.len);
}

/* A version that a file needs from a library or, with no library, defines. */
typedef struct {
    ElfVersionNeed name;
    uint64_t index; /* by which its symbols refer to it */
    bool is_weak;
} VersionEntry;
typedef VEC(VersionEntry) VersionEntries;

static bool read_version_needs(Arena *arena, Str need, Str strings, VersionEntries *out)
{
    /* A version's index has 15 bits. The limit keeps crossed chains from taking for ever. */
    size_t budget = 1 << 16;
    for (; need.len; need = next_record(need, FIELD(need, Elf64_Verneed, vn_next))) {
        const char *library = string_at(strings, FIELD(need, Elf64_Verneed, vn_file));
        for (Str aux = next_record(need, FIELD(need, Elf64_Verneed, vn_aux)); aux.len;
             aux = next_record(aux, FIELD(aux, Elf64_Vernaux, vna_next))) {
            const char *version = string_at(strings, FIELD(aux, Elf64_Vernaux, vna_name));
            if (!library || !version || !--budget)
                return false;
            vec_push(arena, out,
                     (VersionEntry){{library, version},
                                    FIELD(aux, Elf64_Vernaux, vna_other),
                                    FIELD(aux, Elf64_Vernaux, vna_flags) & VER_FLG_WEAK});
        }
    }
    return true;
}

static bool read_version_definitions(Arena *arena, Str definition, Str strings, VersionEntries *out)
{
    for (; definition.len;
         definition = next_record(definition, FIELD(definition, Elf64_Verdef, vd_next))) {
        Str aux = next_record(definition, FIELD(definition, Elf64_Verdef, vd_aux));
        const char *version = string_at(strings, FIELD(aux, Elf64_Verdaux, vda_name));
        if (!version)
            return false;
        /* The base definition is the file's own name. */
        if (!(FIELD(definition, Elf64_Verdef, vd_flags) & VER_FLG_BASE))
            vec_push(
                arena, out,
                (VersionEntry){{NULL, version}, .index = FIELD(definition, Elf64_Verdef, vd_ndx)});
    }
    return true;
}

static Str dynamic_strings(const ElfFile *elf, const ElfDynamic *dynamic)
{
    return (Str){elf->bytes.ptr + dynamic->strings_offset, dynamic->strings_size};
}

static bool read_versions(Arena *arena, const ElfFile *elf, const ElfDynamic *dynamic,
                          VersionEntries *out, Err *err)
{
    Str entries = dynamic_entries(elf), strings = dynamic_strings(elf, dynamic);
    Str needs = loaded_from(elf, dynamic_value(entries, DT_VERNEED));
    Str definitions = loaded_from(elf, dynamic_value(entries, DT_VERDEF));
    return (read_version_needs(arena, needs, strings, out) &&
            read_version_definitions(arena, definitions, strings, out)) ||
           damaged(err, "its symbol versions cannot be read");
}

bool elf_versions(Arena *arena, const ElfFile *elf, const ElfDynamic *dynamic, ElfVersions *out,
                  Err *err)
{
    VersionEntries entries = {0};
    *out = (ElfVersions){0};
    if (!read_versions(arena, elf, dynamic, &entries, err))
        return false;
    vec_each (entry, &entries) {
        if (!entry->name.library)
            vec_push(arena, &out->defined, entry->name.version);
        else if (!entry->is_weak)
            vec_push(arena, &out->needed, entry->name);
    }
    return true;
}

ElfOffsets elf_library_mentions(Arena *arena, const ElfFile *elf, const ElfDynamic *dynamic,
                                const char *soname)
{
    ElfOffsets offsets = {0};
    Str entries = dynamic_entries(elf), strings = dynamic_strings(elf, dynamic);
    for (Str need = loaded_from(elf, dynamic_value(entries, DT_VERNEED));
         need.len >= sizeof(Elf64_Verneed);
         need = next_record(need, FIELD(need, Elf64_Verneed, vn_next)))
        if (str_eq(string_at(strings, FIELD(need, Elf64_Verneed, vn_file)), soname))
            vec_push(arena, &offsets, need.ptr - elf->bytes.ptr + offsetof(Elf64_Verneed, vn_file));
    for (; entries.len; entries = bytes_after(entries, sizeof(Elf64_Dyn)))
        if (FIELD(entries, Elf64_Dyn, d_tag) == DT_NEEDED &&
            str_eq(string_at(strings, FIELD(entries, Elf64_Dyn, d_un)), soname))
            vec_push(arena, &offsets, entries.ptr - elf->bytes.ptr + offsetof(Elf64_Dyn, d_un));
    return offsets;
}

static const ElfSection *section_of_type(const ElfFile *elf, uint32_t type)
{
    vec_each (section, &elf->sections)
        if (section->type == type)
            return section;
    return NULL;
}

static bool add_symbol_versions(Arena *arena, const ElfFile *elf, ElfSymbols all, Err *err)
{
    enum { HIDDEN = 0x8000 };
    const ElfSection *indexes = section_of_type(elf, SHT_GNU_versym);
    VersionEntries entries = {0};
    VEC(ElfVersionNeed) names = {0};
    ElfDynamic dynamic;
    if (!indexes)
        return true;
    if (!elf_dynamic(arena, elf, &dynamic, err) ||
        !read_versions(arena, elf, &dynamic, &entries, err))
        return false;
    vec_each (entry, &entries) {
        while (names.len <= entry->index % HIDDEN)
            vec_push(arena, &names, (ElfVersionNeed){0});
        names.items[entry->index % HIDDEN] = entry->name;
    }
    for (size_t i = 0; i < all.len; i++) {
        uint64_t index =
            bytes_number(indexes->data, i * sizeof(Elf64_Versym), sizeof(Elf64_Versym));
        if (index % HIDDEN >= names.len)
            continue;
        all.items[i].version = names.items[index % HIDDEN].version;
        all.items[i].library = names.items[index % HIDDEN].library;
        all.items[i].is_hidden = index & HIDDEN;
    }
    return true;
}

static void mark_copied_symbols(const ElfFile *elf, ElfSymbols all)
{
    uint64_t copy = elf->machine == EM_AARCH64 ? R_AARCH64_COPY
                    : elf->machine == EM_PPC64 ? R_PPC64_COPY
                                               : R_X86_64_COPY;
    vec_each (section, &elf->sections)
        for (Str rest = section->data; section->type == SHT_RELA && rest.len;
             rest = bytes_after(rest, sizeof(Elf64_Rela))) {
            uint64_t info = FIELD(rest, Elf64_Rela, r_info);
            if (ELF64_R_TYPE(info) == copy && ELF64_R_SYM(info) < all.len)
                all.items[ELF64_R_SYM(info)].is_copied = true;
        }
}

bool elf_symbols(Arena *arena, const ElfFile *elf, uint32_t type, ElfSymbols *out, Err *err)
{
    const ElfSection *table = section_of_type(elf, type);
    *out = (ElfSymbols){0};
    if (!table)
        return true;
    Str names = table->link < elf->sections.len ? elf->sections.items[table->link].data : (Str){0};
    ElfSymbols all = {.len = table->data.len / sizeof(Elf64_Sym)};
    all.items = out->items = arena_array(arena, all.len, sizeof *all.items);
    for (size_t i = 0; i < all.len; i++) {
        Str entry = bytes_after(table->data, i * sizeof(Elf64_Sym));
        uint64_t info = FIELD(entry, Elf64_Sym, st_info);
        if (ELF64_ST_BIND(info) == STB_LOCAL)
            continue;
        all.items[i] = (ElfSymbol){.name = string_at(names, FIELD(entry, Elf64_Sym, st_name)),
                                   .size = FIELD(entry, Elf64_Sym, st_size),
                                   .type = ELF64_ST_TYPE(info),
                                   .is_defined = FIELD(entry, Elf64_Sym, st_shndx) != SHN_UNDEF,
                                   .is_weak = ELF64_ST_BIND(info) == STB_WEAK};
        if (!all.items[i].name)
            return damaged(err, "a symbol has no name");
    }
    if (type == SHT_DYNSYM && !add_symbol_versions(arena, elf, all, err))
        return false;
    if (type == SHT_DYNSYM && elf_interpreter(elf).len)
        mark_copied_symbols(elf, all);
    vec_each (symbol, &all)
        if (symbol->name)
            out->items[out->len++] = *symbol;
    return true;
}

Str elf_interpreter(const ElfFile *elf)
{
    vec_each (segment, &elf->segments)
        if (segment->type == PT_INTERP)
            return (Str){segment->data.ptr, strnlen(segment->data.ptr, segment->data.len)};
    return (Str){elf->bytes.ptr, 0};
}

uint64_t elf_string_room(const ElfFile *elf, const ElfDynamic *dynamic, ElfString string)
{
    uint64_t end = string.offset + strlen(string.text);
    while (end + 1 < dynamic->strings_offset + dynamic->strings_size && !elf->bytes.ptr[end + 1])
        end++;
    return end - string.offset;
}
