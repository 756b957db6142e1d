#include "workspace/fit.h"

#include "host/gpu.h"
#include "spec/interconnect.h"
#include "spec/os.h"

typedef VEC(GpuArch) GpuArchs;

static const struct {
    GpuKind kind;
    const char *vendor, *back_end, *architectures;
} VENDORS[] = {
    {GPU_CUDA, "NVIDIA", "cuda", "cuda_arch"},
    {GPU_AMD, "AMD", "rocm", "amdgpu_target"},
};

bool hardware_open(const Workspace *workspace, Hardware *out, Err *err)
{
    HostOptions options = {.data_root = workspace->layout.data_root};
    /* A module file chooses without config, since its user's may be broken. */
    if (workspace->config)
        options.os_compatible = workspace->config->host.os_compatible;
    *out = (Hardware){.arena = workspace->arena, .data_root = options.data_root};
    return host_open(workspace->arena, &options, &out->host, err);
}

static const char *system_objection(Arena *arena, const Facts *facts, const Node *node)
{
    if (node->external)
        return NULL;
    if (!facts_run_target(facts, node->target))
        return str_fmt(arena, "%s is for target=%s, and this CPU is %s", node->name, node->target,
                       facts->target);
    if (os_accepts_build(facts, node->os, node->glibc))
        return NULL;
    if (!str_eq(node->os, facts->os))
        return str_fmt(arena, "%s is for os=%s, and this is %s", node->name, node->os, facts->os);
    return str_fmt(arena, "%s needs glibc %s or later", node->name, node->glibc);
}

/* Words such as `none` are left out. */
static GpuArchs parse_all(Arena *arena, GpuKind kind, Strs names)
{
    GpuArchs all = {0};
    vec_each (name, &names) {
        Err ignored = err_new(arena);
        GpuArch arch;
        if (gpu_arch_parse(arena, kind, *name, &arch, &ignored))
            vec_push(arena, &all, arch);
    }
    return all;
}

/* What the package has device code for. Some keep their architectures with the back end off. */
static GpuArchs code_of(Arena *arena, const Node *node, size_t vendor)
{
    const Variant *listed = node_variant(node, VENDORS[vendor].architectures);
    const char *back_end = VENDORS[vendor].back_end;
    if (!listed || (node_variant(node, back_end) && !node_enables(node, back_end)))
        return (GpuArchs){0};
    return parse_all(arena, VENDORS[vendor].kind, listed->values);
}

/* Returns 0 if some of the code was made for this very GPU, more if it is only compatible, and -1
 * if none of it runs. PTX does not count, since a graph does not say whether a build has any. */
static int gap_to(GpuKind kind, GpuArchs code, GpuArch gpu)
{
    int least = -1;
    /* ROCm leaves xnack off unless it is asked for. */
    gpu.xnack = gpu.xnack == FEATURE_ANY ? FEATURE_OFF : gpu.xnack;
    vec_each (arch, &code) {
        int gap = kind == GPU_CUDA ? gpu.capability - arch->capability
                                   : !str_eq(arch->processor, gpu.processor);
        if (gpu_arch_runs_on(kind, arch, &gpu) && (least < 0 || gap < least))
            least = gap;
    }
    return least;
}

static bool check_driver(Hardware *hardware, Nodes stack, const char **objection, Err *err)
{
    Arena *arena = hardware->arena;
    vec_each (node, &stack) {
        if (!str_eq((*node)->name, "cuda"))
            continue;
        if (!hardware->driver) {
            Driver found = driver_find(arena);
            hardware->driver = arena_copy(arena, &found, sizeof found);
        }
        long major = strtol((*node)->version.text, NULL, 10), needed;
        if (!driver_needed(arena, hardware->data_root, major, &needed, err))
            return false;
        if (driver_is_too_old(hardware->driver, major, needed))
            *objection = str_fmt(arena, "the NVIDIA driver is too old for CUDA %ld", major);
    }
    return true;
}

/* A GPU is served if every package that has code for its vendor has some that runs on it. Returns
 * the first package that has none, or NULL. */
