/* The sources, resources and patches of a record. */
#include "recipe/spack/compiler.h"

#include "base/path.h"

enum { PATCH_TAG_LENGTH = 10 };

static bool is_hex(const char *text, size_t length)
{
    return strlen(text) == length && strspn(text, "0123456789abcdef") == length;
}

static SourceRule unsupported(const char *why)
{
    return (SourceRule){.unsupported = why};
}

static SourceRule git_source(const Doc *doc)
{
    SourceRule source = {.git = doc_get_text(doc, "git"),
                         .commit = doc_get_text(doc, "commit"),
                         .tag = doc_get_text(doc, "tag"),
                         .submodules = compiler_flag(doc, "submodules")};
    source.chooses_submodules = str_eq(doc_get_text(doc, "submodules"), "computed");
    source.branch = source.tag ? NULL : doc_get_text(doc, "branch");
    if (source.commit && !is_hex(source.commit, 40) && !is_hex(source.commit, 64))
        return unsupported("its commit is not given in full");
    if (doc_get(doc, "submodules_delete"))
        return unsupported("it uses submodules_delete, which hpcpkg does not support");
    /* These become arguments of git, which must not take them for options. */
    const char *words[] = {source.git, source.tag, source.branch};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i] && *words[i] == '-')
            return unsupported("its repository, branch or tag starts with '-'");
    return source;
}

/* Gives the source its checksum. Returns why it has none that will do, or NULL. */
static const char *set_checksum(Arena *arena, const Doc *doc, const char *sha256_key,
                                SourceRule *source)
{
    const struct {
        const char *key;
        size_t length; /* 0 for an algorithm in which two files can be given one checksum */
    } kinds[] = {{sha256_key, 64}, {"sha512", 128}, {"sha384", 96},
                 {"sha224", 56},   {"sha1", 0},     {"md5", 0}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *text = doc_get_text(doc, kinds[i].key);
        if (!text)
            continue;
        if (!kinds[i].length)
            return str_fmt(arena, "its only checksum is %s, which can be forged", kinds[i].key);
        char *hex = str_dup(arena, text);
        for (char *c = hex; *c; c++)
            *c = (char)(*c >= 'A' && *c <= 'F' ? *c - 'A' + 'a' : *c);
        if (!is_hex(hex, kinds[i].length))
            return str_fmt(arena, "its checksum is not %zu hex digits", kinds[i].length);
        if (i == 0)
            vec_push(arena, &source->sha256, hex);
        else
            source->sha2 = str_fmt(arena, "%s:%s", kinds[i].key, hex);
        return NULL;
    }
    return "it has no checksum";
}

static SourceRule archive_source(Compiler *compiler, const Doc *doc, const char *sha256_key)
{
    Arena *arena = compiler->arena;
    const char *local = doc_get_text(doc, "local");
    const char *url = local ? local : doc_get_text(doc, "url");
    if (!url)
        return unsupported("it has no URL");
    SourceRule source = {
        .url = {str_replace(arena, url, "${", "$${"), {.file = compiler->recipe->path}},
        .unexpanded = doc_get(doc, "expand") && !compiler_flag(doc, "expand"),
        .is_users_file = local != NULL};
    const char *fault = set_checksum(arena, doc, sha256_key, &source);
    if (fault)
        return unsupported(fault);
    Docs mirrors = compiler_list(doc, "mirrors");
    vec_each (mirror, &mirrors)
        vec_push(arena, &source.other_urls, (*mirror)->text);
    return source;
}

static SourceRule source_of(Compiler *compiler, const Doc *doc)
{
    Strs systems = STRS("hg", "svn", "cvs");
    if (doc_get(doc, "error"))
        return unsupported(doc_get_text(doc, "error"));
    vec_each (system, &systems)
        if (doc_get(doc, *system))
            return unsupported(str_fmt(
                compiler->arena, "it is in %s, and hpcpkg fetches only archives and git", *system));
    return doc_get(doc, "git") ? git_source(doc) : archive_source(compiler, doc, "sha256");
}

/* Returns the rules under a condition. Only the last block is extended, so order is kept. */
static BuildRules *block_for(Compiler *compiler, const Cond *when)
{
    Recipe *recipe = compiler->recipe;
    if (!recipe->blocks.len || recipe->blocks.items[recipe->blocks.len - 1].when != when)
        vec_push(compiler->arena, &recipe->blocks,
                 (BuildBlock){when, arena_make(compiler->arena, BuildRules)});
    return recipe->blocks.items[recipe->blocks.len - 1].rules;
}

