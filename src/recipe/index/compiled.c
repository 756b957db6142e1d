#include "recipe/index/compiled.h"

#include "base/coder.h"

/* A field that is added to one of these has to be added to its function below. */
#define CODED_SIZE(Type, size)                                                                  \
    _Static_assert(sizeof(void *) != 8 || sizeof(Type) == (size), #Type " changed: code it in " \
                                                                        "full")

CODED_SIZE(Version, 24);
CODED_SIZE(Term, 48);
CODED_SIZE(Spec, 136);
CODED_SIZE(SpecEdge, 48);
CODED_SIZE(Cond, 64);
CODED_SIZE(Doc, 80);
CODED_SIZE(SourceRule, 160);
CODED_SIZE(StepRule, 80);
CODED_SIZE(BuildRules, 760);
CODED_SIZE(VersionRule, 208);
CODED_SIZE(VariantRule, 136);
CODED_SIZE(DependRule, 64);
CODED_SIZE(Recipe, 384);
CODED_SIZE(SpackPackage, 136);

static void code_loc(Coder *coder, Loc *loc)
{
    coder_string(coder, &loc->file);
    code_number(coder, loc->line);
    code_number(coder, loc->column);
}

static void code_term(Coder *coder, Term *term)
{
    code_number(coder, term->kind);
    coder_string(coder, &term->name);
    coder_strs(coder, &term->values);
    code_number(coder, term->exact);
    code_number(coder, term->propagate);
    code_number(coder, term->offset);
}

static Spec *code_spec(Coder *coder, const Spec *given)
{
    Spec *spec = coder->reading ? arena_make(coder->arena, Spec) : (Spec *)given;
    coder_string(coder, &spec->name);
    coder_string(coder, &spec->repo);
    coder_string(coder, &spec->versions.text);
    code_each (coder, interval, &spec->versions.intervals) {
        coder_string(coder, &interval->low);
        coder_string(coder, &interval->high);
    }
    coder_string(coder, &spec->hash);
    code_each (coder, term, &spec->terms)
        code_term(coder, term);
    code_each (coder, edge, &spec->edges) {
        edge->spec = code_spec(coder, edge->spec);
        code_number(coder, edge->direct);
        coder_strs(coder, &edge->virtuals);
        bool has_when = edge->when != NULL;
        code_number(coder, has_when);
        if (coder->reading ? has_when : edge->when != NULL)
            edge->when = code_spec(coder, edge->when);
    }
    coder_string(coder, &spec->text);
    code_loc(coder, &spec->loc);
    code_number(coder, spec->offset);
    code_number(coder, spec->versions_offset);
    return spec;
}

static void code_specs(Coder *coder, Specs *specs)
{
    code_each (coder, spec, specs)
        *spec = code_spec(coder, *spec);
}

static void code_cond(Coder *coder, const Cond **slot)
{
    bool is_new;
    Cond *cond = coder_shared(coder, *slot, sizeof *cond, &is_new);
    *slot = cond;
    if (!is_new)
        return;
    code_cond(coder, &cond->parent);
    code_specs(coder, &cond->any);
    code_number(coder, cond->negated);
    coder_string(coder, &cond->text);
    code_loc(coder, &cond->loc);
}

static Doc *code_doc(Coder *coder, const Doc *given)
{
    bool is_new;
    Doc *doc = coder_shared(coder, given, sizeof *doc, &is_new);
    if (!is_new)
        return doc;
    code_number(coder, doc->kind);
    code_number(coder, doc->quoted);
    code_loc(coder, &doc->loc);
    coder_string(coder, &doc->text);
    code_each (coder, item, &doc->items)
        *item = code_doc(coder, *item);
    code_each (coder, entry, &doc->entries) {
        coder_string(coder, &entry->key);
        code_loc(coder, &entry->loc);
        code_number(coder, entry->quoted);
        entry->value = code_doc(coder, entry->value);
    }
    return doc;
}

static void code_template(Coder *coder, Template *template)
{
    coder_string(coder, &template->text);
    code_loc(coder, &template->loc);
}

static void code_templates(Coder *coder, Templates *templates)
{
    code_each (coder, template, templates)
        code_template(coder, template);
}

