/* The device-code reader and check, on what the real nvcc and hipcc write. */
#include "support.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/regex.h"
#include "binary/device_check.h"
#include "binary/device_code.h"
#include "binary/elf.h"
#include "binary/hip_bundle.h"
#include "binary/regions.h"

#include <elf.h>

#define KERNEL "__global__ void fill(int *p) { *p = 1; }\n"

/* Skips the test if the program is neither in the variable nor on the PATH. */
static const char *need(const char *name, const char *variable)
{
    const char *path = variable ? env_get(variable) : NULL;
    path = path ? path : process_which(arena, name, env_get("PATH"));
    if (!path) {
        print_message("%s is not installed\n", name);
        skip();
    }
    return path;
}

static const char *at(const char *relative)
{
    return path_join(arena, test_dir(), relative);
}

static const char *run(const char *line)
{
    Captured done;
    line = str_fmt(arena, "env TMPDIR=. %s", line); /* hipcc leaves directories there */
    Command command = {.argv = str_split(arena, line, ' '), .dir = test_dir()};
    assert_ok(process_capture(arena, &command, 0, &done, &err));
    if (done.status)
        fail_msg("%s\n%s", line, done.errors);
    return done.out;
}

static Str content(const char *relative)
{
    Str bytes;
    assert_ok(file_read(arena, at(relative), &bytes, &err));
    return bytes;
}

static const char *labels_of(DeviceImages images)
{
    Strs labels = {0};
    vec_each (image, &images)
        vec_each (code, &image->codes)
            vec_push(arena, &labels,
                     str_fmt(arena, "%s%s", code->label, image->empty ? " empty" : ""));
    strs_sort_unique(&labels);
    return strs_join(arena, labels, ", ");
}

static DeviceImages images_in(const char *relative)
{
    DeviceImages images;
    assert_ok(device_code_in_file(arena, at(relative), &images, &err));
    return images;
}

static const char *last_notice;

static void keep_notice(void *context, NoticeLevel level, const char *text)
{
    (void)context, (void)level;
    last_notice = str_dup(arena, text);
}

/* Checks a prefix that holds just this file. */
static bool check(const char *file, GpuKind kind, const char *wanted)
{
    assert_ok(file_remove(at("prefix"), &err) && dir_make(at("prefix/lib"), &err));
    assert_ok(file_copy(at(file), path_join(arena, at("prefix/lib"), file), &err));
    last_notice = NULL;
    DeviceRules request = {0};
    vec_push(arena, &request.checks, (DeviceCheck){kind, str_split(arena, wanted, ',')});
    return device_check(arena, at("prefix"), &request, &(Notices){.emit = keep_notice}, &err);
}

/* Each reading gets a block of its exact size, so that ASan sees any overrun. */
static void damage_at_random(Str whole, Str part, bool (*read)(Arena *, Str, DeviceImages *, Err *))
{
    enum { ROUNDS = 1500 };
    size_t refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Arena *scratch = arena_new();
        size_t len = round % 8 ? whole.len : test_random(whole.len);
        char *copy = arena_copy(scratch, whole.ptr, len);
        for (int flips = 0; len == whole.len && flips < 3; flips++) {
            size_t place = round % 2 ? test_random(len)
                                     : (size_t)(part.ptr - whole.ptr) + test_random(part.len);
            copy[place] = (char)(test_random(2) ? 0xff : test_random(256));
        }
        DeviceImages images = {0};
        Err failure = err_new(scratch);
        bool ok = read(scratch, (Str){copy, len}, &images, &failure);
        assert_true(ok || failure.message);
        refused += !ok;
        arena_free(scratch);
    }
    assert_in_range(refused, 1, ROUNDS - 1);
}

static void damage_section(const char *file, const char *name)
{
    ElfFile elf;
    assert_ok(elf_read(arena, content(file), &elf, &err));
    Str section = elf_section(&elf, name)->data;
    damage_at_random(elf.bytes, (Str){section.ptr, 200}, device_code_in_bytes);
}

static void build_cuda_files(void)
{
    need("nvcc", NULL);
    test_file("k.cu", KERNEL);
    run("nvcc -c k.cu -o k.o -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80 "
        "-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90,code=compute_90");
    run("nvcc -dc k.cu -o relocatable.o -gencode arch=compute_86,code=sm_86");
    run("nvcc -shared -cudart shared -arch=sm_89 k.o -o libk.so");
    run("ar rcs libk.a k.o relocatable.o");
}