static bool add_resource(Compiler *compiler, const Doc *doc)
{
    Arena *arena = compiler->arena;
    const char *destination = doc_get_text(doc, "destination");
    const Doc *placement = doc_get(doc, "placement");
    ResourceRule resource = {.name = doc_get_text(doc, "name"),
                             .source = source_of(compiler, doc),
                             .destination = destination ? destination : ".",
                             .loc = compiler_loc(compiler, doc)};
    if (!placement)
        resource.placement = PLACE_BY_ARCHIVE;
    else if (placement->text)
        resource.destination = path_join(arena, resource.destination, placement->text);
    else
        resource.placement = PLACE_BY_MOVES;
    for (size_t i = 0; placement && i < placement->entries.len; i++) {
        const DocEntry *entry = &placement->entries.items[i];
        vec_push(arena, &resource.moves, (ResourceMove){entry->key, entry->value->text});
    }
    const Cond *when;
    if (!compiler_when(compiler, doc, &when))
        return false;
    vec_push(arena, &block_for(compiler, when)->resources, resource);
    return true;
}

static PatchRule patch_of(Compiler *compiler, const Doc *doc)
{
    PatchRule patch = {.file = doc_get_text(doc, "file"),
                       .reverse = compiler_flag(doc, "reverse"),
                       .level = 1,
                       .dir = doc_get_text(doc, "working_dir"),
                       .loc = compiler_loc(compiler, doc)};
    (void)doc_long(doc_get(doc, "level"), "'level'", &patch.level,
                   &(Err){.arena = compiler->arena});
    bool is_packed = doc_get(doc, "archive_sha256");
    if (!patch.file)
        patch.source = archive_source(compiler, doc, is_packed ? "archive_sha256" : "sha256");
    patch.sha256 = is_packed ? doc_get_text(doc, "sha256") : NULL;
    return patch;
}

static bool add_patch(Compiler *compiler, const Doc *doc)
{
    const Cond *when;
    if (!compiler_when(compiler, doc, &when))
        return false;
    BuildRules *rules = block_for(compiler, when);
    vec_push(compiler->arena, &rules->patches, patch_of(compiler, doc));
    return true;
}

/* The dependency's rule gains the patch's tag, as it would a compiler flag. So the solver gives the
 * dependency a node of its own, and reuses only an install that has the patch. */
static bool add_dependency_patch(Compiler *compiler, const Doc *doc)
{
    Arena *arena = compiler->arena;
    Recipe *recipe = compiler->recipe;
    const Doc *entry = doc_get(doc, "patch");
    const char *sha256 = doc_get_text(entry, "sha256");
    DependencyPatch patch = {.patch = patch_of(compiler, entry)};
    patch.tag = str_fmt(arena, "%s.%s:%.*s", recipe->spack->repo, recipe->name, PATCH_TAG_LENGTH,
                        sha256 ? sha256 : "missing");
    Spec *on;
    const Cond *when;
    if (!spec_parse(arena, doc_get_text(doc, "on"), patch.patch.loc, &on, compiler->err) ||
        !compiler_when(compiler, doc, &when) || !compiler_when(compiler, entry, &patch.when))
        return false;
    patch.on = on->name;
    vec_push(arena, &recipe->spack->dependency_patches, patch);
    vec_each (rule, &recipe->depends) {
        if (rule->when != when || !str_eq(rule->spec->name, on->name))
            continue;
        Spec *spec = (Spec *)rule->spec;
        if (!spec_term(spec, PATCHES_TERM))
            vec_push(arena, &spec->terms, (Term){.kind = TERM_FLAGS, .name = PATCHES_TERM});
        strs_add(arena, &((Term *)spec_term(spec, PATCHES_TERM))->values, patch.tag);
    }
    return true;
}

bool compile_build(Compiler *compiler)
{
    const Doc *record = compiler->record;
    Recipe *recipe = compiler->recipe;
    vec_each (version, &recipe->versions) {
        const Doc *source = doc_get(doc_get(record, "sources"), version->version.text);
        if (source)
            version->source = source_of(compiler, source);
        version->source.none = compiler_flag(record, "no_code");
    }
    recipe->git = doc_get_text(record, "git");
    recipe->submodules = compiler_flag(record, "submodules");
    recipe->spack->digest = doc_get_text(record, "digest");
    BuildRules *always = block_for(compiler, NULL);
    always->code = str_fmt(compiler->arena, "%s:%s", recipe->spack->repo, recipe->spack->digest);
    /* Many packages with +cuda only call libraries, so only the code that is there is checked. */
    always->device_code = DEVICE_CODE_NONE;

    static const struct {
        const char *key;
        bool (*add)(Compiler *, const Doc *);
    } kinds[] = {
        {"resources", add_resource},
        {"patches", add_patch},
        {"dependency_patches", add_dependency_patch},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Docs rules = compiler_list(record, kinds[i].key);
        vec_each (rule, &rules)
            if (!kinds[i].add(compiler, *rule))
                return false;
    }
    return true;
}