static void code_source(Coder *coder, SourceRule *source)
{
    code_template(coder, &source->url);
    coder_strs(coder, &source->sha256);
    coder_string(coder, &source->tree);
    coder_string(coder, &source->git);
    coder_string(coder, &source->branch);
    coder_string(coder, &source->tag);
    coder_string(coder, &source->commit);
    code_number(coder, source->submodules);
    code_number(coder, source->unexpanded);
    coder_string(coder, &source->bundled);
    code_number(coder, source->none);
    coder_strs(coder, &source->other_urls);
    coder_string(coder, &source->sha2);
    code_number(coder, source->chooses_submodules);
    code_number(coder, source->is_users_file);
    coder_string(coder, &source->unsupported);
}

static void code_patch(Coder *coder, PatchRule *patch)
{
    coder_string(coder, &patch->file);
    code_source(coder, &patch->source);
    coder_string(coder, &patch->sha256);
    code_number(coder, patch->reverse);
    code_number(coder, patch->level);
    coder_string(coder, &patch->dir);
    code_loc(coder, &patch->loc);
}

static void code_settings(Coder *coder, Settings *settings)
{
    code_each (coder, setting, settings) {
        coder_string(coder, &setting->name);
        code_templates(coder, &setting->values);
        code_cond(coder, &setting->test);
    }
}

static void code_steps(Coder *coder, StepRules *steps)
{
    code_each (coder, step, steps) {
        code_number(coder, step->action);
        code_templates(coder, &step->args);
        code_template(coder, &step->dir);
        code_number(coder, step->regex);
        code_number(coder, step->optional);
        code_loc(coder, &step->loc);
    }
}

static void code_build_rules(Coder *coder, BuildRules *rules)
{
    coder_string(coder, &rules->code);
    coder_string(coder, &rules->system_compiler);
    code_template(coder, &rules->url);
    code_each (coder, patch, &rules->patches)
        code_patch(coder, patch);
    code_each (coder, resource, &rules->resources) {
        coder_string(coder, &resource->name);
        code_source(coder, &resource->source);
        coder_string(coder, &resource->destination);
        code_number(coder, resource->placement);
        code_each (coder, move, &resource->moves) {
            coder_string(coder, &move->from);
            coder_string(coder, &move->to);
        }
        code_loc(coder, &resource->loc);
    }
    Settings *maps[] = {&rules->vars,          &rules->env,          &rules->run_env,
                        &rules->dependent_env, &rules->flags,        &rules->outputs,
                        &rules->cmake_define,  &rules->cmake_option, &rules->autotools_enable,
                        &rules->autotools_with};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        code_settings(coder, maps[i]);
    code_templates(coder, &rules->link_only);
    code_templates(coder, &rules->libraries);
    code_templates(coder, &rules->unresolved_libraries);
    code_template(coder, &rules->abi);
    code_settings(coder, &rules->abi_libraries);
    code_each (coder, tests, &rules->tests)
        *tests = code_doc(coder, *tests);
    code_settings(coder, &rules->test_env);
    code_templates(coder, &rules->args);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        code_steps(coder, &rules->steps[phase]);
        code_number(coder, rules->has_steps[phase]);
    }
    code_number(coder, rules->memory_per_job);
    code_number(coder, rules->device_code);
    code_settings(coder, &rules->specific_kernels);
    code_settings(coder, &rules->transports);
}

static void code_version(Coder *coder, VersionRule *rule)
{
    coder_string(coder, &rule->version.text);
    coder_string(coder, &rule->version.key);
    code_number(coder, rule->version.prerelease);
    code_number(coder, rule->version.branch);
    code_number(coder, rule->preferred);
    code_number(coder, rule->deprecated);
    code_source(coder, &rule->source);
    code_loc(coder, &rule->loc);
}

static void code_variant(Coder *coder, VariantRule *rule)
{
    coder_string(coder, &rule->name);
    coder_string(coder, &rule->help);
    code_cond(coder, &rule->when);
    code_number(coder, rule->kind);
    coder_strs(coder, &rule->defaults);
    code_cond(coder, &rule->default_if);
    code_each (coder, value, &rule->values) {
        coder_string(coder, &value->value);
        code_cond(coder, &value->when);
    }
    code_each (coder, group, &rule->groups)
        coder_strs(coder, group);
    code_number(coder, rule->sticky);
    code_number(coder, rule->propagate);
    code_number(coder, rule->architectures);
    code_loc(coder, &rule->loc);
}

