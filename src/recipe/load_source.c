/* Where files come from: versions, patches and resources. */
#include "recipe/loader.h"

#include "base/path.h"
#include "base/sha256.h"

#include <ctype.h>

#define SOURCE_KEYS \
    "sha256", "url", "tree", "git", "branch", "tag", "commit", "submodules", "bundled", "expand"
#define PATCH_KEYS "file", "url", "sha256", "archive_sha256", "level", "dir", "reverse"

enum { SHA1_HEX_LENGTH = 40, SHA256_HEX_LENGTH = 2 * SHA256_SIZE };
enum { MOST_VERSIONS = 10000 };

/* In lower case; NULL unless `text` is `length` hex digits. */
static const char *from_hex(Arena *arena, const char *text, size_t length)
{
    if (strlen(text) != length || strspn(text, "0123456789abcdefABCDEF") != length)
        return NULL;
    char *lower = str_dup(arena, text);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

/* Nix's "sha256-BASE64" as hex, or NULL. */
static const char *from_sri(Arena *arena, const char *text)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum { DIGITS = 43 };
    if (!str_starts(text, "sha256-"))
        return NULL;
    text += strlen("sha256-");
    if (strspn(text, alphabet) != DIGITS || !str_eq(text + DIGITS, "="))
        return NULL;
    unsigned char digest[SHA256_SIZE];
    unsigned bits = 0, held = 0;
    for (size_t in = 0, out = 0; in < DIGITS; in++) {
        bits = bits << 6 | (unsigned)(strchr(alphabet, text[in]) - alphabet);
        held += 6;
        if (held >= 8) {
            held -= 8;
            digest[out++] = (unsigned char)(bits >> held);
        }
    }
    return str_hex(arena, digest, sizeof digest);
}

static bool load_checksum(Loader *loader, const Doc *doc, const char **out)
{
    const char *text = NULL;
    if (!doc)
        return true;
    if (!doc_text(doc, "a checksum", &text, loader->err))
        return false;
    *out = from_hex(loader->arena, text, SHA256_HEX_LENGTH);
    if (*out || (*out = from_sri(loader->arena, text)))
        return true;
    err_record(loader->err, ERR_USAGE, doc->loc, "'%.80s' is not a SHA-256 checksum", text);
    return err_hint(loader->err,
                    "a checksum is 64 hex digits, as sha256sum prints; this has %zu characters",
                    strlen(text));
}

static bool load_checksums(Loader *loader, const Doc *doc, Strs *out)
{
    Docs items = doc_items(loader->arena, doc);
    vec_each (item, &items) {
        const char *checksum = NULL;
        if (!load_checksum(loader, *item, &checksum))
            return false;
        strs_add(loader->arena, out, checksum);
    }
    return true;
}

/* These become arguments of git, which must not take them for options. */
static bool load_git_word(Loader *loader, const Doc *map, const char *key, const char **out)
{
    const Doc *doc = doc_get(map, key);
    if (!doc)
        return true;
    return doc_text(doc, str_fmt(loader->arena, "'%s'", key), out, loader->err) &&
           ((**out && **out != '-') ||
            err_at(loader->err, doc->loc, "'%s' cannot be empty or start with '-'", key));
}

static bool load_git(Loader *loader, const Doc *map, const char *usual_git, SourceRule *source)
{
    if (!load_git_word(loader, map, "git", &source->git) ||
        !load_git_word(loader, map, "branch", &source->branch) ||
        !load_git_word(loader, map, "tag", &source->tag) ||
        !load_git_word(loader, map, "commit", &source->commit) ||
        !doc_bool(doc_get(map, "submodules"), "'submodules'", &source->submodules, loader->err))
        return false;
    if (source->commit) {
        size_t length = strlen(source->commit);
        source->commit = from_hex(loader->arena, source->commit,
                                  length == SHA256_HEX_LENGTH ? length : SHA1_HEX_LENGTH);
        if (!source->commit) {
            err_record(loader->err, ERR_USAGE, doc_get(map, "commit")->loc,
                       "'commit' must be a full commit id");
            return err_hint(loader->err, "'git rev-parse COMMIT' prints all 40 digits");
        }
    }
    if (source->branch && source->tag)
        return err_at(loader->err, map->loc, "give 'branch' or 'tag', not both");
    if (source->git || !(source->branch || source->tag || source->commit))
        return true;
    source->git = usual_git;
    if (usual_git)
        return true;
    err_record(loader->err, ERR_USAGE, map->loc,
               "'branch', 'tag' and 'commit' need a git repository");
    return err_hint(loader->err, "add 'git: URL'");
}