static const Node *serve(Arena *arena, Nodes stack, size_t vendor, GpuArch gpu, int *widest_gap)
{
    *widest_gap = 0;
    vec_each (node, &stack) {
        GpuArchs code = code_of(arena, *node, vendor);
        int gap = code.len ? gap_to(VENDORS[vendor].kind, code, gpu) : 0;
        if (gap < 0)
            return *node;
        *widest_gap = gap > *widest_gap ? gap : *widest_gap;
    }
    return NULL;
}

static const char *gpu_objection(Arena *arena, const Node *node, size_t vendor, Strs gpus)
{
    const char *variant = VENDORS[vendor].architectures;
    return str_fmt(arena, "%s is for %s=%s, and this node has %s", node->name, variant,
                   strs_join(arena, node_variant(node, variant)->values, ","),
                   gpus.len ? strs_join(arena, gpus, " and ")
                            : str_fmt(arena, "no %s GPU", VENDORS[vendor].vendor));
}

/* What a stack makes of one vendor's GPUs. */
typedef struct {
    bool is_supported; /* some package has the back end, with or without device code */
    int served, gap;   /* over the kinds of GPU that are here */
    const char *objection;
} GpuFit;

static bool judge_vendor(Hardware *hardware, Nodes stack, size_t vendor, GpuFit *out, Err *err)
{
    Arena *arena = hardware->arena;
    GpuKind kind = VENDORS[vendor].kind;
    const Node *with_code = NULL;
    *out = (GpuFit){0};
    vec_each (node, &stack) {
        if (!with_code && code_of(arena, *node, vendor).len)
            with_code = *node;
        out->is_supported |= with_code || node_enables(*node, VENDORS[vendor].back_end);
    }
    if (!out->is_supported)
        return true;
    Strs names =
        kind == GPU_CUDA ? host_gpus(hardware->host, kind) : gpu_find_amd_with_modes(arena, "/");
    if (kind == GPU_CUDA && names.len && !check_driver(hardware, stack, &out->objection, err))
        return false;
    if (out->objection)
        return true;
    GpuArchs gpus = parse_all(arena, kind, names);
    vec_each (gpu, &gpus) {
        int gap;
        const Node *lacking = serve(arena, stack, vendor, *gpu, &gap);
        with_code = lacking ? lacking : with_code;
        out->served += !lacking;
        out->gap += lacking ? 0 : gap;
    }
    if (with_code && !out->served)
        out->objection = gpu_objection(arena, with_code, vendor, names);
    return true;
}

/* A build with device code needs one GPU that it can use. One that only has a back end, as a
 * GPU-aware MPI does, also runs without. */
static bool judge_gpus(Hardware *hardware, Nodes stack, Fit *out, Err *err)
{
    bool supports_any = false;
    const char *objection = NULL;
    for (size_t vendor = 0; vendor < COUNT_OF(VENDORS); vendor++) {
        GpuFit fit;
        if (!judge_vendor(hardware, stack, vendor, &fit, err))
            return false;
        supports_any |= fit.is_supported;
        objection = objection ? objection : fit.objection;
        out->gpu_use += fit.served;
        out->gpu_gap += fit.gap;
    }
    if (supports_any && !out->gpu_use) {
        out->gpu_use = -1;
        out->objection = objection;
    }
    return true;
}

bool fit_judge(Hardware *hardware, Node *node, Fit *out, Err *err)
{
    Arena *arena = hardware->arena;
    const Facts *facts = host_facts(hardware->host);
    Nodes stack = graph_of(arena, node).roots;
    Nodes below = node_closure(arena, node, DEP_RUNTIME, DEP_RUNTIME);
    vec_extend(arena, &stack, &below);
    *out = (Fit){0};
    vec_each (each, &stack) {
        const char *network = interconnect_of_node(*each);
        out->uses_network |= network != NULL;
        out->objection = system_objection(arena, facts, *each);
        if (!out->objection && network && !strs_contain(facts->probes, network))
            out->objection = str_fmt(arena, "%s is for interconnect=%s, which this node lacks",
                                     (*each)->name, network);
        if (out->objection)
            return true;
    }
    return judge_gpus(hardware, stack, out, err);
}
