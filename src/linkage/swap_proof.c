#include "linkage/swap_proof.h"

#include "base/path.h"
#include "binary/device_code.h"
#include "linkage/symbols.h"
#include "spec/rewire.h"

#include <ctype.h>
#include <elf.h>

typedef VEC(SymbolTable *) Tables;

/* What the proof knows of one swap. */
typedef struct {
    const OpenSwap *open;
    const char *label; /* of the new package */
    Tables old, new;   /* their shared libraries */
    Map words;         /* the first words of the new package's symbols */
    Strs loaded;       /* the paths of the new libraries that some file loads */
    bool may_be_static;
} Side;

typedef struct {
    Arena *arena;
    const LinkageSubject *subject;
    Loader loader;
    Suppliers suppliers;
    SymbolTables tables;
    OpenSwaps swaps;
    VEC(Side) sides;
    Map own_files; /* the name of each library of the prefix to its path */
    Tables hosts;  /* see find_hosts */
    bool has_hosts, has_code;
    Map reported;
    Strs *problems;
    Err *err;
} Proof;

/* One file of the prefix, and all that it loads. */
typedef struct {
    const DirEntry *file;
    const SharedObject *object; /* NULL if it is linked statically */
    SymbolTable *own;
    Loads loads;
    bool has_gaps; /* it needs a library that is not here, such as the driver's */
} Process;

static void report(Proof *proof, const char *subject, const char *format, ...) PRINTF_LIKE(3);

/* Each fault is reported for the first file that has it. */
static void report(Proof *proof, const char *subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = str_vfmt(proof->arena, format, args);
    va_end(args);
    if (!map_find(&proof->reported, text))
        vec_push(proof->arena, proof->problems, str_fmt(proof->arena, "%s %s", subject, text));
    map_put(proof->arena, &proof->reported, text, NULL);
}

static const char *redirect(void *context, const char *soname)
{
    Proof *proof = context;
    const char *own = map_get(&proof->own_files, soname);
    if (own && !map_get(&proof->subject->earlier.packages, soname))
        return own;
    const OpenSwap *swap = swaps_find(proof->arena, proof->swaps, soname);
    if (swap)
        return swap_successor(swap, soname);
    /* The loader meets the same error if it persists. */
    Err ignored = err_new(proof->arena);
    Copies copies;
    return suppliers_copies(&proof->suppliers, soname, &copies, &ignored) && copies.len
               ? copies.items[0].object->path
               : NULL;
}

/* Packages mark their symbols with a first word: MPI in MPI_Send, nccl in ncclSend. A C++ name has
 * its outermost namespace. */
static const char *first_word(Arena *arena, const char *name)
{
    if (str_starts(name, "_Z")) {
        char *start;
        size_t len = strtoul(name + strcspn(name, "123456789"), &start, 10);
        return str_slice(arena, start, strnlen(start, len));
    }
    name += strspn(name, "_");
    size_t len = 0;
    while (isalnum((unsigned char)name[len]) &&
           !(len && islower((unsigned char)name[len - 1]) && isupper((unsigned char)name[len])))
        len++;
    return str_slice(arena, name, len);
}

/* Adds the table of a program or a library of this machine, once whatever its names. */
static bool add_table(Proof *proof, const char *path, Tables *tables)
{
    const SharedObject *object;
    SymbolTable *table;
    if (!loader_open(&proof->loader, path, &object, proof->err))
        return false;
    const char *real =
        object ? file_real_path(proof->arena, loader_file(&proof->loader, path)) : NULL;
    if (!real)
        return true;
    if (!symbols_read(&proof->tables, real, &table, proof->err))
        return false;
    vec_each (known, tables)
        if (*known == table)
            return true;
    vec_push(proof->arena, tables, table);
    return true;
}

static bool open_side(Proof *proof, const OpenSwap *open)
{
    Arena *arena = proof->arena;
    const Swap *swap = open->swap;
    Side side = {open, node_label(arena, swap->new), .may_be_static = !swap->old_prefix};
    map_each (file, &open->old_files) {
        if (swap->old->external && !swap_owns(arena, open, file->key))
            continue;
        side.may_be_static |= str_ends(file->key, ".a");
        if (strstr(file->key, ".so") && !add_table(proof, file->value, &side.old))
            return false;
    }
    map_each (file, &open->new_files)
        if (strstr(file->key, ".so") && swap_owns(arena, open, file->key) &&
            !add_table(proof, file->value, &side.new))
            return false;
    for (size_t i = 0; !swap->old_prefix && i < side.new.len; i++)
        vec_each (symbol, &side.new.items[i]->dynamic)
            if (symbol->is_defined)
                map_put(arena, &side.words, first_word(arena, symbol->name), NULL);
    vec_push(arena, &proof->sides, side);
    return true;
}

