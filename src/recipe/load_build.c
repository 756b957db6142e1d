/* The keys of a block that say how to build. */
#include "recipe/loader.h"

#include "binary/device_survey.h"
#include "recipe/checks.h"

#include <ctype.h>

typedef enum {
    MAP_OF_NAMES,      /* vars, outputs */
    MAP_OF_VARIABLES,  /* of the environment */
    MAP_OF_VALUES,     /* any name */
    MAP_OF_CONDITIONS, /* any name; each value is a switch */
    MAP_OF_EITHER,
} MapKind;

static bool is_variable_name(const char *name)
{
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > name && !isdigit((unsigned char)*name) && (!*end || str_eq(end, "+"));
}

static bool check_name(Loader *loader, const DocEntry *entry, MapKind kind)
{
    const char *name = entry->key;
    if (kind == MAP_OF_VARIABLES && !is_variable_name(name))
        return err_at(loader->err, entry->loc, "'%s' is not a valid environment variable name",
                      name);
    if (kind == MAP_OF_NAMES && !spec_name_is_valid(str_replace(loader->arena, name, ".", "_"))) {
        err_record(loader->err, ERR_USAGE, entry->loc, "'%s' is not a valid name", name);
        return err_hint(loader->err, "use letters, digits, '_', '-' and '.'");
    }
    if (!*name || strchr(name, '=') || strstr(name, "${"))
        return err_at(loader->err, entry->loc, "'%s' is not a valid option name", name);
    return true;
}

/* Tells `with: {avx: cpu=avx}` from `with: {pmi: pmi2}`. */
static bool looks_like_a_condition(Loader *loader, const Doc *doc)
{
    bool ignored;
    if (doc->kind != DOC_TEXT || !*doc->text || strstr(doc->text, "${"))
        return false;
    const char *text = doc->text;
    size_t word = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    return strchr("+~@%^", *text) || str_starts(text, "not ") ||
           (*text != '-' && text[word] == '=') || load_is_bool(loader, doc, &ignored);
}

static bool load_switch(Loader *loader, const Doc *doc, const Cond **out)
{
    const char *text = NULL;
    bool constant;
    if (load_is_bool(loader, doc, &constant)) {
        *out = load_constant_condition(loader, constant, doc->loc);
        return true;
    }
    return doc_text(doc, "a condition", &text, loader->err) &&
           load_condition(loader, text, doc_text_loc(doc), NULL, out);
}

static bool load_settings(Loader *loader, const Doc *parent, const char *key, MapKind kind,
                          Settings *out)
{
    const Doc *map = doc_get(parent, key);
    if (!map)
        return true;
    vec_each (entry, &map->entries) {
        Setting setting = {.name = entry->key};
        bool is_switch = kind == MAP_OF_CONDITIONS ||
                         (kind == MAP_OF_EITHER && looks_like_a_condition(loader, entry->value));
        if (!check_name(loader, entry, kind) ||
            !(is_switch ? load_switch(loader, entry->value, &setting.test)
                        : load_templates(loader, entry->value, "a value", &setting.values)))
            return false;
        vec_push(loader->arena, out, setting);
    }
    return doc_expect_map(map, str_fmt(loader->arena, "'%s'", key), loader->err);
}

/* Under a build system's key, these are shorthand for the var of the same name. */
static bool load_system_vars(Loader *loader, const Doc *system, BuildRules *rules)
{
    const char *ignored;
    if (!load_inner_path(loader, doc_get(system, "source_dir"), "'source_dir'", &ignored))
        return false;
    vec_each (entry, &system->entries) {
        if (!strs_contain(STRS("source_dir", "targets", "install_targets"), entry->key))
            continue;
        Setting setting = {.name = entry->key};
        if (!load_templates(loader, entry->value, "a value", &setting.values))
            return false;
        vec_push(loader->arena, &rules->vars, setting);
    }
    return true;
}

