#include "base/path.h"
#include "config/assignment.h"
#include "config/config.h"
#include "support.h"

static Config config;
static Strs warnings;

static void collect(void *context, NoticeLevel level, const char *text)
{
    (void)context;
    assert_int_equal(level, NOTICE_WARNING);
    vec_push(arena, &warnings, str_dup(arena, text));
}

/* Each text is a file above the one before, and above the directories system/ and user/. */
static bool load(Strs texts)
{
    Layout layout = {.system_config_dir = path_join(arena, test_dir(), "system"),
                     .config_dir = path_join(arena, test_dir(), "user"),
                     .data_dir = "/data",
                     .cache_dir = "/cache"};
    Strs files = {0};
    for (size_t i = 0; i < texts.len; i++)
        vec_push(arena, &files, test_file(str_fmt(arena, "%zu.yaml", i), texts.items[i]));
    warnings = (Strs){0};
    return config_load(arena, &layout, (Docs){0}, files, &(Notices){.emit = collect}, &config,
                       &err);
}

/* Also fails for what would be an error only once it bears on a command. */
static bool load_faultless(Strs texts)
{
    return load(texts) && (!config.faults.len || fault_raise(config.faults.items, &err));
}

static const char *names_of(const Specs *specs)
{
    Strs names = {0};
    vec_each (spec, specs)
        vec_push(arena, &names, (*spec)->name);
    return strs_join(arena, names, " ");
}

static const char *providers_of(const char *name)
{
    return names_of(map_get(&config_package(&config, "all")->providers, name));
}

TEST(defaults_need_no_file)
{
    assert_ok(load((Strs){0}));
    assert_string_equal(config.install_tree, "/data/store");
    assert_string_equal(config.build_stage, "/cache/stage");
    assert_string_equal(config.source_cache, "/cache/sources");
    assert_string_equal(strs_join(arena, config.repos, " "), "builtin");
    assert_string_equal(providers_of("cxx"), "gcc llvm");
    assert_true(config.detect && config.reuse && !config.deprecated);
}

TEST(higher_scopes_win_and_come_first)
{
    test_file("system/config.yaml", "config: {build_jobs: 1, connect_timeout: 5}\n"
                                    "mirrors: {site: /site, both: /low}");
    test_file("user/packages.yaml", "packages: {all: {providers: {mpi: [a, b]}}}");
    test_file("user/config.yaml", "config: {build_jobs: 2}");
    assert_ok(load(STRS("packages: {all: {providers: {mpi: [b, c]}}}\nmirrors: {both: /high}")));
    assert_int_equal(config.build_jobs, 2);
    assert_int_equal(config.connect_timeout, 5);
    assert_string_equal(providers_of("mpi"), "b c a openmpi mpich");
    assert_int_equal(config.mirrors.len, 2);
    assert_string_equal(config.mirrors.items[0].url, "/high");
    assert_string_equal(config.mirrors.items[1].name, "site");
}

TEST(a_double_colon_hides_lower_scopes)
{
    const char *low =
        "mirrors: {a: /a}\npackages: {x: {buildable: false}}\nconfig: {build_jobs: 3}";
    assert_ok(load(STRS(low, "mirrors::\nconfig::\n  detect: false\n"
                             "packages:\n  all:\n    providers:\n      mpi:: [mine]\n")));
    assert_int_equal(config.mirrors.len, 0);
    assert_int_equal(config.build_jobs, 0);
    assert_string_equal(config.install_tree, "/data/store");
    assert_string_equal(providers_of("mpi"), "mine");
    assert_int_equal(config_package(&config, "x")->buildable, BUILDABLE_NO);
}

TEST(paths_are_expanded_and_relative_to_their_file)
{
    setenv("HOME", "/home/me", 1);
    setenv("SCRATCH", "/scratch", 1);
    unsetenv("ABSENT");
    assert_ok(load(STRS("config:\n  install_tree: {root: ~/store}\n"
                        "  source_cache: ${SCRATCH}/a$$b\n"
                        "  build_stage: [$ABSENT/x, /dev/null/x, stage]\n"
                        "mirrors:\n  a: file:///a%20b\n  b: {url: ./m/../n}\n"
                        "  c: {fetch: {url: 'http://127.0.0.1/x'}}\n"
                        "repos: [builtin, $HOME/recipes]\n")));
    assert_string_equal(config.install_tree, "/home/me/store");
    assert_string_equal(config.source_cache, "/scratch/a$b");
    assert_string_equal(config.build_stage, path_join(arena, test_dir(), "stage"));
    assert_string_equal(config.mirrors.items[0].url, "/a b");
    assert_string_equal(config.mirrors.items[1].url, path_join(arena, test_dir(), "n"));
    assert_string_equal(config.mirrors.items[2].url, "http://127.0.0.1/x");
    assert_string_equal(strs_join(arena, config.repos, " "), "builtin /home/me/recipes");
    assert_fails(load_faultless(STRS("config: {install_tree: $ABSENT/store}")),
                 "ABSENT is not set");
}

