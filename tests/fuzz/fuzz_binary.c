/* ELF files and static archives, device code in them or by itself, and relocation. */
#include "fuzz.h"

#include "base/file.h"
#include "base/path.h"
#include "binary/device_code.h"
#include "binary/elf.h"
#include "binary/regions.h"
#include "binary/relocate.h"
#include "compress/lz4.h"

#include <elf.h>

/* run.py builds this directory into the seeds. */
#define BUILD_PREFIX "/a/long/prefix"

static void check_elf(Str input)
{
    ElfFile elf;
    ElfDynamic dynamic;
    if (!accepted(elf_read(arena, input, &elf, &err)) ||
        !accepted(elf_dynamic(arena, &elf, &dynamic, &err)))
        return;
    const ElfString strings[] = {dynamic.rpath, dynamic.runpath, dynamic.soname};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        require(!strings[i].text || strings[i].offset + strlen(strings[i].text) < input.len);
    vec_each (name, &dynamic.needed)
        require(strlen(*name) < dynamic.strings_size);
    require(!dynamic.rpath.text ||
            dynamic.rpath.offset + elf_string_room(&elf, &dynamic, dynamic.rpath) < input.len);
    ElfVersions versions;
    if (accepted(elf_versions(arena, &elf, &dynamic, &versions, &err)))
        vec_each (need, &versions.needed)
            require(strlen(need->version) < dynamic.strings_size);
    ElfSymbols symbols;
    if (accepted(elf_symbols(arena, &elf, SHT_DYNSYM, &symbols, &err)))
        vec_each (symbol, &symbols)
            require(strlen(symbol->name) < input.len);
    vec_each (name, &dynamic.needed) {
        ElfOffsets mentions = elf_library_mentions(arena, &elf, &dynamic, *name);
        vec_each (offset, &mentions)
            require(*offset + sizeof(uint32_t) <= input.len);
    }
}

static void check_regions(Str input, Regions regions)
{
    size_t end = 0;
    vec_each (region, &regions) {
        require(end <= region->start && region->start < region->end && region->end <= input.len);
        require(regions_at(regions, region->start) == region);
        require(regions_at(regions, region->end) != region);
        end = region->end;
    }
}

/* A binary keeps its size and its device code through a move and the way back. */
static void check_relocation(Str input, Regions regions)
{
    const char *prefix = fuzz_directory("FUZZ_PREFIX"), *path = path_join(arena, prefix, "file");
    PathMove there = {"key", BUILD_PREFIX, "/short", false};
    PathMove back = {"key", "/short", BUILD_PREFIX, false};
    Sites sites;
    Str moved;
    require(file_write(path, input, &err));
    if (!accepted(relocate_scan(arena, prefix, (PathMoves){&there, 1, 0}, &sites, &err)))
        return;
    accepted(relocate_sites(prefix, sites, (PathMoves){&back, 1, 0}, &err));
    if (!memchr(input.ptr, '\0', input.len))
        return;
    require(file_read(arena, path, &moved, &err) && moved.len == input.len);
    vec_each (region, &regions)
        require(region->kind != REGION_OPAQUE ||
                !memcmp(moved.ptr + region->start, input.ptr + region->start,
                        region->end - region->start));
}

static void check_device_code(Str input)
{
    DeviceImages images;
    accepted(device_code_in_bytes(arena, input, &images, &err));
    vec_each (image, &images) {
        require(image->codes.len);
        vec_each (code, &image->codes)
            require(*code->arch && *code->label);
    }
    device_code_architectures(arena, images);
    char inflated[4096];
    size_t len = sizeof inflated;
    require(!accepted(lz4_decompress(input, inflated, &len, &err)) || len <= sizeof inflated);
}

void fuzz_one(Str input)
{
    check_device_code(input);
    check_elf(input);
    Regions regions = regions_find(arena, input);
    check_regions(input, regions);
    if (memmem(input.ptr, input.len, BUILD_PREFIX, strlen(BUILD_PREFIX)))
        check_relocation(input, regions);
}
