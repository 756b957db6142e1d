#include "host/system.h"

#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <unistd.h>

const char *system_text(Arena *arena, const char *root, const char *path)
{
    /* Read only once: the kernel generates /proc/cpuinfo on demand, one processor at a time. */
    char text[4096];
    int fd = open(path_join(arena, root, path), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return "";
    ssize_t got = read(fd, text, sizeof text);
    close(fd);
    return got > 0 ? str_slice(arena, text, (size_t)got) : "";
}

static char *release_field(Arena *arena, Strs lines, const char *start)
{
    vec_each (line, &lines) {
        if (str_starts(*line, start)) {
            const char *value = *line + strlen(start);
            value += strspn(value, "\"'");
            return str_slice(arena, value, strcspn(value, "\"'\r"));
        }
    }
    return str_dup(arena, "");
}

const char *system_os(Arena *arena, const char *root)
{
    const char *text = system_text(arena, root, "etc/os-release");
    if (!*text)
        text = system_text(arena, root, "usr/lib/os-release");
    Strs lines = str_split(arena, text, '\n');
    const char *name = release_field(arena, lines, "ID=");
    char *version = release_field(arena, lines, "VERSION_ID=");
    if (!str_eq(name, "ubuntu"))
        version[strcspn(version, ".")] = '\0';
    /* A hyphen would break up platform-os-target. */
    return str_replace(arena, str_fmt(arena, "%s%s", *name ? name : "unknown", version), "-", "_");
}

const char *system_certificates(Arena *arena, const char *root)
{
    static const char *const bundles[] = {
        "etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu */
        "etc/pki/tls/certs/ca-bundle.crt",                  /* RHEL 8 and 9, Amazon Linux */
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* RHEL 10, Fedora */
        "etc/ssl/ca-bundle.pem",                            /* SLES, openSUSE */
        "var/lib/ca-certificates/ca-bundle.pem",            /* the same, without that link */
        "etc/ssl/cert.pem",                                 /* Arch, Gentoo */
    };
    for (size_t i = 0; i < COUNT_OF(bundles); i++) {
        const char *path = path_join(arena, root, bundles[i]);
        struct stat info;
        if (stat(path, &info) == 0 && info.st_size > 0)
            return path;
    }
    return path_join(arena, root, "etc/ssl/certs");
}

#define AMAZON_PCI_VENDOR "0x1d0f"

Strs system_probes(Arena *arena, const char *root)
{
    Strs probes = {0};
    /* The login nodes of a Cray have the Slingshot library but no network card. */
    if (file_exists(path_join(arena, root, "sys/class/cxi/cxi0")) ||
        (file_is_dir(path_join(arena, root, "opt/cray")) &&
         dir_glob(arena, root, "{lib64,usr/lib64}/libcxi.so*").len))
        vec_push(arena, &probes, "slingshot");
    /* The kernel lists every RDMA device here. Amazon makes none but EFA. */
    Strs devices = dir_glob(arena, root, "sys/class/infiniband/*");
    vec_each (device, &devices) {
        const char *vendor = system_text(
            arena, root,
            str_fmt(arena, "sys/class/infiniband/%s/device/vendor", path_base(*device)));
        strs_add(arena, &probes, str_starts(vendor, AMAZON_PCI_VENDOR) ? "efa" : "infiniband");
    }
    return probes;
}

typedef uint64_t LimitReader(Arena *arena, const char *dir);

/* "max" and -1 mean that there is no limit. */
static uint64_t number_or_none(const char *text)
{
    return *text >= '1' && *text <= '9' ? strtoull(text, NULL, 10) : UINT64_MAX;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t read_memory(Arena *arena, const char *dir)
{
    return smaller(smaller(number_or_none(system_text(arena, dir, "memory.max")),
                           number_or_none(system_text(arena, dir, "memory.high"))),
                   number_or_none(system_text(arena, dir, "memory.limit_in_bytes")));
}

static uint64_t read_cpus(Arena *arena, const char *dir)
{
    Strs both = str_split(arena, system_text(arena, dir, "cpu.max"), ' ');
    bool unified = both.len == 2;
    uint64_t quota =
        number_or_none(unified ? both.items[0] : system_text(arena, dir, "cpu.cfs_quota_us"));
    uint64_t period =
        number_or_none(unified ? both.items[1] : system_text(arena, dir, "cpu.cfs_period_us"));
    if (quota == UINT64_MAX || period == UINT64_MAX || !period)
        return UINT64_MAX;
    return quota / period + (quota % period != 0);
}

/* A line of /proc/self/cgroup is "ID:CONTROLLERS:PATH", with no controllers under cgroup v2. */
static uint64_t cgroup_limit(const char *root, const char *controller, LimitReader *read_limit)
{
    Arena *arena = arena_new();
    uint64_t limit = UINT64_MAX;
    Strs lines = str_split(arena, system_text(arena, root, "proc/self/cgroup"), '\n');
    vec_each (line, &lines) {
        const char *first = strchr(*line, ':'), *second = first ? strchr(first + 1, ':') : NULL;
        if (!second || second[1] != '/')
            continue;
        const char *controllers = str_slice(arena, first + 1, (size_t)(second - first - 1));
        if (*controllers && !strs_contain(str_split(arena, controllers, ','), controller))
            continue;
        const char *mount = str_fmt(arena, "%s/sys/fs/cgroup/%s", root, controllers);
        for (const char *group = second + 1;; group = path_dir(arena, group)) {
            limit = smaller(limit, read_limit(arena, path_join(arena, mount, group)));
            if (str_eq(group, "/"))
                break;
        }
    }
    arena_free(arena);
    return limit;
}

uint64_t system_cpu_limit(const char *root)
{
    return cgroup_limit(root, "cpu", read_cpus);
}

uint64_t system_memory_limit(const char *root)
{
    return cgroup_limit(root, "memory", read_memory);
}
