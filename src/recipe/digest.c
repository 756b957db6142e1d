/* Computes the digest of build rules. An unset key contributes nothing, so adding a key to the
 * recipe format leaves existing hashes unchanged. Maps are hashed in order of name. */
#include "recipe/recipe.h"

#include "base/sha256.h"

static void add_number(Sha256 *sha, uint64_t number)
{
    unsigned char bytes[sizeof number];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(number >> (8 * i));
    sha256_add(sha, bytes, sizeof bytes);
}

static void add_section(Sha256 *sha, const char *name, size_t count)
{
    if (!count)
        return;
    sha256_add_field(sha, name);
    add_number(sha, count);
}

static void add_templates(Sha256 *sha, const char *name, Templates templates)
{
    add_section(sha, name, templates.len);
    vec_each (template, &templates)
        sha256_add_field(sha, template->text);
}

static int compare_settings(const void *a, const void *b)
{
    return strcmp(((const Setting *)a)->name, ((const Setting *)b)->name);
}

static void add_settings(Arena *arena, Sha256 *sha, const char *name, Settings settings)
{
    Settings sorted = {0};
    vec_extend(arena, &sorted, &settings);
    vec_sort(&sorted, compare_settings);
    add_section(sha, name, sorted.len);
    vec_each (setting, &sorted) {
        sha256_add_field(sha, setting->name);
        sha256_add_field(sha, !setting->test ? "=" : setting->on ? "on" : "off");
        add_number(sha, setting->values.len);
        add_templates(sha, "values", setting->values);
    }
}

static void add_source(Arena *arena, Sha256 *sha, const SourceRule *source)
{
    Strs checksums = {0};
    vec_extend(arena, &checksums, &source->sha256);
    strs_sort_unique(&checksums);
    sha256_add_field(sha, strs_join(arena, checksums, ","));
    sha256_add_field(sha, source->tree);
    sha256_add_field(sha, source->commit);
    sha256_add_field(sha, source->bundled);
    add_number(sha, source->submodules);
    bool pinned = checksums.len || source->tree || source->commit;
    sha256_add_field(sha, pinned ? NULL : source->git);
    sha256_add_field(sha, pinned ? NULL : source->branch);
    sha256_add_field(sha, pinned ? NULL : source->tag);
    add_section(sha, "unexpanded", source->unexpanded);
    add_section(sha, source->sha2, source->sha2 != NULL);
}

static bool add_patch(Arena *arena, Sha256 *sha, const PatchRule *patch, Err *err)
{
    const char *content = NULL;
    if (patch->file && !sha256_file(arena, patch->file, &content, err)) {
        err->kind = ERR_USAGE;
        err->loc = patch->loc;
        return err_hint(err, "put the patch beside the recipe, or correct its name");
    }
    sha256_add_field(sha, content);
    add_source(arena, sha, &patch->source);
    add_number(sha, (uint64_t)patch->level);
    sha256_add_field(sha, patch->dir);
    add_section(sha, patch->sha256, patch->sha256 != NULL);
    add_section(sha, "reverse", patch->reverse);
    return true;
}

static void add_steps(Sha256 *sha, const char *phase, StepRules steps)
{
    add_section(sha, phase, steps.len);
    vec_each (step, &steps) {
        add_templates(sha, action_name(step->action), step->args);
        sha256_add_field(sha, step->dir.text);
        add_number(sha, step->regex);
        add_number(sha, step->optional);
    }
}

bool build_rules_digest(Arena *arena, const BuildRules *rules, const char **hex, Err *err)
{
    Sha256 sha;
    sha256_start(&sha);
    add_section(&sha, "patches", rules->patches.len);
    vec_each (patch, &rules->patches)
        if (!add_patch(arena, &sha, patch, err))
            return false;
    add_section(&sha, "resources", rules->resources.len);
    vec_each (resource, &rules->resources) {
        sha256_add_field(&sha, resource->name);
        sha256_add_field(&sha, resource->destination);
        add_source(arena, &sha, &resource->source);
        add_section(&sha, "placement", resource->placement);
        vec_each (move, &resource->moves) {
            sha256_add_field(&sha, move->from);
            sha256_add_field(&sha, move->to);
        }
    }
    add_section(&sha, rules->code, rules->code != NULL);
    /* The vars of a Spack package are only for other recipes to read. */
    add_settings(arena, &sha, "vars", rules->code ? (Settings){0} : rules->vars);
    add_settings(arena, &sha, "env", rules->env);
    add_settings(arena, &sha, "run_env", rules->run_env);
    add_settings(arena, &sha, "dependent_env", rules->dependent_env);
    add_settings(arena, &sha, "flags", rules->flags);
    add_settings(arena, &sha, "outputs", rules->outputs);
    add_templates(&sha, "link_only", rules->link_only);
    add_templates(&sha, "args", rules->args);
    add_settings(arena, &sha, "cmake.define", rules->cmake_define);
    add_settings(arena, &sha, "cmake.option", rules->cmake_option);
    add_settings(arena, &sha, "autotools.enable", rules->autotools_enable);
    add_settings(arena, &sha, "autotools.with", rules->autotools_with);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        if (phase != PHASE_CHECK)
            add_steps(&sha, phase_name(phase), rules->steps[phase]);
    add_section(&sha, "unexpanded", rules->unexpanded);
    add_section(&sha, "device_code", rules->device_code);
    *hex = sha256_finish_hex(arena, &sha);
    if (rules->code)
        *hex = str_fmt(arena, "%.*s:%s", (int)strcspn(rules->code, ":"), rules->code, *hex);
    if (rules->system_compiler)
        *hex = str_fmt(arena, "%s%%%s", *hex, rules->system_compiler);
    return true;
}
