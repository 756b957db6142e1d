#include "spec/gpu_arch.h"
#include "spec/spec.h"
#include "support.h"

static const char *reprint(const char *text)
{
    Spec *spec;
    assert_ok(spec_parse(arena, text, (Loc){0}, &spec, &err));
    return spec_format(arena, spec);
}

TEST(every_form_is_read)
{
    static const char *const forms[][2] = {
        {"ucc @1.2:1.4,=2 cuda_arch=80,90 +cuda -avx", "ucc@1.2:1.4,=2+cuda~avx cuda_arch=80,90"},
        {"a ++debug ~~x y==1 z:=b,c w=True", "a++debug~~x+w y==1 z:=b,c"},
        {"a ^b %clang@17 ^mpi=mpich@4", "a ^b %llvm@17 ^mpi=mpich@4"},
        {"a %c,cxx=gcc ^[virtuals=mpi] openmpi", "a %c,cxx=gcc ^mpi=openmpi"},
        {"a %[when=%c] c=gcc %%clang", "a %[when=%c]c=gcc %llvm"},
        {"a %[virtuals=c when='+x %c'] gcc", "a %[when='+x %c']c=gcc"},
        {"a/abc123 ^/def", "a/abc123 ^/def"},
        {"a cflags=\"-O2 -g\" ldflags=-Wl,-z,now", "a cflags='-O2 -g' ldflags=-Wl,-z,now"},
        {"a amdgpu_target=gfx90a:xnack+ +rocm", "a+rocm amdgpu_target=gfx90a:xnack+"},
        {"arch=linux-debian12-zen3", "platform=linux os=debian12 target=zen3"},
        {"a x:=true y='b, ,c'", "a x:=true y=b,c"},
        {"a %/abc@2", "a %/abc@2"},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(reprint(forms[i][0]), forms[i][1]);
}

TEST(an_error_points_at_its_column)
{
    static const struct {
        const char *text;
        int column;
    } bad[] = {
        {"ucc@", 5},       {"ucc@1@2", 6},         {"ucc +", 5},           {"ucc ^", 6},
        {"ucc +x ~x", 8},  {"ucc x=", 7},          {"ucc x='a", 7},        {"ucc $x", 5},
        {"ucc ucx", 5},    {"ucc@3:2", 5},         {"ucc ^[when=x] y", 7}, {"ucc arch=a,b-c", 5},
        {"ucc x=' '", 10}, {"a %[when=x=*]b", 10}, {"a %[when=]b", 10},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        Spec *spec;
        assert_fails(spec_parse(arena, bad[i].text, (Loc){0}, &spec, &err), "^");
        assert_int_equal(err.kind, ERR_USAGE);
        assert_int_equal(err.loc.column, bad[i].column);
    }
}

TEST(words_of_a_command_line_make_several_specs)
{
    Specs specs;
    assert_ok(spec_parse_words(arena, STRS("ucc", "+cuda", "cflags=-O2 -g", "nccl ^cuda@12"),
                               &specs, &err));
    assert_int_equal(specs.len, 2);
    assert_string_equal(spec_format(arena, specs.items[0]), "ucc+cuda cflags='-O2 -g'");
    assert_string_equal(spec_format(arena, specs.items[1]), "nccl ^cuda@12");
}

TEST(whatever_parses_prints_to_a_fixed_point)
{
    static const char *const pieces[] = {" ", " ", "a", "b", "@", "1", ":",   ",",        "=", "+",
                                         "~", "-", "^", "%", "/", "'", " x=", " cflags=", "\""};
    int parsed = 0;
    for (int round = 0; round < 20000; round++) {
        Buf text = {.arena = arena};
        for (uint32_t left = test_random(10); left; left--)
            buf_add(&text, pieces[test_random(COUNT_OF(pieces))]);
        Spec *spec;
        if (!spec_parse(arena, buf_text(&text), (Loc){0}, &spec, &err))
            continue;
        const char *printed = spec_format(arena, spec);
        assert_string_equal(reprint(printed), printed);
        parsed++;
    }
    assert_true(parsed > 2000);
}

static GpuArch arch(GpuKind kind, const char *text)
{
    GpuArch parsed;
    assert_ok(gpu_arch_parse(arena, kind, text, &parsed, &err));
    return parsed;
}

static bool runs(GpuKind kind, const char *code, const char *wanted)
{
    GpuArch a = arch(kind, code), b = arch(kind, wanted);
    return gpu_arch_runs_on(kind, &a, &b);
}

TEST(architectures_are_normalised)
{
    assert_string_equal(arch(GPU_CUDA, "sm_90").name, "90");
    assert_string_equal(arch(GPU_CUDA, "9.0a").name, "90a");
    assert_string_equal(arch(GPU_CUDA, "10.0f").name, "100f");
    assert_string_equal(arch(GPU_AMD, "gfx90a:xnack-:sramecc+").name, "gfx90a:sramecc+:xnack-");
    assert_string_equal(arch(GPU_AMD, "gfx10-3-generic").processor, "gfx10-3-generic");
    Strs bad = STRS("9", "90x", "090", "h100", "gfx", "gfx90a:xnack", "gfx90a:xnack+:xnack-", "");
    vec_each (text, &bad) {
        GpuArch parsed;
        assert_fails(gpu_arch_parse(arena, GPU_CUDA, *text, &parsed, &err), "is not a CUDA");
        assert_fails(gpu_arch_parse(arena, GPU_AMD, *text, &parsed, &err), "is not an AMD");
    }
}

TEST(code_runs_only_where_its_kind_allows)
{
    assert_true(runs(GPU_CUDA, "80", "86") && runs(GPU_CUDA, "90a", "90") &&
                runs(GPU_CUDA, "100f", "103"));
    assert_false(runs(GPU_CUDA, "86", "80") || runs(GPU_CUDA, "80", "90") ||
                 runs(GPU_CUDA, "90", "90a") || runs(GPU_CUDA, "100a", "103"));
    assert_true(runs(GPU_AMD, "gfx90a", "gfx90a:xnack+"));
    assert_false(runs(GPU_AMD, "gfx90a:xnack+", "gfx90a") || runs(GPU_AMD, "gfx908", "gfx90a"));
}

TEST_MAIN(CASE(every_form_is_read), CASE(an_error_points_at_its_column),
          CASE(words_of_a_command_line_make_several_specs),
          CASE(whatever_parses_prints_to_a_fixed_point), CASE(architectures_are_normalised),
          CASE(code_runs_only_where_its_kind_allows))
