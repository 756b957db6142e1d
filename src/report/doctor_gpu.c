#include "report/doctor_gpu.h"

#include "host/driver.h"
#include "host/gpu.h"
#include "workspace/device_record.h"

typedef VEC(GpuArch) Gpus;

/* What the GPU checks have learnt. Asking a driver is slow, so each question waits until it is
 * needed, and is asked once. */
typedef struct {
    Exam *exam;
    bool has_code[GPU_AMD + 1];
    Gpus gpus[GPU_AMD + 1]; /* known once there is code of that kind */
    const Driver *driver;
} Machine;

static Driver driver_of(Machine *machine)
{
    if (!machine->driver) {
        Driver found = driver_find(machine->exam->arena);
        machine->driver = arena_copy(machine->exam->arena, &found, sizeof found);
    }
    return *machine->driver;
}

static const char *driver_text(Arena *arena, Driver driver)
{
    return driver.version
               ? str_fmt(arena, "the driver %s", driver.version)
               : str_fmt(arena, "the driver for CUDA %d.%d", driver.cuda_major, driver.cuda_minor);
}

static void check_driver(Machine *machine, const Node *toolkit, long needed)
{
    Exam *exam = machine->exam;
    Arena *arena = exam->arena;
    const char *cuda = str_fmt(arena, "CUDA %s", toolkit->version.text);
    const char *wanted = needed ? str_fmt(arena, "an NVIDIA driver of version %ld or later", needed)
                                : str_fmt(arena, "an NVIDIA driver for %s", cuda);
    if (exam->assumed) {
        exam_report(exam, FINDING_WARNING, "driver", str_fmt(arena, "not checked for %s", cuda),
                    NULL, str_fmt(arena, "make sure that the node has %s", wanted));
        return;
    }
    Driver driver = driver_of(machine);
    if (!driver.version && !driver.cuda_major) {
        exam_report(
            exam, FINDING_PROBLEM, "driver",
            str_fmt(arena, "%s needs an NVIDIA driver, but none was found", cuda), NULL,
            str_fmt(
                arena,
                "use a node with %s; in a container, pass the GPUs in; on a login node, add --gpu",
                wanted));
        return;
    }
    const char *found = driver_text(arena, driver);
    const char *older =
        driver.cuda_major ? str_fmt(arena, "^cuda@:%d", driver.cuda_major) : "an older ^cuda";
    if (!driver.cuda_major && !needed)
        exam_report(exam, FINDING_WARNING, "driver",
                    str_fmt(arena, "cannot tell whether %s supports %s", found, cuda), NULL,
                    "compare it with the CUDA version that nvidia-smi shows");
    else if (driver_is_too_old(&driver, strtol(toolkit->version.text, NULL, 10), needed))
        exam_report(exam, FINDING_PROBLEM, "driver",
                    str_fmt(arena, "%s is too old for %s", found, cuda), NULL,
                    str_fmt(arena, "get %s, or install the package with %s", wanted, older));
    exam_report_if_well(exam, "driver", str_fmt(arena, "%s supports %s", found, cuda));
}

static bool check_toolkits(Machine *machine, Err *err)
{
    Exam *exam = machine->exam;
    vec_each (node, &exam->nodes) {
        long needed;
        if (!str_eq((*node)->name, "cuda"))
            continue;
        if (!driver_needed(exam->arena, exam->workspace->layout.data_root,
                           strtol((*node)->version.text, NULL, 10), &needed, err))
            return false;
        check_driver(machine, *node, needed);
    }
    return true;
}

static bool find_gpus(Machine *machine, GpuKind kind, Err *err)
{
    Exam *exam = machine->exam;
    Strs names = exam->assumed      ? exam->assumed->of_kind[kind]
                 : kind == GPU_CUDA ? host_gpus(exam->host, kind)
                                    : gpu_find_amd_with_modes(exam->arena, "/");
    vec_each (name, &names) {
        GpuArch gpu;
        if (!gpu_arch_parse(exam->arena, kind, *name, &gpu, err))
            return false;
        vec_push(exam->arena, &machine->gpus[kind], gpu);
    }
    return true;
}

/* One module of a package, on one GPU. */
typedef struct {
    const Node *node;
    const DeviceModule *module;
    const GpuArch *gpu;
} Load;

static const char *reinstall_advice(Arena *arena, Load load)
{
    return str_fmt(arena, "install it with %s=%s",
                   load.module->image.kind == GPU_CUDA ? "cuda_arch" : "amdgpu_target",
                   load.gpu->processor);
}

static void report_lack(Exam *exam, Load load, bool is_compiled)
{
    Arena *arena = exam->arena;
    const DeviceImage *image = &load.module->image;
    exam_report(exam, is_compiled ? FINDING_WARNING : FINDING_PROBLEM, "gpu",
                str_fmt(arena, "%s has %s for this %s%s GPU, only %s%s", load.node->name,
                        is_compiled ? "no machine code" : "no code",
                        image->kind == GPU_CUDA ? "sm_" : "", load.gpu->name,
                        device_image_text(arena, image),
                        is_compiled ? ", which is compiled at load time" : ""),
                load.module->name, reinstall_advice(arena, load));
}