/* A plugin leaves symbols to whatever loads it: another file of its package, or a dependency such
 * as Python. */
static bool find_hosts(Proof *proof)
{
    proof->has_hosts = true;
    vec_each (file, &proof->subject->files)
        if (S_ISREG(file->info.st_mode) && !add_table(proof, file->path, &proof->hosts))
            return false;
    for (size_t i = 1; i < proof->suppliers.all.len; i++) {
        const Supplier *supplier = &proof->suppliers.all.items[i];
        bool is_host = supplier->is_runtime;
        Map files = {0};
        vec_each (side, &proof->sides)
            is_host &= !str_eq(side->open->swap->new->hash, supplier->node->hash);
        if (is_host && !supplier_files(proof->arena, supplier, &files, proof->err))
            return false;
        map_each (file, &files)
            if ((!supplier->node->external || supplier_claims(supplier, file->key)) &&
                !add_table(proof, file->value, &proof->hosts))
                return false;
    }
    return true;
}

static const ElfSymbol *find_in(Proof *proof, Tables tables, const ElfSymbol *wanted)
{
    const ElfSymbol *found = NULL;
    for (size_t i = 0; !found && i < tables.len; i++)
        found = symbols_find(proof->arena, tables.items[i], wanted->name, wanted->version);
    return found;
}

static const char *kind_of(const ElfSymbol *symbol)
{
    return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ? "a function"
           : symbol->type == STT_OBJECT                              ? "a variable"
           : symbol->type == STT_TLS                                 ? "a thread-local variable"
                                                                     : NULL;
}

static void compare_shapes(Proof *proof, const Process *process, const Side *side,
                           const ElfSymbol *wanted, const ElfSymbol *found)
{
    const ElfSymbol *old = wanted->is_copied ? wanted : find_in(proof, side->old, wanted);
    const char *was = kind_of(old ? old : wanted), *is = kind_of(found);
    if (was && is && !str_eq(was, is))
        report(proof, process->file->relative, "uses %s as %s, but in %s it is %s", wanted->name,
               was, side->label, is);
    else if (old && (found->type == STT_OBJECT || found->type == STT_TLS) &&
             old->size != found->size)
        report(proof, process->file->relative,
               "uses the variable %s, which had %llu bytes and has %llu in %s", wanted->name,
               (unsigned long long)old->size, (unsigned long long)found->size, side->label);
}

/* Whether the old package is taken to have defined a symbol. */
static bool came_from(Proof *proof, const Process *process, const Side *side, bool is_loaded,
                      const ElfSymbol *wanted)
{
    if (wanted->library)
        return swaps_find(proof->arena, proof->swaps, wanted->library) == side->open;
    if (side->open->swap->old_prefix)
        return find_in(proof, side->old, wanted) != NULL;
    return (is_loaded && !process->has_gaps) ||
           map_find(&side->words, first_word(proof->arena, wanted->name));
}

/* The loader would only warn of a library that has lost all its versions. */
static void check_versions(Proof *proof, const Process *process, const Side *side)
{
    vec_each (need, &process->object->versions.needed) {
        const Load *load = loads_find(process->loads, need->library);
        if (load && load->object &&
            swaps_find(proof->arena, proof->swaps, need->library) == side->open &&
            !strs_contain(load->object->versions.defined, need->version))
            report(proof, process->file->relative, "needs version %s of %s, which %s does not have",
                   need->version, need->library, side->label);
    }
}

/* Sorts what a process loads into the new package's libraries and the rest. */
static bool split_loads(Proof *proof, const Process *process, Side *side, Tables *new, Tables *rest)
{
    for (size_t i = 1; i < process->loads.len; i++) {
        const Load *load = &process->loads.items[i];
        const OpenSwap *swap = swaps_find(proof->arena, proof->swaps, load->name);
        /* Where there is no successor, an RPATH may still have led to the old library. */
        if (!load->object || (swap && !swap_successor(swap, load->name)))
            continue;
        bool is_new = swap == side->open ||
                      str_eq(map_get(&side->open->new_files, load->name), load->object->path);
        if (swap == side->open)
            strs_add(proof->arena, &side->loaded, load->object->path);
        if (!add_table(proof, load->object->path, is_new ? new : rest))
            return false;
    }
    return true;
}