TEST(cuda_code_is_found_and_checked)
{
    build_cuda_files();
    test_file("odd-size", "x");
    run("ar rb k.o libk.a odd-size");
    assert_string_equal(labels_of(images_in("k.o")), "compute_90 (PTX), sm_80, sm_90a");
    assert_string_equal(labels_of(images_in("libk.a")), "compute_90 (PTX), sm_80, sm_86, sm_90a");
    assert_string_equal(labels_of(images_in("libk.so")),
                        "compute_90 (PTX), sm_80, sm_89 empty, sm_90a");

    assert_ok(check("libk.so", GPU_CUDA, "80,90a"));
    assert_null(last_notice);
    assert_ok(check("libk.so", GPU_CUDA, "86"));
    assert_non_null(strstr(last_notice, "sm_90a"));
    assert_ok(check("libk.a", GPU_CUDA, ""));
    assert_fails(check("libk.so", GPU_CUDA, "80,100"), "libk.so has no machine code for sm_100");
    assert_string_equal(err.detail, "wanted: sm_80, sm_100\n"
                                    "found:  sm_80, sm_90a, compute_90 (PTX) in lib/libk.so");
    assert_fails(check("libk.a", GPU_CUDA, "75"), "no machine code for sm_75");
    assert_fails(check("libk.so", GPU_AMD, "gfx90a"), "no HIP device code");

    damage_section("k.o", ".nv_fatbin");
    Str archive = content("libk.a");
    damage_at_random(archive, (Str){archive.ptr, 2000}, device_code_in_bytes);
}

TEST(ptx_and_empty_code_from_linking_do_not_count)
{
    need("nvcc", NULL);
    test_file("k.cu", KERNEL);
    run("nvcc -c k.cu -o k.o -Xcompiler -fPIC -gencode arch=compute_80,code=compute_80");
    run("nvcc -shared -cudart shared -arch=sm_80 k.o -o libk.so");
    assert_fails(check("libk.so", GPU_CUDA, "80"), "found:  compute_80 (PTX) in");
    assert_fails(check("libk.so", GPU_CUDA, ""), "no machine code for any GPU");
}

TEST(code_of_a_host_only_file_is_empty_however_it_is_compressed)
{
    need("nvcc", NULL);
    test_file("host.cu", "int f() { return 1; }\n");
    test_file("k.cu", KERNEL);
    Strs modes = STRS("-no-compress", "-Xfatbin -compress-all");
    bool can_choose = strstr(run("nvcc --help"), "--compress-mode");
    if (can_choose)
        vec_push(arena, &modes, "-Xfatbin -compress-all --compress-mode=speed"); /* LZ4 */
    vec_each (mode, &modes) {
        run(str_fmt(arena, "nvcc -fatbin -arch=sm_80 %s host.cu", *mode));
        run(str_fmt(arena, "nvcc -fatbin -arch=sm_80 %s k.cu", *mode));
        assert_string_equal(labels_of(images_in("host.fatbin")),
                            "compute_80 (PTX) empty, sm_80 empty");
        assert_string_equal(labels_of(images_in("k.fatbin")), "compute_80 (PTX), sm_80");
        Str bytes = content("host.fatbin");
        damage_at_random(bytes, bytes, device_code_in_bytes);
    }
}

TEST(a_library_counts_as_built_for_what_all_its_kernels_have)
{
    need("nvcc", NULL);
    test_file("k.cu", KERNEL);
    run("nvcc -c k.cu -o all.o -gencode arch=compute_80,code=sm_80");
    run("nvcc -c k.cu -o some.o -gencode arch=compute_90a,code=sm_90a");
    run("ar rcs libk.a all.o some.o");
    assert_string_equal(
        strs_join(arena, device_code_architectures(arena, images_in("libk.a")), " "), "80");
    assert_string_equal(
        strs_join(arena, device_code_architectures(arena, images_in("some.o")), " "), "90a");
}

TEST(family_code_keeps_its_suffix)
{
    need("nvcc", NULL);
    if (!strstr(run("nvcc --list-gpu-code"), "sm_103")) {
        print_message("this nvcc has no family architectures\n");
        skip();
    }
    test_file("k.cu", KERNEL);
    run("nvcc -c k.cu -o k.o -Xfatbin -compress-all -gencode arch=compute_100f,code=sm_100f");
    assert_string_equal(labels_of(images_in("k.o")), "sm_100f");
    assert_ok(check("k.o", GPU_CUDA, "100f,103"));
    assert_fails(check("k.o", GPU_CUDA, "120"), "no machine code for sm_120");
    Strs archs = STRS("sm_80", "sm_90a", "sm_100", "sm_100a", "sm_100f");
    vec_each (arch, &archs) {
        run(str_fmt(arena, "nvcc -cubin k.cu -arch=%s", *arch));
        assert_string_equal(labels_of(images_in("k.cubin")), *arch);
    }
}