static bool load_source(Loader *loader, const Doc *map, const char *usual_git, SourceRule *source)
{
    bool expand = true;
    if (!doc_bool(doc_get(map, "expand"), "'expand'", &expand, loader->err) ||
        !load_template(loader, doc_get(map, "url"), "'url'", &source->url) ||
        !load_checksums(loader, doc_get(map, "sha256"), &source->sha256) ||
        !load_checksum(loader, doc_get(map, "tree"), &source->tree) ||
        !load_inner_path(loader, doc_get(map, "bundled"), "'bundled'", &source->bundled) ||
        !load_git(loader, map, usual_git, source))
        return false;
    source->unexpanded = !expand;
    if (!expand && !source->sha256.len)
        return err_at(loader->err, map->loc, "'expand: false' needs the file's 'sha256'");
    bool archive = source->url.text || source->sha256.len;
    if (archive + (source->git != NULL) + (source->bundled != NULL) > 1) {
        err_record(loader->err, ERR_USAGE, map->loc, "more than one source is given");
        return err_hint(loader->err, "keep one of: 'url' with 'sha256', 'git', 'bundled'");
    }
    if (source->url.text && !source->sha256.len && !source->tree) {
        err_record(loader->err, ERR_USAGE, source->url.loc, "this URL has no checksum");
        return err_hint(loader->err, "add 'sha256:' with what sha256sum prints for the file");
    }
    return true;
}

/* A version that an extended recipe has keeps whatever is not stated again. */
static void inherit_source(SourceRule *source, const SourceRule *inherited)
{
    if (!source_is_stated(source))
        *source = *inherited;
    else if ((source->sha256.len || source->tree) && !source->url.text)
        source->url = inherited->url;
}

/* `usual` holds the recipe's top-level defaults for all versions. */
static bool load_version(Loader *loader, const DocEntry *entry, const SourceRule *usual,
                         bool may_inherit)
{
    VersionRule rule = {.loc = entry->loc};
    const Doc *doc = entry->value;
    Err *err = loader->err;
    if (!version_parse(loader->arena, str_of(entry->key), &rule.version, err)) {
        err->loc = entry->loc;
        return false;
    }
    VersionRule *inherited =
        may_inherit ? (VersionRule *)recipe_version(loader->recipe, rule.version) : NULL;
    if (inherited)
        rule = (VersionRule){inherited->version, inherited->preferred, inherited->deprecated,
                             .loc = entry->loc};
    if (doc && doc->kind == DOC_MAP) {
        if (!doc_check_keys(doc, "a version", STRS(SOURCE_KEYS, "preferred", "deprecated"), err) ||
            !load_source(loader, doc, usual->git, &rule.source) ||
            !doc_bool(doc_get(doc, "preferred"), "'preferred'", &rule.preferred, err) ||
            !doc_bool(doc_get(doc, "deprecated"), "'deprecated'", &rule.deprecated, err))
            return false;
    } else if (!load_checksums(loader, doc, &rule.source.sha256)) {
        return false;
    }
    if (inherited)
        inherit_source(&rule.source, &inherited->source);
    if (!source_is_stated(&rule.source)) {
        rule.source.bundled = usual->bundled;
        rule.source.none = usual->none;
    }
    const VersionRule *same = map_get(&loader->versions, rule.version.key);
    if (same) {
        err_record(err, ERR_USAGE, entry->loc, "version %s is the same as %s on line %d",
                   entry->key, same->version.text, same->loc.line);
        return err_hint(err, "remove one of them");
    }
    if (loader->recipe->versions.len == MOST_VERSIONS)
        return err_at(err, entry->loc, "a recipe may have at most %d versions", MOST_VERSIONS);
    map_put(loader->arena, &loader->versions, rule.version.key,
            arena_copy(loader->arena, &rule, sizeof rule));
    if (inherited)
        *inherited = rule;
    else
        vec_push(loader->arena, &loader->recipe->versions, rule);
    return true;
}

