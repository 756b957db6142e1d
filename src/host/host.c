#include "host/host.h"

#include "base/path.h"
#include "doc/yaml.h"
#include "host/cpu.h"
#include "host/gpu.h"
#include "host/system.h"
#include "spec/os.h"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

struct Host {
    Arena *arena;
    const char *data_root, *root;
    Facts facts;
    Doc *gpu_table; /* data/gpus.yaml, once it is needed */
    struct {
        bool asked;
        Strs found;
    } gpus[GPU_AMD + 1];
};

static const char *running_glibc(Arena *arena)
{
#ifdef _CS_GNU_LIBC_VERSION
    char text[64] = "";
    confstr(_CS_GNU_LIBC_VERSION, text, sizeof text);
    if (str_starts(text, "glibc "))
        return str_dup(arena, text + strlen("glibc "));
#endif
    (void)arena;
    return NULL;
}

static bool choose_target(Host *host, const HostOptions *options, Err *err)
{
    Arena *arena = host->arena;
    Facts *facts = &host->facts;
    facts->target = options->target;
    if (facts->target) {
        if (map_get(&facts->targets, facts->target))
            return true;
        err_record(err, ERR_USAGE, options->target_loc, "unknown CPU target '%s'", facts->target);
        err_record_hint(err, "'hpcpkg arch --known-targets' lists them");
        return err_suggest(err, facts->target, map_keys(arena, &facts->targets));
    }
    struct utsname system;
    if (uname(&system) != 0)
        return err_system(err, "cannot determine this machine's architecture");
    const char *machine = options->machine ? options->machine : str_dup(arena, system.machine);
    facts->target = cpu_identify(arena, &facts->targets, machine,
                                 system_text(arena, host->root, "proc/cpuinfo"));
    return true;
}

static Strs choose_probes(const Host *host, const Map *stated)
{
    Strs probes = {0}, found = system_probes(host->arena, host->root);
    vec_each (name, &found)
        if (!map_get(stated, *name))
            vec_push(host->arena, &probes, *name);
    map_each (entry, stated)
        if (str_eq(entry->value, "true"))
            vec_push(host->arena, &probes, entry->key);
    return probes;
}

bool host_open(Arena *arena, const HostOptions *options, Host **out, Err *err)
{
    Host *host = *out = arena_make(arena, Host);
    host->arena = arena;
    host->data_root = options->data_root;
    host->root = options->root ? options->root : "/";
    host->facts = (Facts){
        .platform = "linux",
        .os = options->os ? options->os : system_os(arena, host->root),
        .glibc = options->glibc ? options->glibc : running_glibc(arena),
        .probes = choose_probes(host, &options->probes),
    };
    host->facts.compatible_oses =
        os_declared_compatible(arena, &options->os_compatible, host->facts.os);
    for (GpuKind kind = GPU_CUDA; options->states_gpus && kind <= GPU_AMD; kind++) {
        host->gpus[kind].asked = true;
        host->gpus[kind].found = options->gpus[kind];
    }
    const char *table = path_join(arena, host->data_root, "data/cpus.yaml");
    host->facts.targets = options->targets;
    return (options->targets.entries.len ||
            cpu_read_targets(arena, table, &host->facts.targets, err)) &&
           choose_target(host, options, err);
}

const Facts *host_facts(const Host *host)
{
    return &host->facts;
}

const Target *host_generic_target(const Host *host)
{
    return cpu_generic(&host->facts.targets, host->facts.target);
}

Strs host_target_flags(const Host *host, const char *target, const char *compiler, Version version)
{
    return cpu_flags(host->arena, &host->facts.targets, target, compiler, version);
}

Strs host_gpus(Host *host, GpuKind kind)
{
    if (kind != GPU_NONE && !host->gpus[kind].asked) {
        host->gpus[kind].asked = true;
        host->gpus[kind].found =
            kind == GPU_CUDA ? gpu_find_cuda(host->arena) : gpu_find_amd(host->arena, host->root);
    }
    return host->gpus[kind].found;
}

static bool gpu_groups(Host *host, GpuKind kind, Docs *out, Err *err)
{
    const char *path = path_join(host->arena, host->data_root, "data/gpus.yaml");
    if (!host->gpu_table && !yaml_read_file(host->arena, path, &host->gpu_table, err))
        return false;
    *out = doc_items(host->arena, doc_get(host->gpu_table, kind == GPU_CUDA ? "cuda" : "amd"));
    return true;
}

bool host_known_gpus(Host *host, GpuKind kind, Strs *out, Err *err)
{
    Docs groups;
    *out = (Strs){0};
    if (!gpu_groups(host, kind, &groups, err))
        return false;
    vec_each (group, &groups)
        if (!doc_strs(host->arena, doc_get(*group, "processors"), "processors", out, err))
            return false;
    return true;
}

bool host_check_gpu(Host *host, GpuKind kind, const GpuArch *arch, Err *err)
{
    Docs groups;
    if (arch->sramecc == FEATURE_ANY && arch->xnack == FEATURE_ANY)
        return true;
    if (!gpu_groups(host, kind, &groups, err))
        return false;
    vec_each (group, &groups) {
        Strs processors = {0}, features = {0};
        if (!doc_strs(host->arena, doc_get(*group, "processors"), "processors", &processors, err) ||
            !doc_strs(host->arena, doc_get(*group, "features"), "features", &features, err))
            return false;
        const char *lacking =
            arch->xnack != FEATURE_ANY && !strs_contain(features, "xnack")       ? "xnack"
            : arch->sramecc != FEATURE_ANY && !strs_contain(features, "sramecc") ? "sramecc"
                                                                                 : NULL;
        if (lacking && strs_contain(processors, arch->processor)) {
            err_record(err, ERR_NO_SOLUTION, (Loc){0},
                       "%s is not a valid target: %s has no %s feature", arch->name,
                       arch->processor, lacking);
            return err_hint(err, "write %s without :%s", arch->processor, lacking);
        }
    }
    return true;
}

long host_cpu_count(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t limit = system_cpu_limit("/");
    return count < 1 ? 1 : limit < (uint64_t)count ? (long)limit : count;
}

uint64_t host_memory(void)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = system_memory_limit("/");
    return limit < memory ? limit : memory;
}