static const char *by_cuobjdump(const char *cuobjdump, const char *option, const char *file)
{
    Strs lines =
        str_split(arena, run(str_fmt(arena, "%s -all %s %s", cuobjdump, option, file)), '\n');
    Strs archs = {0}, groups;
    vec_each (line, &lines) {
        assert_ok(regex_search(arena, "\\.sm_(\\w+)\\.(cubin|ptx)$", *line, &groups, &err));
        if (groups.len)
            vec_push(arena, &archs, groups.items[1]);
    }
    strs_sort_unique(&archs);
    return strs_join(arena, archs, " ");
}

static const char *by_reader(CodeForm form, const char *file)
{
    DeviceImages images = images_in(file);
    Strs archs = {0};
    vec_each (image, &images)
        vec_each (code, &image->codes)
            if (code->form == form)
                vec_push(arena, &archs, code->arch);
    strs_sort_unique(&archs);
    return strs_join(arena, archs, " ");
}

TEST(the_reader_agrees_with_cuobjdump)
{
    const char *cuobjdump = need("cuobjdump", "CUOBJDUMP");
    build_cuda_files();
    Strs files = STRS("k.o", "relocatable.o", "libk.so", "libk.a");
    vec_each (file, &files) {
        assert_string_not_equal(by_reader(CODE_MACHINE, *file), "");
        assert_string_equal(by_reader(CODE_MACHINE, *file),
                            by_cuobjdump(cuobjdump, "-lelf", *file));
        assert_string_equal(by_reader(CODE_PORTABLE, *file),
                            by_cuobjdump(cuobjdump, "-lptx", *file));
    }
}

TEST(hip_code_is_found_and_checked)
{
    need("hipcc", NULL);
    test_file("k.hip", "__attribute__((device)) int counter = 1;\n");
    run("hipcc -c k.hip -o k.o -fPIC --offload-arch=gfx90a:xnack+ --offload-arch=gfx1030");
    run("hipcc -c k.hip -o relocatable.o -fgpu-rdc --offload-arch=gfx908");
    run("cp k.o again.o");
    run("cc -shared -Wl,--allow-multiple-definition k.o again.o -o libk.so");
    run("ar rcs libk.a relocatable.o");
    assert_string_equal(labels_of(images_in("libk.so")), "gfx1030, gfx90a:xnack+");
    assert_string_equal(labels_of(images_in("libk.a")), "gfx908 (bitcode)");

    assert_ok(check("libk.so", GPU_AMD, "gfx1030,gfx90a:sramecc+:xnack+"));
    assert_ok(check("libk.a", GPU_AMD, "gfx908"));
    assert_fails(check("libk.so", GPU_AMD, "gfx90a:xnack-"), "no machine code for gfx90a:xnack-");
    assert_fails(check("libk.so", GPU_AMD, "gfx90a"), "found:  gfx1030, gfx90a:xnack+ in");
    damage_section("k.o", ".hip_fatbin");
}

static void add_number(Buf *buf, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buf_add_char(buf, (char)(value >> (8 * i)));
}

/* Appends a compressed bundle for one target, and the padding that a linker would add. */
static void add_compressed(Buf *section, int version, bool zstd, const char *target)
{
    const char *id = str_fmt(arena, "hipv4-amdgcn-amd-amdhsa--%s", target);
    Buf plain = {.arena = arena};
    buf_add(&plain, HIP_BUNDLE_MAGIC);
    const uint64_t table[] = {1, 4096, 200000, strlen(id)};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        add_number(&plain, table[i], 8);
    buf_add(&plain, id);
    while (plain.len < 4096 + 200000)
        buf_add_char(&plain, 'x');
    assert_ok(file_write(at("plain"), (Str){plain.data, plain.len}, &err));
    test_file("deflate.py",
              "import zlib\n"
              "open('packed', 'wb').write(zlib.compress(open('plain', 'rb').read()))");
    run(zstd ? "zstd -qf plain -o packed" : "/usr/bin/python3 deflate.py");

    Str packed = content("packed");
    size_t width = version < 3 ? 4 : 8;
    buf_add(section, "CCOB");
    add_number(section, version, 2);
    add_number(section, zstd, 2);
    if (version > 1)
        add_number(section, 16 + 2 * width + packed.len, width);
    add_number(section, plain.len, width);
    add_number(section, 0, 8);
    buf_add_bytes(section, packed.ptr, packed.len);
    add_number(section, 0, 5);
}

