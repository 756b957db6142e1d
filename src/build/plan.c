#include "build/plan.h"

#include "base/path.h"
#include "base/sha256.h"
#include "build/ccache.h"
#include "build/environment.h"
#include "build/sources.h"
#include "build/spack.h"
#include "build/transports.h"

static bool plan_start(Arena *arena, const BuildSite *site, Node *node, Plan *plan, Scope *scope,
                       Err *err)
{
    const Recipe *recipe;
    if (!repos_get_for(site->repos, node, &recipe, err) ||
        !scope_open(arena, site, node, scope, err))
        return false;
    /* Stage names include a tag of the store, since two stores may share build_stage and build the
     * same node at once. */
    const char *store_tag = sha256_hex(arena, str_of(site->config->install_tree));
    const char *stage = str_fmt(arena, "%s/%s-%s-%.*s-%.4s", site->config->build_stage, node->name,
                                node->version.text, SHORT_HASH_LENGTH, node->hash, store_tag);
    *plan = (Plan){
        .node = node,
        .prefix = store_build_prefix(site->store, node),
        .stage = stage,
        .source_dir = path_join(arena, stage, "source"),
        .build_dir = path_join(arena, stage, "build"),
        .temp_dir = path_join(arena, stage, "tmp"),
        .wrapper_dir = path_join(arena, stage, "wrappers"),
        .log = path_join(arena, stage, "build.log"),
        .wrapper = site->layout->wrapper,
        .memory_per_job = scope->rules.memory_per_job,
    };
    scope->plan = plan;
    return sources_plan(scope, plan, err);
}

bool plan_inputs(Arena *arena, const BuildSite *site, Node *node, Plan *out, Err *err)
{
    Scope scope;
    return plan_start(arena, site, node, out, &scope, err);
}

static bool expand_args(const Scope *scope, const StepRule *rule, Strs *out, Err *err)
{
    size_t positional = rule->action == ACTION_WRITE || rule->action == ACTION_REPLACE ||
                                rule->action == ACTION_LINK
                            ? 2
                            : 0;
    for (size_t i = 0; i < rule->args.len; i++) {
        const char *one = NULL;
        if (i < positional ? !scope_expand_one(scope, rule->args.items[i], &one, err)
                           : !scope_expand(scope, rule->args.items[i], ",", out, err))
            return false;
        if (i < positional && !one) {
            out->len = 0; /* the others would shift into its place, so the whole step is dropped */
            return true;
        }
        if (one)
            vec_push(scope->arena, out, one);
    }
    return true;
}

static bool add_step(const Scope *scope, Phase phase, const StepRule *rule, Plan *plan, Err *err)
{
    PlanStep step = {.phase = phase,
                     .action = rule->action,
                     .regex = rule->regex,
                     .optional = rule->optional,
                     .loc = rule->loc};
    const char *dir;
    if (!scope_expand_one(scope, rule->dir, &dir, err) ||
        !expand_args(scope, rule, &step.args, err))
        return false;
    step.dir = path_absolute(
        scope->arena,
        dir && *dir == '/' ? dir : path_join(scope->arena, plan->source_dir, dir ? dir : ""));
    if (step.args.len)
        vec_push(scope->arena, &plan->steps, step);
    return true;
}

bool plan_device_rules(const Scope *scope, DeviceRules *out, Err *err)
{
    Arena *arena = scope->arena;
    Strs partial = {0};
    *out = (DeviceRules){.may_lack_code = scope->rules.device_code == DEVICE_CODE_NONE};
    if (!scope_property(scope, "partial_device_code", &partial, err))
        return false;
    vec_each (pattern, &partial)
        vec_push(arena, &out->specific,
                 (SpecificKernels){*pattern, str_split(arena, ANY_ARCHITECTURE, ',')});
    vec_each (setting, &scope->rules.specific_kernels) {
        SpecificKernels kernels = {.pattern = setting->name};
        vec_each (value, &setting->values)
            vec_push(arena, &kernels.architectures, value->text);
        vec_push(arena, &out->specific, kernels);
    }
    vec_each (variant, &scope->node->variants) {
        const VariantRule *rule = recipe_variant(scope->recipe, variant->name, scope->node,
                                                 host_facts(scope->site->host));
        if (!rule || rule->architectures == GPU_NONE)
            continue;
        DeviceCheck check = {.kind = rule->architectures};
        if (!strs_contain(variant->values, "auto"))
            check.wanted = variant->values;
        vec_push(arena, &out->checks, check);
    }
    return true;
}

static bool plan_linkage(const Scope *scope, LinkageRules *out, Err *err)
{
    Arena *arena = scope->arena;
    Nodes linked = node_closure(arena, scope->node, DEP_LINK, DEP_LINK);
    vec_each (node, &linked) {
        Scope dependency;
        Strs *patterns = arena_make(arena, Strs);
        if (!scope_open(arena, scope->site, *node, &dependency, err) ||
            !scope_expand_all(&dependency, &dependency.rules.libraries, patterns, err))
            return false;
        map_put(arena, &out->libraries, (*node)->name, patterns);
    }
    return scope_expand_all(scope, &scope->rules.unresolved_libraries, &out->unresolved, err);
}

bool plan_make(Arena *arena, BuildSite *site, Node *node, bool with_checks, Plan *out, Err *err)
{
    Scope scope;
    if (!plan_start(arena, site, node, out, &scope, err) ||
        !environment_configure(&scope, out, err))
        return false;
    out->passed_variables = site->config->sandbox.variables;
    if (!site->sandbox.needed.len)
        site->sandbox = sandbox_for_site(arena, site->layout, site->config);
    out->sandbox = sandbox_copy(arena, &site->sandbox);
    vec_push(arena, &out->sandbox.writable, out->stage);
    vec_push(arena, &out->sandbox.writable, out->prefix);
    ccache_configure(&scope, out);
    Nodes below = node_closure(arena, node, DEP_ANY, DEP_ANY);
    vec_each (dependency, &below)
        vec_push(arena, &out->sandbox.needed, store_prefix(site->store, *dependency));
    for (Phase phase = 0; phase < (with_checks ? PHASE_COUNT : PHASE_CHECK); phase++)
        vec_each (rule, &scope.rules.steps[phase])
            if (!add_step(&scope, phase, rule, out, err))
                return false;
    if (!spack_plan(&scope, with_checks, out, err))
        return false;
    out->linkage.stub_directories = out->link_only;
    return plan_device_rules(&scope, &out->device, err) &&
           transports_expand(&scope, &out->transports, err) &&
           plan_linkage(&scope, &out->linkage, err);
}

bool plan_check_runnable(const Plan *plan, Err *err)
{
    if (!plan->obstacle)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "%s", plan->obstacle->message);
    err->detail = plan->obstacle->detail;
    return err_hint(err, "%s", plan->obstacle->hint);
}

Strs plan_environment(Arena *arena, const Plan *plan)
{
    Strs entries = {0};
    map_each (entry, &plan->env)
        vec_push(arena, &entries, str_fmt(arena, "%s=%s", entry->key, (const char *)entry->value));
    return entries;
}
