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
    if (!dynlib_load("libnvidia-ml.so.1", symbols, COUNT_OF(symbols), &ignored) || start() != 0)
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
    if (!dynlib_load("libcuda.so.1", &symbol, 1, &ignored) || get_version(&number) != 0)
        number = 0;
    return (Driver){ask_nvml(arena), number / 1000, number % 1000 / 10};
}

bool driver_needed(Arena *arena, const char *data_root, long cuda_major, long *out, Err *err)
{
    Doc *table;
    *out = 0;
    return yaml_read_file(arena, path_join(arena, data_root, "data/gpus.yaml"), &table, err) &&
           doc_long(doc_get(doc_get(table, "cuda_drivers"), str_fmt(arena, "%ld", cuda_major)),
                    "a driver", out, err);
}