static bool load_usual_source(Loader *loader, const Doc *top, SourceRule *usual)
{
    const Doc *source = doc_get(top, "source");
    usual->none |= source != NULL;
    if (source && !str_eq(source->text, "none")) {
        err_record(loader->err, ERR_USAGE, source->loc, "'source' can only be 'none'");
        return err_hint(loader->err, "use 'url', 'git' or 'bundled' to say where sources are");
    }
    return load_git_word(loader, top, "git", &usual->git) &&
           load_inner_path(loader, doc_get(top, "bundled"), "'bundled'", &usual->bundled);
}

/* `deprecated: "@:1"` and `preferred: "@2.0"`. */
static bool mark_versions(Loader *loader, const Doc *doc, bool deprecate)
{
    Docs items = doc_items(loader->arena, doc);
    vec_each (item, &items) {
        const char *text = NULL;
        Range range = {0};
        bool all = false;
        if (load_is_bool(loader, *item, &all) && !all)
            continue;
        if (!doc_item_text(loader->arena, *item, "a range of versions", &text, loader->err))
            return false;
        if (!all &&
            !range_parse(loader->arena, str_of(text + (*text == '@')), &range, loader->err)) {
            loader->err->loc = (*item)->loc;
            return false;
        }
        vec_each (rule, &loader->recipe->versions)
            if (range_contains(&range, rule->version))
                *(deprecate ? &rule->deprecated : &rule->preferred) = true;
    }
    return true;
}

static bool prefers_a_version(Loader *loader, const Doc *top)
{
    Docs items = doc_items(loader->arena, doc_get(top, "versions"));
    bool prefers = doc_get(top, "preferred") != NULL;
    vec_each (item, &items)
        vec_each (entry, &(*item)->entries)
            prefers |= doc_get(entry->value, "preferred") != NULL;
    return prefers;
}

static bool load_versions_of(Loader *loader, const Doc *top, const SourceRule *usual)
{
    bool may_inherit = loader->recipe->versions.len > 0;
    loader->versions = (Map){0};
    /* The newest preferred version wins, so an inherited preference could override this file's. */
    if (may_inherit && prefers_a_version(loader, top))
        vec_each (rule, &loader->recipe->versions)
            rule->preferred = false;
    Docs items = doc_items(loader->arena, doc_get(top, "versions"));
    vec_each (item, &items) {
        DocEntry bare = {.loc = (*item)->loc};
        if ((*item)->kind != DOC_MAP && (!doc_text(*item, "a version", &bare.key, loader->err) ||
                                         !load_version(loader, &bare, usual, may_inherit)))
            return false;
        vec_each (entry, &(*item)->entries)
            if (!load_version(loader, entry, usual, may_inherit))
                return false;
    }
    recipe_sort_versions(loader->recipe);
    return mark_versions(loader, doc_get(top, "deprecated"), true) &&
           mark_versions(loader, doc_get(top, "preferred"), false);
}

bool load_versions(Loader *loader, Blocks chain)
{
    SourceRule usual = {0};
    for (size_t i = chain.len; i-- > 0;)
        if (!load_usual_source(loader, chain.items[i].doc, &usual))
            return false;
    loader->recipe->git = usual.git;
    for (size_t i = chain.len; i-- > 0;)
        if (!load_versions_of(loader, chain.items[i].doc, &usual))
            return false;
    return true;
}