static bool load_system(Loader *loader, const DocEntry *entry, BuildRules *rules)
{
    Strs cmake = STRS("define", "option", "args", "source_dir");
    Strs autotools = STRS("enable", "with", "args", "source_dir");
    Strs makefile = STRS("args", "source_dir", "targets", "install_targets");
    const Strs *keys = str_eq(entry->key, "cmake")       ? &cmake
                       : str_eq(entry->key, "autotools") ? &autotools
                       : str_eq(entry->key, "makefile")  ? &makefile
                                                         : NULL;
    if (!keys)
        return true;
    const Doc *doc = entry->value;
    vec_push(loader->arena, &loader->systems, *entry);
    return doc_check_keys(doc, str_fmt(loader->arena, "'%s'", entry->key), *keys, loader->err) &&
           load_settings(loader, doc, "define", MAP_OF_VALUES, &rules->cmake_define) &&
           load_settings(loader, doc, "option", MAP_OF_CONDITIONS, &rules->cmake_option) &&
           load_settings(loader, doc, "enable", MAP_OF_EITHER, &rules->autotools_enable) &&
           load_settings(loader, doc, "with", MAP_OF_EITHER, &rules->autotools_with) &&
           load_templates(loader, doc_get(doc, "args"), "an argument", &rules->args) &&
           load_system_vars(loader, doc, rules);
}

static bool load_memory(Loader *loader, const Doc *doc, uint64_t *out)
{
    enum { LEAST = 1 << 20 };
    if (!doc || (doc->kind == DOC_TEXT && str_to_size(doc->text, out) && *out >= LEAST))
        return true;
    return err_at(loader->err, doc->loc, "'memory_per_job' must be a size such as 2G or 500M");
}

static bool load_device_code(Loader *loader, const Doc *doc, BuildRules *rules)
{
    if (!doc)
        return true;
    bool required = str_eq(doc->text, "required");
    if (!required && !str_eq(doc->text, "none") && !load_is_bool(loader, doc, &required))
        return err_at(loader->err, doc->loc, "'device_code' must be required or none");
    rules->device_code = required ? DEVICE_CODE_REQUIRED : DEVICE_CODE_NONE;
    return true;
}

static bool check_architecture(Loader *loader, const Template *value)
{
    GpuArch arch;
    GpuKind kind = str_starts(value->text, "gfx") ? GPU_AMD : GPU_CUDA;
    if (str_eq(value->text, ANY_ARCHITECTURE) ||
        gpu_arch_parse(loader->arena, kind, value->text, &arch, loader->err))
        return true;
    loader->err->loc = value->loc;
    return false;
}

static bool load_specific_kernels(Loader *loader, const Doc *doc, Settings *out)
{
    if (!doc)
        return true;
    if (!doc_expect_map(doc, "'specific_kernels'", loader->err))
        return false;
    vec_each (entry, &doc->entries) {
        Setting setting = {.name = entry->key};
        if (!load_templates(loader, entry->value, "an architecture", &setting.values))
            return false;
        if (!setting.values.len)
            return err_at(loader->err, entry->loc, "'%s' has no architecture, such as 100f or any",
                          entry->key);
        vec_each (value, &setting.values)
            if (!check_architecture(loader, value))
                return false;
        vec_push(loader->arena, out, setting);
    }
    return true;
}

/* The checks are read here only to find mistakes, and are kept as they were written. */
static bool load_tests(Loader *loader, Doc *tests, BuildRules *rules)
{
    Arena *arena = loader->arena;
    CheckRules checks = {0};
    Mentions mentions = {0};
    if (!checks_read(arena, tests, &checks, loader->err))
        return false;
    vec_each (check, &checks) {
        Templates templates = check_templates_of(arena, check);
        vec_each (template, &templates)
            if (!template_mentions(arena, *template, &mentions, loader->err))
                return false;
        if (check->when)
            vec_extend(arena, &loader->conditions, &check->when->any);
    }
    vec_each (mention, &mentions)
        if (!str_eq(mention->name, CHECK_FLAGS_PLACEHOLDER))
            vec_push(arena, &loader->mentions, *mention);
    if (tests)
        vec_push(arena, &rules->tests, tests);
    return true;
}

