#include "recipe/build_rules.h"

const char *phase_name(Phase phase)
{
    static const char *const names[PHASE_COUNT] = {
        "after_patch", "before_configure", "configure", "build",
        "install",     "after_install",    "check",
    };
    return names[phase];
}

const char *action_name(Action action)
{
    static const char *const names[] = {"run",  "replace", "remove", "copy",
                                        "move", "mkdir",   "link",   "write"};
    return names[action];
}

const Setting *settings_find(const Settings *settings, const char *name)
{
    vec_each (setting, settings)
        if (str_eq(setting->name, name))
            return setting;
    return NULL;
}

bool source_is_stated(const SourceRule *source)
{
    return source->sha256.len || source->sha2 || source->tree || source->git || source->bundled ||
           source->none;
}

static Templates concatenate(Arena *arena, Templates front, Templates back)
{
    Templates all = {0};
    vec_extend(arena, &all, &front);
    vec_extend(arena, &all, &back);
    return all;
}

typedef enum { LATER_WINS, LATER_APPENDS, SEARCH_PATHS_GROW } MergeRule;

static void merge_settings(Arena *arena, Settings *into, const Settings *later, MergeRule rule)
{
    vec_each (setting, later) {
        Setting *earlier = (Setting *)settings_find(into, setting->name);
        if (!earlier)
            vec_push(arena, into, *setting);
        else if (rule == LATER_APPENDS)
            earlier->values = concatenate(arena, earlier->values, setting->values);
        else if (rule == SEARCH_PATHS_GROW && str_ends(setting->name, "+"))
            earlier->values = concatenate(arena, setting->values, earlier->values);
        else
            *earlier = *setting;
    }
}

static void merge_steps(Arena *arena, BuildRules *into, const BuildRules *later)
{
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (!later->has_steps[phase])
            continue;
        if (phase == PHASE_CONFIGURE || phase == PHASE_BUILD || phase == PHASE_INSTALL)
            into->steps[phase] = (StepRules){0};
        vec_extend(arena, &into->steps[phase], &later->steps[phase]);
        into->has_steps[phase] = true;
    }
}

static void merge_resource(Arena *arena, BuildRules *into, const ResourceRule *resource)
{
    /* Spack keeps every resource, whatever its name. */
    vec_each (earlier, &into->resources) {
        if (!into->code && str_eq(earlier->name, resource->name)) {
            *earlier = *resource;
            return;
        }
    }
    vec_push(arena, &into->resources, *resource);
}

void build_rules_merge(Arena *arena, BuildRules *into, const BuildRules *later)
{
    if (later->code)
        into->code = later->code;
    if (later->url.text)
        into->url = later->url;
    vec_extend(arena, &into->patches, &later->patches);
    vec_each (resource, &later->resources)
        merge_resource(arena, into, resource);
    merge_settings(arena, &into->vars, &later->vars, LATER_WINS);
    merge_settings(arena, &into->env, &later->env, SEARCH_PATHS_GROW);
    merge_settings(arena, &into->run_env, &later->run_env, SEARCH_PATHS_GROW);
    merge_settings(arena, &into->dependent_env, &later->dependent_env, SEARCH_PATHS_GROW);
    merge_settings(arena, &into->flags, &later->flags, LATER_APPENDS);
    merge_settings(arena, &into->outputs, &later->outputs, LATER_WINS);
    vec_extend(arena, &into->link_only, &later->link_only);
    vec_extend(arena, &into->libraries, &later->libraries);
    vec_extend(arena, &into->unresolved_libraries, &later->unresolved_libraries);
    if (later->abi.text)
        into->abi = later->abi;
    merge_settings(arena, &into->abi_libraries, &later->abi_libraries, LATER_WINS);
    vec_extend(arena, &into->tests, &later->tests);
    merge_settings(arena, &into->test_env, &later->test_env, SEARCH_PATHS_GROW);
    vec_extend(arena, &into->args, &later->args);
    merge_settings(arena, &into->cmake_define, &later->cmake_define, LATER_WINS);
    merge_settings(arena, &into->cmake_option, &later->cmake_option, LATER_WINS);
    merge_settings(arena, &into->autotools_enable, &later->autotools_enable, LATER_WINS);
    merge_settings(arena, &into->autotools_with, &later->autotools_with, LATER_WINS);
    merge_steps(arena, into, later);
    if (later->memory_per_job)
        into->memory_per_job = later->memory_per_job;
    merge_settings(arena, &into->specific_kernels, &later->specific_kernels, LATER_APPENDS);
    merge_settings(arena, &into->transports, &later->transports, LATER_WINS);
    if (later->device_code)
        into->device_code = later->device_code;
}