/* A driver runs machine code from a later minor version of CUDA, but cannot compile its PTX. */
static bool check_ptx(Machine *machine, Load load, int version, Err *err)
{
    Exam *exam = machine->exam;
    Arena *arena = exam->arena;
    PtxNeed need;
    if (!driver_needed_for_ptx(arena, exam->workspace->layout.data_root, version, &need, err))
        return false;
    const char *wanted =
        str_fmt(arena, "a driver for CUDA %d.%d%s", need.cuda_major, need.cuda_minor,
                need.driver ? str_fmt(arena, " (version %ld or later)", need.driver) : "");
    const char *subject = str_fmt(arena, "%s has only PTX %d.%d for this sm_%s GPU",
                                  load.node->name, version / 10, version % 10, load.gpu->name);
    Driver driver = exam->assumed ? (Driver){0} : driver_of(machine);
    bool is_known = driver.cuda_major || (driver.version && need.driver);
    if (is_known && (driver.cuda_major ? driver.cuda_major * 100 + driver.cuda_minor <
                                             need.cuda_major * 100 + need.cuda_minor
                                       : strtol(driver.version, NULL, 10) < need.driver)) {
        exam_report(exam, FINDING_PROBLEM, "gpu",
                    str_fmt(arena, "%s, and %s is too old to compile it", subject,
                            driver_text(arena, driver)),
                    load.module->name,
                    str_fmt(arena, "%s, or get %s", reinstall_advice(arena, load), wanted));
        return true;
    }
    report_lack(exam, load, true);
    if (!is_known)
        exam_report(exam, FINDING_WARNING, "driver", str_fmt(arena, "not checked: %s", subject),
                    NULL, str_fmt(arena, "make sure that the node has %s", wanted));
    return true;
}

/* Code may depend on a mode that could not be read from the GPU, or that --gpu left out. */
static void check_open_modes(Exam *exam, Load load)
{
    for (GpuFeature mode = FEATURE_ON; mode <= FEATURE_OFF; mode++) {
        GpuArch trials[] = {*load.gpu, *load.gpu};
        trials[0].xnack = load.gpu->xnack ? load.gpu->xnack : mode;
        trials[1].sramecc = load.gpu->sramecc ? load.gpu->sramecc : mode;
        for (size_t i = 0; i < COUNT_OF(trials); i++) {
            if (device_image_pick_for_gpu(exam->arena, &load.module->image, &trials[i]))
                continue;
            bool needs_on = mode == FEATURE_OFF;
            exam_report(exam, FINDING_WARNING, "gpu",
                        str_fmt(exam->arena,
                                "%s runs on %s only with %s%c, and that mode is not known",
                                load.node->name, load.gpu->processor, i ? "sramecc" : "xnack",
                                needs_on ? '+' : '-'),
                        load.module->name,
                        i ? "compare it with the target that rocminfo shows on the node"
                          : str_fmt(exam->arena, "set HSA_XNACK=%d in the job", needs_on));
        }
    }
}

static bool check_load(Machine *machine, Load load, Err *err)
{
    Exam *exam = machine->exam;
    const DeviceImage *image = &load.module->image;
    const DeviceCode *code = device_image_pick_for_gpu(exam->arena, image, load.gpu);
    if (code && code->ptx_version)
        return check_ptx(machine, load, code->ptx_version, err);
    if (!code || code->form == CODE_PORTABLE)
        report_lack(exam, load, code);
    else if (image->kind == GPU_AMD)
        check_open_modes(exam, load);
    return true;
}

static bool check_device_code(Machine *machine, const Node *node, Err *err)
{
    Workspace *workspace = machine->exam->workspace;
    const char *prefix = store_prefix(workspace->store, node);
    DeviceRules rules;
    DeviceSurvey survey;
    if (!device_record_rules(workspace, node, prefix, &rules, err) ||
        !device_survey(machine->exam->arena, prefix, rules.files, rules.specific, &survey, err))
        return false;
    vec_each (module, &survey.modules) {
        GpuKind kind = module->image.kind;
        if (module->is_specific)
            continue;
        if (!machine->has_code[kind] && !find_gpus(machine, kind, err))
            return false;
        machine->has_code[kind] = true;
        vec_each (gpu, &machine->gpus[kind])
            if (!check_load(machine, (Load){node, module, gpu}, err))
                return false;
    }
    return true;
}

static void check_gpus_exist(Machine *machine, GpuKind kind)
{
    Exam *exam = machine->exam;
    Arena *arena = exam->arena;
    const char *vendor = kind == GPU_CUDA ? "NVIDIA" : "AMD";
    Strs names = {0};
    vec_each (gpu, &machine->gpus[kind])
        strs_add(arena, &names, exam->assumed ? gpu->name : gpu->processor);
    if (!names.len)
        exam_report(
            exam, FINDING_PROBLEM, "gpu",
            str_fmt(arena, "it has code for %s GPUs, but no such GPU is %s", vendor,
                    exam->assumed ? "given" : "found here"),
            NULL,
            "run it and this check on a GPU node, or name the GPU with --gpu on a login node");
    exam_report_if_well(exam, "gpu",
                        str_fmt(arena, "there is machine code for each %s GPU: %s", vendor,
                                strs_join(arena, names, ", ")));
}

bool doctor_check_gpus(Exam *exam, Err *err)
{
    Machine machine = {.exam = exam};
    if (!check_toolkits(&machine, err))
        return false;
    vec_each (node, &exam->nodes) {
        bool is_installed;
        if (!store_has(exam->workspace->store, *node, &is_installed, err) ||
            (is_installed && !(*node)->external && !check_device_code(&machine, *node, err)))
            return false;
    }
    for (GpuKind kind = GPU_CUDA; kind <= GPU_AMD; kind++)
        if (machine.has_code[kind])
            check_gpus_exist(&machine, kind);
    return true;
}