static bool load_transports(Loader *loader, const Doc *parent, Settings *out)
{
    if (!load_settings(loader, parent, "transports", MAP_OF_NAMES, out))
        return false;
    vec_each (setting, out) {
        const Doc *doc = doc_get(doc_get(parent, "transports"), setting->name);
        const char *ignored;
        if (!setting->values.len || setting->values.len > 2)
            return err_at(loader->err, doc->loc, "a transport must be GLOB or [GLOB, TEXT]");
        if (!load_inner_path(loader, doc_items(loader->arena, doc).items[0], "a transport's file",
                             &ignored))
            return false;
    }
    return true;
}

static bool load_rules(Loader *loader, const Block *block, BuildRules *rules)
{
    const Doc *doc = block->doc;
    Strs flags = STRS("cflags", "cxxflags", "fflags", "cppflags", "ldflags", "ldlibs");
    bool ok =
        load_template(loader, doc_get(doc, "url"), "'url'", &rules->url) &&
        load_patches(loader, block, rules) && load_resources(loader, block, rules) &&
        load_settings(loader, doc, "vars", MAP_OF_NAMES, &rules->vars) &&
        load_settings(loader, doc, "env", MAP_OF_VARIABLES, &rules->env) &&
        load_settings(loader, doc, "run_env", MAP_OF_VARIABLES, &rules->run_env) &&
        load_settings(loader, doc, "dependent_env", MAP_OF_VARIABLES, &rules->dependent_env) &&
        doc_check_keys(doc_get(doc, "flags"), "'flags'", flags, loader->err) &&
        load_settings(loader, doc, "flags", MAP_OF_NAMES, &rules->flags) &&
        load_settings(loader, doc, "outputs", MAP_OF_NAMES, &rules->outputs) &&
        load_templates(loader, doc_get(doc, "link_only"), "a directory", &rules->link_only) &&
        load_templates(loader, doc_get(doc, "libraries"), "a pattern", &rules->libraries) &&
        load_templates(loader, doc_get(doc, "unresolved_libraries"), "a pattern",
                       &rules->unresolved_libraries) &&
        load_template(loader, doc_get(doc, "abi"), "'abi'", &rules->abi) &&
        load_settings(loader, doc, "abi_libraries", MAP_OF_NAMES, &rules->abi_libraries) &&
        load_templates(loader, doc_get(doc, "args"), "an argument", &rules->args) &&
        load_tests(loader, doc_get(doc, "tests"), rules) &&
        load_settings(loader, doc, "test_env", MAP_OF_VARIABLES, &rules->test_env) &&
        load_steps(loader, doc_get(doc, "steps"), rules) &&
        load_memory(loader, doc_get(doc, "memory_per_job"), &rules->memory_per_job) &&
        load_specific_kernels(loader, doc_get(doc, "specific_kernels"), &rules->specific_kernels) &&
        load_transports(loader, doc, &rules->transports) &&
        load_device_code(loader, doc_get(doc, "device_code"), rules);
    vec_each (entry, &doc->entries)
        ok = ok && load_system(loader, entry, rules);
    return ok;
}

bool load_build_rules(Loader *loader, const Block *block)
{
    Strs keys = STRS(BUILD_KEYS);
    vec_each (entry, &block->doc->entries) {
        if (strs_contain(keys, entry->key)) {
            BuildRules *rules = arena_make(loader->arena, BuildRules);
            vec_push(loader->arena, &loader->recipe->blocks, (BuildBlock){block->when, rules});
            return load_rules(loader, block, rules);
        }
    }
    return true;
}