TEST(generic_amd_code_runs_on_its_family)
{
    /* A generic target, processors that LLVM lists for it, and their neighbours that it does not.
     */
    const char *const rows[][3] = {
        {"gfx9-generic", "gfx900,gfx902,gfx904,gfx906:xnack-,gfx909,gfx90c",
         "gfx908,gfx90a,gfx942"},
        {"gfx9-4-generic", "gfx940,gfx942:sramecc+,gfx950", "gfx90a,gfx9-generic"},
        {"gfx9-4-generic:xnack+", "gfx942:xnack+", "gfx942,gfx942:xnack-"},
        {"gfx10-1-generic", "gfx1010,gfx1013", "gfx1030"},
        {"gfx10-3-generic", "gfx1030,gfx1036,gfx10-3-generic", "gfx1010,gfx1100"},
        {"gfx11-generic", "gfx1100,gfx1103,gfx1150,gfx1153", "gfx1170,gfx1200"},
        {"gfx12-generic", "gfx1200,gfx1201", "gfx1250"},
        {"gfx1030", "gfx1030", "gfx10-3-generic"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Buf bundle = {.arena = arena};
        add_compressed(&bundle, 2, true, rows[i][0]);
        assert_ok(file_write(at("k.co"), (Str){bundle.data, bundle.len}, &err));
        assert_ok(check("k.co", GPU_AMD, rows[i][1]));
        Strs others = str_split(arena, rows[i][2], ',');
        vec_each (other, &others)
            assert_fails(check("k.co", GPU_AMD, *other), "no machine code for gfx");
    }
}

TEST(an_amd_code_object_names_its_target)
{
    need("hipcc", NULL);
    test_file("k.hip", "__attribute__((device)) int counter = 1;\n");
    Strs targets = STRS("gfx906", "gfx1030", "gfx908:xnack-", "gfx90a:sramecc-:xnack+");
    vec_each (target, &targets) {
        run(str_fmt(arena,
                    "hipcc --genco --no-gpu-bundle-output k.hip -o k.hsaco --offload-arch=%s",
                    *target));
        Str bytes = content("k.hsaco");
        assert_memory_equal(bytes.ptr, ELFMAG, SELFMAG);
        assert_string_equal(labels_of(images_in("k.hsaco")), *target);
        /* A processor's number that is newer than hpcpkg leaves the name in the metadata. */
        ((char *)bytes.ptr)[offsetof(Elf64_Ehdr, e_flags)] = (char)0xfe;
        assert_ok(file_write(at("k.hsaco"), bytes, &err));
        assert_string_equal(labels_of(images_in("k.hsaco")), *target);
    }
}

TEST(compressed_bundles_of_every_version_are_read)
{
    for (int version = 1; version <= 3; version++) {
        for (int zstd = 0; zstd < 2; zstd++) {
            Buf buf = {.arena = arena};
            add_compressed(&buf, version, zstd, "gfx942:sramecc+");
            add_compressed(&buf, version, zstd, "gfx10-3-generic");
            Str section = {buf.data, buf.len};
            DeviceImages images = {0};
            assert_ok(device_code_in_bytes(arena, section, &images, &err));
            assert_string_equal(labels_of(images), "gfx10-3-generic, gfx942:sramecc+");
            if (version == 2)
                damage_at_random(section, section, device_code_in_bytes);
            buf.data[4] = 4;
            assert_fails(device_code_in_bytes(arena, section, &images, &err), "unknown version 4");
        }
    }
}

TEST(a_bundle_that_llvm_compressed_is_read)
{
    const char *bundler = need("clang-offload-bundler-19", "CLANG_OFFLOAD_BUNDLER");
    test_file("code", "stands for a code object");
    run(str_fmt(arena,
                "%s -compress -type=bc -input=/dev/null -input=code -input=code -output=bundle "
                "-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942,"
                "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-",
                bundler));
    assert_memory_equal(content("bundle").ptr, "CCOB", 4);
    DeviceImages images = {0};
    assert_ok(device_code_in_bytes(arena, content("bundle"), &images, &err));
    assert_string_equal(labels_of(images), "gfx90a:xnack-, gfx942");
}

TEST(a_package_without_device_code_fails_unless_it_says_so)
{
    test_file("f.c", "int f(void) { return 1; }\n");
    run("cc -shared -fPIC f.c -o libf.so");
    assert_fails(check("libf.so", GPU_CUDA, "90"), "no CUDA device code was installed");
    DeviceRules lenient = {.may_lack_code = true};
    vec_push(arena, &lenient.checks, (DeviceCheck){GPU_CUDA, str_split(arena, "90", ',')});
    assert_ok(device_check(arena, at("prefix"), &lenient, NULL, &err));

    assert_ok(file_write(at("prefix/cut.so"), (Str){content("libf.so").ptr, 4000}, &err));
    assert_fails(device_check(arena, at("prefix"), &lenient, NULL, &err), "cut.so: damaged ELF");
}

static bool read_dynamic(Arena *scratch, Str bytes, DeviceImages *unused, Err *failure)
{
    (void)unused;
    ElfFile elf;
    ElfDynamic dynamic;
    return elf_read(scratch, bytes, &elf, failure) && elf_dynamic(scratch, &elf, &dynamic, failure);
}

TEST(dynamic_strings_come_with_their_offsets)
{
    test_file("f.c", "int f(void) { return 1; }\n");
    run("cc -shared -fPIC f.c -o libf.so -Wl,-soname,libf.so.1,-rpath,/a:/b,--enable-new-dtags "
        "-Wl,--no-as-needed -lm");
    Str bytes = content("libf.so");
    ElfFile elf;
    ElfDynamic dynamic;
    assert_ok(elf_read(arena, bytes, &elf, &err) && elf_dynamic(arena, &elf, &dynamic, &err));
    assert_string_equal(dynamic.soname.text, "libf.so.1");
    assert_string_equal(bytes.ptr + dynamic.runpath.offset, "/a:/b");
    assert_null(dynamic.rpath.text);
    assert_true(strs_contain(dynamic.needed, "libm.so.6"));
    assert_int_equal(dynamic.strings_offset, elf_section(&elf, ".dynstr")->offset);
    damage_at_random(bytes, elf_section(&elf, ".dynamic")->data, read_dynamic);
}

TEST(sections_that_overlap_are_left_alone_or_refused)
{
    test_file("f.c", "int f(void) { return 1; }\n");
    run("cc -g -c f.c");
    Str bytes = content("f.o");
    ElfFile elf;
    assert_ok(elf_read(arena, bytes, &elf, &err));
    Elf64_Shdr *table = (Elf64_Shdr *)(bytes.ptr + ((const Elf64_Ehdr *)bytes.ptr)->e_shoff);
    size_t debug = (size_t)(elf_section(&elf, ".debug_info") - elf.sections.items);
    table[debug].sh_offset = 0;
    table[debug].sh_size = bytes.len;
    Regions regions = regions_find(arena, bytes);
    assert_int_equal(regions.len, 1);
    assert_ptr_equal(regions_at(regions, bytes.len - 1), regions.items);
    for (size_t i = 1; i < debug + 4; i++)
        table[i] = table[debug];
    assert_fails(elf_read(arena, bytes, &elf, &err), "sections overlap");
}

TEST(the_kinds_of_code_in_an_image_are_limited)
{
    DeviceImage image = {.kind = GPU_CUDA};
    DeviceCode code = {0};
    for (int i = 0; i < 1000; i++) {
        code.arch = code.label = str_fmt(arena, "%d", i);
        assert_ok(device_image_add(arena, &image, code, &err));
    }
    assert_ok(device_image_add(arena, &image, code, &err));
    code.label = "one more";
    assert_fails(device_image_add(arena, &image, code, &err), "more than 1000 GPU architectures");
}

TEST_MAIN(CASE(cuda_code_is_found_and_checked), CASE(ptx_and_empty_code_from_linking_do_not_count),
          CASE(code_of_a_host_only_file_is_empty_however_it_is_compressed),
          CASE(a_library_counts_as_built_for_what_all_its_kernels_have),
          CASE(generic_amd_code_runs_on_its_family), CASE(an_amd_code_object_names_its_target),
          CASE(family_code_keeps_its_suffix), CASE(the_reader_agrees_with_cuobjdump),
          CASE(hip_code_is_found_and_checked), CASE(compressed_bundles_of_every_version_are_read),
          CASE(a_bundle_that_llvm_compressed_is_read),
          CASE(a_package_without_device_code_fails_unless_it_says_so),
          CASE(dynamic_strings_come_with_their_offsets),
          CASE(sections_that_overlap_are_left_alone_or_refused),
          CASE(the_kinds_of_code_in_an_image_are_limited))