static bool check_symbol(Proof *proof, const Process *process, const Side *side, Tables loaded,
                         Tables rest, const ElfSymbol *wanted)
{
    /* A file that does not load the package itself counts on its program to. */
    const ElfSymbol *found = find_in(proof, loaded.len ? loaded : side->new, wanted);
    if (found && loaded.len)
        compare_shapes(proof, process, side, wanted, found);
    if (found || wanted->is_weak || !came_from(proof, process, side, loaded.len, wanted) ||
        find_in(proof, rest, wanted))
        return true;
    if (!wanted->library && !side->open->swap->old_prefix && !process->object->interpreter) {
        if (!proof->has_hosts && !find_hosts(proof))
            return false;
        if (find_in(proof, proof->hosts, wanted))
            return true;
    }
    report(proof, process->file->relative, "needs the symbol %s%s%s, which %s does not have",
           wanted->name, wanted->version ? "@" : "", wanted->version ? wanted->version : "",
           side->label);
    return true;
}

/* For a file that loads no library of the package. */
static void check_not_embedded(Proof *proof, const Process *process, const Side *side)
{
    Err ignored = err_new(proof->arena);
    ElfSymbols all;
    if (!elf_symbols(proof->arena, &process->own->elf, SHT_SYMTAB, &all, &ignored) || !all.len)
        all = process->own->dynamic;
    vec_each (symbol, &all) {
        bool is_telling = symbol->is_defined && symbol->type == STT_FUNC && !symbol->is_weak &&
                          !strs_contain(STRS("main", "_init", "_fini", "_start"), symbol->name);
        const ElfSymbol *twin = is_telling ? find_in(proof, side->new, symbol) : NULL;
        if (twin && !twin->is_weak) {
            report(proof, process->file->relative, "has %s linked in statically: it defines %s",
                   side->open->swap->old->name, symbol->name);
            return;
        }
    }
}

static bool check_side(Proof *proof, const Process *process, Side *side)
{
    Tables loaded = {0}, rest = {0};
    if (!split_loads(proof, process, side, &loaded, &rest))
        return false;
    if (!loaded.len && side->may_be_static)
        check_not_embedded(proof, process, side);
    if (!process->object)
        return true;
    if (loaded.len && process->own->lacks_sections)
        report(proof, process->file->relative, "has no section table, so its symbols are unknown");
    check_versions(proof, process, side);
    vec_each (symbol, &process->own->dynamic)
        if ((!symbol->is_defined || symbol->is_copied) &&
            !check_symbol(proof, process, side, loaded, rest, symbol))
            return false;
    return true;
}

static void check_sonames(Proof *proof, Process *process)
{
    Arena *arena = proof->arena;
    vec_each (soname, &process->object->needed) {
        const Load *load = loads_find(process->loads, *soname);
        const OpenSwap *open = swaps_find(arena, proof->swaps, *soname);
        process->has_gaps |= !load || !load->object;
        if (!open || redirect(proof, *soname))
            continue;
        if (open->swap->new)
            report(proof, process->file->relative, "needs %s, which %s does not have", *soname,
                   node_label(arena, open->swap->new));
        else
            report(proof, process->file->relative, "needs %s of %s, which the splice leaves out",
                   *soname, node_label(arena, open->swap->old));
    }
}

/* Only built packages get the new soname. A library from elsewhere would bring the old one back
 * into the process, beside its successor. */
static void check_outsiders(Proof *proof, const Process *process)
{
    vec_each (load, &process->loads) {
        const SharedObject *library = load->object;
        if (!library || path_within(library->path, proof->subject->directory))
            continue;
        vec_each (soname, &library->needed) {
            const OpenSwap *open = swaps_find(proof->arena, proof->swaps, *soname);
            const char *successor = open ? swap_successor(open, *soname) : NULL;
            if (!successor || str_eq(path_base(successor), *soname))
                continue;
            const Supplier *holder = suppliers_holding(&proof->suppliers, library->path);
            if (!holder || holder->node->external)
                report(proof, process->file->relative, "loads %s, which would still need %s",
                       library->path, *soname);
        }
    }
}