static void code_dependency(Coder *coder, DependRule *rule)
{
    rule->spec = code_spec(coder, rule->spec);
    code_cond(coder, &rule->when);
    code_number(coder, rule->types);
    code_each (coder, forward, &rule->forwards) {
        coder_string(coder, &forward->from);
        coder_string(coder, &forward->to);
    }
    code_loc(coder, &rule->loc);
}

static void code_constraints(Coder *coder, Recipe *recipe)
{
    code_each (coder, rule, &recipe->conflicts) {
        code_cond(coder, &rule->clash);
        coder_string(coder, &rule->message);
        code_loc(coder, &rule->loc);
    }
    code_each (coder, rule, &recipe->requirements) {
        code_specs(coder, &rule->specs);
        code_number(coder, rule->exactly_one);
        code_cond(coder, &rule->when);
        coder_string(coder, &rule->message);
        code_loc(coder, &rule->loc);
    }
    code_each (coder, rule, &recipe->provides) {
        rule->spec = code_spec(coder, rule->spec);
        code_cond(coder, &rule->when);
        code_loc(coder, &rule->loc);
    }
    code_each (coder, rule, &recipe->gpu_aware) {
        coder_string(coder, &rule->name);
        code_cond(coder, &rule->when);
        code_loc(coder, &rule->loc);
    }
    code_each (coder, rule, &recipe->provides_together) {
        coder_strs(coder, &rule->virtuals);
        code_cond(coder, &rule->when);
        code_loc(coder, &rule->loc);
    }
}

/* Its `repos` are set each time that it is found. */
static SpackPackage *code_spack(Coder *coder, const SpackPackage *given)
{
    bool is_new;
    SpackPackage *package = coder_shared(coder, given, sizeof *package, &is_new);
    if (!is_new)
        return package;
    coder_string(coder, &package->repo);
    coder_string(coder, &package->digest);
    coder_strs(coder, &package->files);
    coder_strs(coder, &package->extends);
    code_each (coder, patch, &package->dependency_patches) {
        coder_string(coder, &patch->on);
        coder_string(coder, &patch->tag);
        code_cond(coder, &patch->when);
        code_patch(coder, &patch->patch);
    }
    coder_string(coder, &package->fault);
    code_loc(coder, &package->fault_loc);
    return package;
}

static void code_recipe(Coder *coder, Recipe *recipe)
{
    coder_string(coder, &recipe->path); /* first, so that each Loc refers to it in one byte */
    coder_string(coder, &recipe->name);
    coder_string(coder, &recipe->dir);
    recipe->spack = code_spack(coder, recipe->spack);
    coder_string(coder, &recipe->summary);
    coder_string(coder, &recipe->homepage);
    coder_string(coder, &recipe->license);
    coder_strs(coder, &recipe->bases);
    coder_string(coder, &recipe->git);
    code_number(coder, recipe->submodules);
    coder_strs(coder, &recipe->mixins);
    coder_strs(coder, &recipe->tags);
    code_number(coder, recipe->external_only);
    code_each (coder, rule, &recipe->versions)
        code_version(coder, rule);
    code_each (coder, rule, &recipe->variants)
        code_variant(coder, rule);
    code_each (coder, rule, &recipe->depends)
        code_dependency(coder, rule);
    code_constraints(coder, recipe);
    code_each (coder, block, &recipe->blocks) {
        code_cond(coder, &block->when);
        if (coder->reading)
            block->rules = arena_make(coder->arena, BuildRules);
        code_build_rules(coder, block->rules);
    }
    recipe->detect = code_doc(coder, recipe->detect);
    recipe->update = code_doc(coder, recipe->update);
}

Str recipe_pack(Arena *arena, Recipe *recipe)
{
    Coder coder = coder_for_writing(arena);
    code_recipe(&coder, recipe);
    return coder_bytes(&coder);
}

Recipe *recipe_unpack(Arena *arena, Str bytes)
{
    Coder coder = coder_for_reading(arena, bytes);
    Recipe *recipe = arena_make(arena, Recipe);
    code_recipe(&coder, recipe);
    return coder.damaged || coder.at != coder.end ? NULL : recipe;
}