/* With `archive_sha256`, that is the checksum of the download, and `sha256` picks the patch in it.
 */
static bool load_patch_archive(Loader *loader, const Doc *doc, PatchRule *patch)
{
    const Doc *archive = doc_get(doc, "archive_sha256");
    if (!archive)
        return true;
    if (patch->source.sha256.len != 1)
        return err_at(loader->err, archive->loc,
                      "'archive_sha256' needs 'url', and the one 'sha256' of the patch itself");
    patch->sha256 = patch->source.sha256.items[0];
    patch->source.sha256 = (Strs){0};
    return load_checksums(loader, archive, &patch->source.sha256) &&
           (patch->source.sha256.len ||
            err_at(loader->err, archive->loc, "'archive_sha256' cannot be empty"));
}

static bool load_patch(Loader *loader, const Doc *doc, const char *dir, PatchRule *patch)
{
    const Doc *file = doc;
    if (doc->kind == DOC_MAP) {
        file = doc_get(doc, "file");
        if (!doc_check_keys(doc, "a patch", STRS(PATCH_KEYS), loader->err) ||
            !load_source(loader, doc, NULL, &patch->source) ||
            !load_patch_archive(loader, doc, patch) ||
            !doc_bool(doc_get(doc, "reverse"), "'reverse'", &patch->reverse, loader->err) ||
            !doc_long(doc_get(doc, "level"), "'level'", &patch->level, loader->err) ||
            !load_inner_path(loader, doc_get(doc, "dir"), "'dir'", &patch->dir))
            return false;
        if (patch->level < 0)
            return err_at(loader->err, doc->loc, "'level' cannot be negative");
        if (file ? patch->source.sha256.len > 0 : !patch->source.url.text)
            return err_at(loader->err, doc->loc,
                          "a patch needs either 'file', or 'url' with 'sha256'");
    }
    if (!load_inner_path(loader, file, "the name of a patch", &patch->file))
        return false;
    if (patch->file)
        patch->file = path_join(loader->arena, dir, patch->file);
    return true;
}

bool load_patches(Loader *loader, const Block *block, BuildRules *rules)
{
    Docs items = doc_items(loader->arena, doc_get(block->doc, "patches"));
    vec_each (item, &items) {
        PatchRule patch = {.level = 1, .loc = (*item)->loc};
        if (!load_patch(loader, *item, block->dir, &patch))
            return false;
        vec_push(loader->arena, &rules->patches, patch);
    }
    return true;
}

static bool load_resource(Loader *loader, const DocEntry *entry, ResourceRule *resource)
{
    const Doc *doc = entry->value;
    *resource = (ResourceRule){.name = entry->key, .destination = entry->key, .loc = entry->loc};
    if (!spec_name_is_valid(entry->key)) {
        err_record(loader->err, ERR_USAGE, entry->loc, "'%s' is not a valid resource name",
                   entry->key);
        return err_hint(loader->err, "use letters, digits, '_' and '-'");
    }
    if (!doc_check_keys(doc, "a resource", STRS(SOURCE_KEYS, "destination"), loader->err) ||
        !load_source(loader, doc, NULL, &resource->source) ||
        !load_inner_path(loader, doc_get(doc, "destination"), "'destination'",
                         &resource->destination))
        return false;
    return resource->source.url.text || resource->source.git || resource->source.bundled ||
           err_at(loader->err, entry->loc, "a resource needs 'url', 'git' or 'bundled'");
}

bool load_resources(Loader *loader, const Block *block, BuildRules *rules)
{
    const Doc *map = doc_get(block->doc, "resources");
    if (!map)
        return true;
    vec_each (entry, &map->entries) {
        ResourceRule resource;
        if (!load_resource(loader, entry, &resource))
            return false;
        vec_push(loader->arena, &rules->resources, resource);
    }
    return doc_expect_map(map, "'resources'", loader->err);
}