static bool check_file(Proof *proof, const DirEntry *file)
{
    Process process = {.file = file};
    if (!symbols_read(&proof->tables, file->path, &process.own, proof->err))
        return false;
    if (!process.own->is_code)
        return true;
    proof->has_code = true;
    if (!loader_open(&proof->loader, file->path, &process.object, proof->err) ||
        (process.object &&
         !loader_load(&proof->loader, process.object, &process.loads, proof->err)))
        return false;
    if (process.object)
        check_sonames(proof, &process);
    check_outsiders(proof, &process);
    vec_each (side, &proof->sides)
        if (!check_side(proof, &process, side))
            return false;
    return true;
}

static void check_is_used(Proof *proof, const Side *side)
{
    const Node *node = proof->subject->node, *new = side->open->swap->new;
    bool has_archive = false;
    map_each (file, &side->open->new_files)
        has_archive |= str_ends(file->key, ".a") && swap_owns(proof->arena, side->open, file->key);
    vec_each (edge, &node->edges) {
        if (!(edge->types & DEP_LINK) || !str_eq(edge->node->hash, new->hash) || side->loaded.len)
            continue;
        /* With no code of its own, it may still pass a static library on to its dependents. */
        if (proof->has_code || (!side->new.len &&has_archive))
            report(proof, node->name,
                   "does not link a shared library of %s, so what it took from that package is "
                   "compiled in",
                   side->open->swap->old->name);
    }
}

/* A library with no device code suits any GPU. Kernels may be specific to some, so one image with
 * code for the GPU is enough. */
static void check_gpus(Proof *proof, const Side *side, const char *path, DeviceImages images,
                       GpuKind kind)
{
    Arena *arena = proof->arena;
    GpuArchs gpus = rewire_needed_gpus(arena, proof->subject->node, side->open->swap->old, kind);
    vec_each (gpu, &gpus) {
        const DeviceImage *miss = NULL;
        bool is_served = false;
        vec_each (image, &images) {
            if (image->kind != kind || !device_image_matters(image))
                continue;
            const DeviceCode *code = device_image_pick_for_gpu(arena, image, gpu);
            is_served |= code && code->form != CODE_PORTABLE;
            miss = image;
        }
        if (miss && !is_served)
            report(proof, path, "has no device code for %s%s, only %s",
                   kind == GPU_CUDA ? "sm_" : "", gpu->name, device_image_text(arena, miss));
    }
}

/* A built package has had its device code checked against its variants. */
static bool check_device_code(Proof *proof, const Side *side)
{
    for (size_t i = 0; side->open->swap->new->external &&i < side->loaded.len; i++) {
        DeviceImages images = {0};
        if (!device_code_in_file(proof->arena, side->loaded.items[i], &images, proof->err))
            return false;
        check_gpus(proof, side, side->loaded.items[i], images, GPU_CUDA);
        check_gpus(proof, side, side->loaded.items[i], images, GPU_AMD);
    }
    return true;
}

static bool run(Proof *proof)
{
    const DirEntries *files = &proof->subject->files;
    vec_each (file, files)
        if (!S_ISDIR(file->info.st_mode) && strstr(path_base(file->relative), ".so"))
            map_put(proof->arena, &proof->own_files, path_base(file->relative), file->path);
    vec_each (open, &proof->swaps)
        if (open->swap->new && !open_side(proof, open))
            return false;
    vec_each (file, files)
        if (S_ISREG(file->info.st_mode) && !check_file(proof, file))
            return false;
    vec_each (side, &proof->sides) {
        if (!proof->problems->len)
            check_is_used(proof, side);
        if (!check_device_code(proof, side))
            return false;
    }
    return true;
}

bool swap_prove(Arena *arena, const LinkageSubject *subject, Swaps swaps, Strs *problems, Err *err)
{
    Proof proof = {arena, subject, .tables = {.arena = arena}, .problems = problems, .err = err};
    proof.loader =
        (Loader){arena, subject->directory, subject->directory, redirect, .context = &proof};
    proof.suppliers = suppliers_of(&proof.loader, subject->node, subject->prefixes,
                                   subject->libraries, &subject->earlier.packages);
    *problems = (Strs){0};
    bool ok = swaps_open(&proof.loader, subject, swaps, &proof.swaps, err) && run(&proof);
    symbols_close(&proof.tables);
    return ok;
}