TEST(a_spack_packages_file_is_read_as_it_is)
{
    assert_ok(load(STRS("packages:\n"
                        "  all:\n"
                        "    compiler: [gcc]\n"
                        "    target: [zen3]\n"
                        "    variants: [+cuda, cuda_arch=80 ~cuda]\n"
                        "  gcc:\n"
                        "    version: [1.10, '12:']\n"
                        "    externals:\n"
                        "    - spec: gcc@=12.2.0 languages='c,c++'\n"
                        "      prefix: /usr/\n"
                        "      extra_attributes:\n"
                        "        compilers: {c: /usr/bin/gcc, fortran: null}\n"
                        "        flags: {}\n"
                        "    - {spec: gcc@13.1.0, modules: [gcc/13]}\n"
                        "  mpi:\n"
                        "    externals: [{spec: cray-mpich@8.1, prefix: /opt/cray}]\n"
                        "    require:\n"
                        "    - mpich@4:\n"
                        "    - {any_of: [a, b], when: '%gcc', message: why}\n")));
    const PackageConfig *gcc = config_package(&config, "gcc"),
                        *mpi = config_package(&config, "mpi");
    assert_int_equal(gcc->externals.len, 1);
    const External *external = &gcc->externals.items[0];
    assert_string_equal(external->version.text, "12.2.0");
    assert_string_equal(external->prefix, "/usr");
    assert_string_equal(strs_join(arena, map_keys(arena, &external->attributes), " "),
                        "compilers.c");
    assert_string_equal(gcc->versions.items[0].text, "1.10");
    assert_int_equal(config_package(&config, "cray-mpich")->externals.len, 1);
    assert_string_equal(spec_format(arena, mpi->require.items[0].specs.items[0]), "mpich@4:");
    assert_string_equal(names_of(&mpi->require.items[1].specs), "a b");
    assert_false(mpi->require.items[1].exactly_one);
    assert_string_equal(mpi->require.items[1].message, "why");
    assert_string_equal(spec_format(arena, config_package(&config, "all")->variants),
                        "+cuda cuda_arch=80");
    assert_int_equal(config.externals_by_module.len, 1);
    assert_string_equal(config.externals_by_module.items[0].modules.items[0], "gcc/13");
    assert_int_equal(warnings.len, 0);
    assert_string_equal(names_of(&config_package(&config, "all")->compilers), "gcc");
}

TEST(bad_config_is_a_located_usage_error)
{
    static const char *const cases[][2] = {
        {"\npakages: {}", "did you mean 'packages'"},
        {"config:\n  build_job: 3", "did you mean 'build_jobs'"},
        {"config:\n  build_jobs: many", "whole number"},
        {"config:\n  build_jobs: -1", "from 0 to"},
        {"config:\n  detect: maybe", "true or false"},
        {"\nmirrors: [a]", "must be a map"},
        {"mirrors:\n  a: {signed: true}", "has no 'url'"},
        {"packages:\n  cuda@12: {}", "not a valid package name"},
        {"packages:\n  a: {externals: [{spec: a, prefix: /a}]}", "a@VERSION"},
        {"packages:\n  a: {externals: [{spec: 'a@1:', prefix: /a}]}", "one version"},
        {"packages:\n  a: {externals: [{spec: a@1}]}", "no 'prefix'"},
        {"packages:\n  cuda: {externals: [{spec: cdua@1, prefix: /a}]}", "listed under cuda"},
        {"packages:\n  a: {require: [{when: +x}]}", "'one_of'"},
        {"packages:\n  a: {variants: +a\u00a0+b}", "no-break space"},
        {"packages:\n  a: {variants: cuda}", "not a list of variants"},
        {"packages:\n  a: {version: ['1..?']}", ""},
        {"host:\n  glibc: '?'", ""},
        {"host:\n  facts: {slingshot: 11}", "true or false"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_fails(load_faultless(STRS(cases[i][0])), cases[i][1]);
        assert_int_equal(err.kind, ERR_USAGE);
        assert_int_equal(err.loc.line, 2);
        assert_true(str_ends(err.loc.file, "0.yaml"));
    }
}

TEST(the_environment_can_force_offline)
{
    setenv("HPCPKG_OFFLINE", "0", 1);
    assert_ok(load((Strs){0}));
    assert_false(config.offline);
    setenv("HPCPKG_OFFLINE", "1", 1);
    assert_ok(load(STRS("config: {offline: false}")));
    assert_true(config.offline);
}

TEST(colons_in_a_value_are_not_taken_for_keys)
{
    static const char *const cases[][3] = {
        {"config:build_jobs:8", "config build_jobs", "8"},
        {"mirrors:a:http://127.0.0.1:80/x", "mirrors a", "http://127.0.0.1:80/x"},
        {"packages:7zip:version:3.20:3.25", "packages 7zip version", "3.20:3.25"},
        {"packages:all:require:cmake@3:", "packages all require", "cmake@3:"},
        {"packages:all:variants:amdgpu_target=gfx90a:xnack+", "packages all variants",
         "amdgpu_target=gfx90a:xnack+"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *value;
        assert_string_equal(strs_join(arena, assignment_keys(arena, cases[i][0], &value), " "),
                            cases[i][1]);
        assert_string_equal(value, cases[i][2]);
    }
}

TEST_MAIN(CASE(defaults_need_no_file), CASE(higher_scopes_win_and_come_first),
          CASE(a_double_colon_hides_lower_scopes),
          CASE(paths_are_expanded_and_relative_to_their_file),
          CASE(a_spack_packages_file_is_read_as_it_is), CASE(bad_config_is_a_located_usage_error),
          CASE(the_environment_can_force_offline), CASE(colons_in_a_value_are_not_taken_for_keys))
