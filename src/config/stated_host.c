#include "config/stated_host.h"

#include "spec/interconnect.h"

static const char *const GPU_KEYS[] = {[GPU_CUDA] = "cuda_arch", [GPU_AMD] = "amdgpu_target"};

/* A map of names to booleans, or a list of the names that hold. */
static bool read_facts(Arena *arena, const Doc *doc, Map *facts, Err *err)
{
    if (doc && doc->kind == DOC_MAP) {
        vec_each (entry, &doc->entries) {
            bool holds = false;
            if (!doc_bool(entry->value, entry->key, &holds, err))
                return false;
            map_put(arena, facts, entry->key, holds ? "true" : "false");
        }
        return true;
    }
    Strs names = {0};
    if (!doc_strs(arena, doc, "a fact", &names, err))
        return false;
    vec_each (name, &names)
        map_put(arena, facts, *name, "true");
    return true;
}

static void set_only_network(Arena *arena, Map *facts, const char *name)
{
    Strs networks = interconnect_fast_networks();
    vec_each (network, &networks)
        map_put(arena, facts, *network, str_eq(*network, name) ? "true" : "false");
}

static bool read_interconnect(Arena *arena, const Doc *doc, Map *facts, Err *err)
{
    const char *name = NULL;
    if (!doc_text(doc, INTERCONNECT, &name, err))
        return false;
    if (!name)
        return true;
    set_only_network(arena, facts, name);
    if (interconnect_check(&(Term){.name = INTERCONNECT, .values = STRS(name)}, err))
        return true;
    err->loc = doc->loc;
    return false;
}

static bool read_gpus(Arena *arena, const Doc *section, GpuKind kind, HostOptions *out, Err *err)
{
    const Doc *doc = doc_get(section, GPU_KEYS[kind]);
    Strs items = {0};
    if (!doc)
        return true;
    if (!doc_strs(arena, doc, GPU_KEYS[kind], &items, err))
        return false;
    out->states_gpus = true;
    Strs names = str_split(arena, strs_join(arena, items, ","), ',');
    vec_each (name, &names) {
        GpuArch arch;
        if (!gpu_arch_parse(arena, kind, *name, &arch, err)) {
            err->kind = ERR_USAGE;
            err->loc = doc->loc;
            return false;
        }
        strs_add(arena, &out->gpus[kind], arch.name);
    }
    return true;
}

bool stated_host_read(Arena *arena, const Doc *section, HostOptions *out, Err *err)
{
    const Doc *glibc = doc_get(section, "glibc");
    Strs keys = STRS("os", "target", "glibc", "facts", "cuda_arch", "amdgpu_target", INTERCONNECT);
    if (!section)
        return true;
    if (!doc_check_keys(section, "host", keys, err) ||
        !doc_text(doc_get(section, "os"), "os", &out->os, err) ||
        !doc_text(doc_get(section, "target"), "target", &out->target, err) ||
        !doc_text(glibc, "glibc", &out->glibc, err))
        return false;
    if (out->target)
        out->target_loc = doc_get(section, "target")->loc;
    Version version;
    if (out->glibc && !version_parse(arena, str_of(out->glibc), &version, err)) {
        err->loc = glibc->loc;
        return false;
    }
    return read_facts(arena, doc_get(section, "facts"), &out->probes, err) &&
           read_interconnect(arena, doc_get(section, INTERCONNECT), &out->probes, err) &&
           read_gpus(arena, section, GPU_CUDA, out, err) &&
           read_gpus(arena, section, GPU_AMD, out, err);
}

bool stated_host_read_compatible(Arena *arena, const Doc *doc, HostOptions *out, Err *err)
{
    if (!doc)
        return true;
    if (!doc_expect_map(doc, "os_compatible", err))
        return err_hint(err, "list the systems whose builds each can use: {rhel9: [sles15]}");
    vec_each (entry, &doc->entries) {
        Strs *others = arena_make(arena, Strs);
        if (!doc_strs(arena, entry->value, "an operating system", others, err))
            return false;
        map_put(arena, &out->os_compatible, entry->key, others);
    }
    return true;
}

const char *stated_host_interconnect(const HostOptions *host)
{
    Strs networks = interconnect_fast_networks();
    bool denies_all = true;
    vec_each (network, &networks) {
        const char *holds = map_get(&host->probes, *network);
        if (str_eq(holds, "true"))
            return *network;
        denies_all &= holds != NULL;
    }
    return denies_all ? ETHERNET : NULL;
}

void stated_host_overlay(Arena *arena, HostOptions *host, const HostOptions *over)
{
    host->os = over->os ? over->os : host->os;
    host->glibc = over->glibc ? over->glibc : host->glibc;
    if (over->target) {
        host->target = over->target;
        host->target_loc = over->target_loc;
    }
    if (over->states_gpus) {
        host->states_gpus = true;
        memcpy(host->gpus, over->gpus, sizeof host->gpus);
    }
    if (stated_host_interconnect(over))
        set_only_network(arena, &host->probes, stated_host_interconnect(over));
    map_each (fact, &over->probes)
        map_put(arena, &host->probes, fact->key, fact->value);
}

static void add_word(Arena *arena, Strs *words, const char *key, const char *value)
{
    if (value && *value)
        vec_push(arena, words, str_fmt(arena, "%s=%s", key, value));
}

const char *stated_host_text(Arena *arena, const HostOptions *host)
{
    Strs words = {0}, facts = {0};
    add_word(arena, &words, "os", host->os);
    add_word(arena, &words, "glibc", host->glibc);
    add_word(arena, &words, "target", host->target);
    for (GpuKind kind = GPU_CUDA; kind <= GPU_AMD; kind++)
        add_word(arena, &words, GPU_KEYS[kind], strs_join(arena, host->gpus[kind], ","));
    add_word(arena, &words, INTERCONNECT, stated_host_interconnect(host));
    map_each (fact, &host->probes)
        if (str_eq(fact->value, "true") && !strs_contain(interconnect_fast_networks(), fact->key))
            vec_push(arena, &facts, fact->key);
    strs_sort_unique(&facts);
    add_word(arena, &words, "host", strs_join(arena, facts, ","));
    return strs_join(arena, words, " ");
}
