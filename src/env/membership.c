#include "env/membership.h"

#include "base/file.h"
#include "config/stated_host.h"
#include "env/group.h"
#include "env/runtime.h"
#include "resolve/bind.h"
#include "spec/interconnect.h"
#include "spec/os.h"

/* How well a group suits this machine. */
typedef struct {
    const EnvGroup *group;
    const char *obstacle; /* why it cannot belong here; or NULL */
    long rank;            /* of a partition: higher for a closer description of the machine */
} Fit;

/* The weights in a rank. The smallest part of it is the number of the target's ancestors. */
enum { RANK_NETWORK = 1000, RANK_GPUS = 2 * RANK_NETWORK };

typedef struct {
    Env *env;
    Arena *arena;
    Host *host;
    const Facts *facts;
    bool has_partitions;
} Machine;

/* The manifest says what to concretize for, so only config outside it describes this machine. */
static bool examine(Env *env, Machine *out, Err *err)
{
    const Workspace *workspace = env->workspace;
    Arena *arena = workspace->arena;
    const Doc *stated;
    HostOptions options = {.os_compatible = workspace->config->host.os_compatible};
    *out = (Machine){.env = env, .arena = arena};
    vec_each (group, &env->manifest.groups)
        out->has_partitions |= (*group)->partition != NULL;
    if (!config_stated_host(arena, &workspace->layout, (Docs){0}, workspace->config_files, &stated,
                            err) ||
        !stated_host_read(arena, stated, &options, err))
        return false;
    options.data_root = workspace->layout.data_root;
    if (!host_open(arena, &options, &out->host, err))
        return false;
    out->facts = host_facts(out->host);
    return true;
}

/* Either may be NULL. Where there are no partitions, a login node builds for newer CPUs too. */
static const char *system_obstacle(const Machine *machine, const char *os, const char *target)
{
    const Facts *facts = machine->facts;
    if (os && !str_eq(os, facts->os))
        return str_fmt(machine->arena, "it is for %s, and this machine has %s", os, facts->os);
    if (!target || facts_run_target(facts, target) ||
        (!machine->has_partitions &&
         str_eq(facts_family(facts, target), facts_family(facts, facts->target))))
        return NULL;
    return str_fmt(machine->arena, "it is for target=%s, which this %s CPU cannot run", target,
                   facts->target);
}

static void add_processors(Arena *arena, GpuKind kind, Strs names, Strs *out)
{
    Err ignored = err_new(arena);
    GpuArch arch;
    vec_each (name, &names)
        if (gpu_arch_parse(arena, kind, *name, &arch, &ignored))
            strs_add(arena, out,
                     kind == GPU_CUDA ? str_fmt(arena, "sm_%s", arch.processor) : arch.processor);
}

/* Those that its `host` states, or else those that its packages are built for. */
static Strs gpus_of_partition(Arena *arena, const EnvGroup *group, Nodes nodes)
{
    Strs gpus = {0};
    for (GpuKind kind = GPU_CUDA; kind <= GPU_AMD; kind++)
        add_processors(arena, kind, group->host.gpus[kind], &gpus);
    vec_each (node, &nodes)
        vec_each (variant, &(*node)->variants)
            if (!group->host.states_gpus && !(*node)->external && gpu_variant_kind(variant->name))
                add_processors(arena, gpu_variant_kind(variant->name), variant->values, &gpus);
    return gpus;
}

static const char *network_of_partition(const EnvGroup *group, Nodes nodes)
{
    const char *network = stated_host_interconnect(&group->host);
    vec_each (node, &nodes)
        network = network ? network : interconnect_of_node(*node);
    return network ? network : ETHERNET;
}

/* A machine with no GPU, or with no fast network, may be the partition's login node. Returns
 * whether the machine has one of the partition's GPUs. */
static bool compare_hardware(const Machine *machine, Nodes nodes, Fit *fit)
{
    Arena *arena = machine->arena;
    Strs wanted = gpus_of_partition(arena, fit->group, nodes), present = {0};
    for (GpuKind kind = GPU_CUDA; kind <= GPU_AMD; kind++)
        add_processors(arena, kind, host_gpus(machine->host, kind), &present);
    bool has_gpu = false;
    vec_each (gpu, &wanted)
        has_gpu |= strs_contain(present, *gpu);
    const char *network = network_of_partition(fit->group, nodes);
    const char *own_network = interconnect_of_host(machine->facts);
    bool has_network =
        str_eq(network, own_network) || strs_contain(machine->facts->probes, network);
    if (wanted.len && present.len && !has_gpu)
        fit->obstacle =
            str_fmt(arena, "it is for %s GPUs, and this machine has %s",
                    strs_join(arena, wanted, " or "), strs_join(arena, present, " and "));
    else if (!has_network && !str_eq(network, ETHERNET) && !str_eq(own_network, ETHERNET))
        fit->obstacle =
            str_fmt(arena, "it is for %s, and this machine has %s", network, own_network);
    const char *target = fit->group->host.target;
    const Target *known = target ? map_get(&machine->facts->targets, target) : NULL;
    fit->rank = (has_gpu || (!wanted.len && !present.len) ? RANK_GPUS : 0) +
                (has_network ? RANK_NETWORK : 0) + (known ? (long)known->ancestors.len : 0);
    return has_gpu;
}

