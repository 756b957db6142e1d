#include "host/gpu.h"

#include "base/file.h"
#include "host/system.h"

#include <dlfcn.h>

/* Points a function pointer at a symbol, and tells whether there is one. */
#define BIND(function, library, name) ((*(void **)&(function) = dlsym(library, name)) != NULL)

static void add_capability(Arena *arena, Strs *found, int major, int minor)
{
    strs_add(arena, found, str_fmt(arena, "%d%d", major, minor));
}

/* NVML starts faster than CUDA, and also sees the GPUs that CUDA_VISIBLE_DEVICES hides. */
static Strs ask_nvml(Arena *arena)
{
    int (*start)(void), (*stop)(void), (*get_count)(unsigned *), (*get_device)(unsigned, void **);
    int (*get_capability)(void *, int *, int *);
    Strs found = {0};
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    if (!library || !BIND(start, library, "nvmlInit_v2") || !BIND(stop, library, "nvmlShutdown") ||
        !BIND(get_count, library, "nvmlDeviceGetCount_v2") ||
        !BIND(get_device, library, "nvmlDeviceGetHandleByIndex_v2") ||
        !BIND(get_capability, library, "nvmlDeviceGetCudaComputeCapability") || start() != 0)
        return found;
    unsigned count = 0;
    if (get_count(&count) != 0)
        count = 0;
    for (unsigned i = 0; i < count; i++) {
        void *device;
        int major, minor;
        if (get_device(i, &device) == 0 && get_capability(device, &major, &minor) == 0)
            add_capability(arena, &found, major, minor);
    }
    stop();
    return found;
}

/* Containers and Tegra boards may have CUDA's driver library alone. */
static Strs ask_cuda(Arena *arena)
{
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
    int (*start)(unsigned), (*get_count)(int *), (*get_device)(int *, int);
    int (*get_attribute)(int *, int, int);
    Strs found = {0};
    int count = 0;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library || !BIND(start, library, "cuInit") ||
        !BIND(get_count, library, "cuDeviceGetCount") ||
        !BIND(get_device, library, "cuDeviceGet") ||
        !BIND(get_attribute, library, "cuDeviceGetAttribute") || start(0) != 0 ||
        get_count(&count) != 0)
        return found;
    for (int i = 0; i < count; i++) {
        int device, major, minor;
        if (get_device(&device, i) == 0 && get_attribute(&major, CAPABILITY_MAJOR, device) == 0 &&
            get_attribute(&minor, CAPABILITY_MINOR, device) == 0)
            add_capability(arena, &found, major, minor);
    }
    return found;
}

Strs gpu_find_cuda(Arena *arena)
{
    Strs found = ask_nvml(arena);
    return found.len ? found : ask_cuda(arena);
}

Strs gpu_find_amd(Arena *arena, const char *root)
{
    static const char key[] = "gfx_target_version ";
    Strs found = {0}, nodes = dir_glob(arena, root, "sys/class/kfd/kfd/topology/nodes/*");
    vec_each (node, &nodes) {
        /* 90010 is gfx90a; a CPU has 0. */
        const char *line = strstr(system_text(arena, *node, "properties"), key);
        unsigned long number = line ? strtoul(line + strlen(key), NULL, 10) : 0;
        if (number)
            strs_add(
                arena, &found,
                str_fmt(arena, "gfx%lu%lx%lx", number / 10000, number / 100 % 100, number % 100));
    }
    return found;
}
