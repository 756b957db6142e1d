#include "host/driver.h"

#include "base/dynlib.h"
#include "base/path.h"
#include "doc/yaml.h"

static const char *ask_nvml(Arena *arena)
{
    int (*start)(void) = NULL, (*stop)(void) = NULL, (*get_version)(char *, unsigned) = NULL;
    const DynSymbol symbols[] = {{"nvmlInit_v2", (void *)&start},
                                 {"nvmlShutdown", (void *)&stop},
                                 {"nvmlSystemGetDriverVersion", (void *)&get_version}};
    Err ignored = err_new(arena);
    char version[96] = "";
    if (!dynlib_load_system("libnvidia-ml.so.1", symbols, COUNT_OF(symbols), &ignored) ||
        start() != 0)
        return NULL;
    bool answered = get_version(version, sizeof version - 1) == 0;
    stop();
    return answered ? str_dup(arena, version) : NULL;
}

Driver driver_find(Arena *arena)
{
    int (*get_version)(int *) = NULL;
    const DynSymbol symbol = {"cuDriverGetVersion", (void *)&get_version};
    Err ignored = err_new(arena);
    int number = 0; /* 12020 is 12.2 */
    if (!dynlib_load_system("libcuda.so.1", &symbol, 1, &ignored) || get_version(&number) != 0)
        number = 0;
    return (Driver){ask_nvml(arena), number / 1000, number % 1000 / 10};
}

static bool look_up(Arena *arena, const char *data_root, const char *table, const char *key,
                    const Doc **out, Err *err)
{
    Doc *tables;
    if (!yaml_read_file(arena, path_join(arena, data_root, "data/gpus.yaml"), &tables, err))
        return false;
    *out = doc_get(doc_get(tables, table), key);
    return true;
}

bool driver_needed(Arena *arena, const char *data_root, long cuda_major, long *out, Err *err)
{
    const Doc *row;
    *out = 0;
    return look_up(arena, data_root, "cuda_drivers", str_fmt(arena, "%ld", cuda_major), &row,
                   err) &&
           doc_long(row, "a driver", out, err);
}

bool driver_is_too_old(const Driver *driver, long cuda_major, long needed)
{
    if (driver->cuda_major)
        return driver->cuda_major < cuda_major;
    return driver->version && strtol(driver->version, NULL, 10) < needed;
}

bool driver_needed_for_ptx(Arena *arena, const char *data_root, int ptx_version, PtxNeed *out,
                           Err *err)
{
    enum { CUDA_AHEAD_OF_PTX = 4 };
    int major = ptx_version / 10, minor = ptx_version % 10;
    const Doc *row;
    const char *cuda = NULL;
    *out = (PtxNeed){major + CUDA_AHEAD_OF_PTX, minor, 0};
    if (!look_up(arena, data_root, "ptx_versions", str_fmt(arena, "%d.%d", major, minor), &row,
                 err) ||
        !doc_text(doc_get(row, "cuda"), "a CUDA version", &cuda, err))
        return false;
    if (cuda) {
        char *end;
        out->cuda_major = (int)strtol(cuda, &end, 10);
        out->cuda_minor = *end ? (int)strtol(end + 1, NULL, 10) : 0;
    }
    return doc_long(doc_get(row, "driver"), "a driver", &out->driver, err);
}