static const Node *missing_external(Nodes nodes)
{
    vec_each (node, &nodes)
        if ((*node)->external && !file_exists((*node)->external))
            return *node;
    return NULL;
}

/* The lockfile has the prefix that an external had, and config the one that it has now. */
static bool compare_externals(const Machine *machine, const Graph *graph, Fit *fit, Err *err)
{
    Nodes used = runtime_nodes(machine->arena, graph->roots);
    Env *part;
    if (missing_external(used) && !(group_open(machine->env, fit->group, &part, err) &&
                                    bind_externals(part->workspace, graph, err)))
        return false;
    const Node *missing = missing_external(used);
    if (missing)
        fit->obstacle = str_fmt(machine->arena, "this machine lacks its external %s, in %s",
                                missing->name, missing->external);
    return true;
}

/* On a node that has the partition's GPUs, a missing external is a fault for `install` to report.
 * Elsewhere, it shows that the machine is not the partition's login node. */
static bool judge(const Machine *machine, const Lockfile *lockfile, Fit *fit, Err *err)
{
    const EnvGroup *group = fit->group;
    LockedGroup locked = lockfile_group(lockfile, group->name);
    Graph graph = lockfile_graph(machine->arena, &locked.lock);
    Nodes nodes = runtime_nodes(machine->arena, graph.roots);
    fit->obstacle = system_obstacle(machine, group->host.os, group->host.target);
    vec_each (node, &nodes) {
        bool os_fits = os_accepts_build(machine->facts, (*node)->os, (*node)->glibc);
        if (!fit->obstacle)
            fit->obstacle = system_obstacle(machine, os_fits ? NULL : (*node)->os, (*node)->target);
    }
    return fit->obstacle || !group->partition || compare_hardware(machine, nodes, fit) ||
           fit->obstacle || compare_externals(machine, &graph, fit, err);
}

typedef VEC(Fit) Fits;

/* A partition ranks as its best group does. */
static Strs best_partitions(Arena *arena, Fits fits, MembershipPurpose purpose)
{
    Strs best = {0};
    long top = -1;
    vec_each (fit, &fits) {
        if (!fit->group->partition || fit->obstacle || fit->rank < top)
            continue;
        if (fit->rank > top)
            best.len = 0;
        top = fit->rank;
        if (!best.len || purpose == FOR_INSTALL)
            strs_add(arena, &best, fit->group->partition);
    }
    return best;
}

bool membership_find(Env *env, const Lockfile *lockfile, MembershipPurpose purpose, Membership *out,
                     Err *err)
{
    Arena *arena = env->workspace->arena;
    *out = (Membership){0};
    if (!env->manifest.has_groups || env->chosen_groups.len) {
        out->here = group_chosen_with_needs(env);
        return true;
    }
    Machine machine;
    Fits fits = {0};
    if (!workspace_need(env->workspace, NEED_CONFIG, err) || !examine(env, &machine, err))
        return false;
    vec_each (group, &env->manifest.groups) {
        Fit fit = {.group = *group};
        if (!judge(&machine, lockfile, &fit, err))
            return false;
        vec_push(arena, &fits, fit);
    }
    Strs best = best_partitions(arena, fits, purpose), wanted = {0};
    vec_each (fit, &fits) {
        if (fit->obstacle || (fit->group->partition && !strs_contain(best, fit->group->partition)))
            continue;
        vec_push(arena, &wanted, fit->group->name);
        vec_extend(arena, &wanted, &fit->group->needs);
    }
    vec_each (fit, &fits) {
        const char *reason = fit->obstacle;
        if (!reason && !strs_contain(wanted, fit->group->name))
            reason = str_fmt(arena, "%s is closer to this machine", strs_join(arena, best, " or "));
        if (reason)
            vec_push(arena, &out->left, str_fmt(arena, "%s: %s", fit->group->name, reason));
        else
            vec_push(arena, &out->here, fit->group);
    }
    return true;
}

bool membership_choose(Env *env, Err *err)
{
    Arena *arena = env->workspace->arena;
    Lockfile lockfile;
    Membership membership;
    if (!env->manifest.has_groups)
        return true;
    if (!lockfile_read(arena, env->lock_path, &lockfile, err) ||
        !membership_find(env, &lockfile, FOR_USE, &membership, err))
        return false;
    vec_each (group, &membership.here)
        vec_push(arena, &env->chosen_groups, (*group)->name);
    return true;
}

bool membership_has(const Membership *membership, const char *group)
{
    vec_each (each, &membership->here)
        if (str_eq((*each)->name, group))
            return true;
    return false;
}

bool membership_require_any(const Membership *membership, Err *err)
{
    if (membership->here.len)
        return true;
    err_record(err, ERR_FAILED, (Loc){0}, "no group of the environment belongs to this machine");
    err->detail = strs_join(err->arena, membership->left, "\n");
    return err_hint(err, "run this on a node of one of them, or name one with --group");
}
