#include "base/file.h"
#include "base/path.h"
#include "recipe/repo.h"
#include "support.h"

#include <fcntl.h>
#include <unistd.h>

static const char *below(const char *relative)
{
    return path_join(arena, test_dir(), relative);
}

static const char *put(const char *directory, const char *text)
{
    return test_file(str_fmt(arena, "%s/recipe.yaml", directory), text);
}

/* Lets file times get old enough for the index to rely on them. */
static void settle(void)
{
    usleep(40000);
}

static bool try_open(const char *directories, const char *cache, Repos **out)
{
    ReposOptions options = {.dirs = str_split(arena, directories, ' '),
                            .data_root = test_dir(),
                            .cache_dir = below(cache)};
    vec_each (dir, &options.dirs)
        *dir = str_eq(*dir, "builtin") ? *dir : below(*dir);
    return repos_open(arena, &options, out, &err);
}

/* As a new process would. */
static Repos *open_anew(const char *directories)
{
    Repos *repos = NULL;
    assert_ok(try_open(directories, "cache", &repos));
    return repos;
}

static const char *providers(Repos *repos, const char *name)
{
    Strs names = {0};
    assert_ok(repos_providers(repos, name, &names, &err));
    return strs_join(arena, names, " ");
}

static const char *summary(Repos *repos, const char *name)
{
    const Recipe *recipe = NULL;
    assert_ok(repos_find(repos, name, &recipe, &err));
    return recipe ? recipe->summary : "absent";
}

static const char *index_path(void)
{
    Strs found = dir_glob(arena, below("cache"), "*.index");
    assert_int_equal(found.len, 1);
    return found.items[0];
}

TEST(an_earlier_repository_hides_a_later_one_and_the_toolchain_is_always_there)
{
    put("a/mpich", "summary: from a");
    put("b/mpich", "{summary: from b, provides: mpi}");
    put("b/openmpi", "provides: mpi");
    put("recipes/gcc", "{summary: bundled, provides: c}");
    put("recipes/other", "{summary: other, provides: c}");
    test_file("recipes/repo.yaml", "{format: 1, toolchain: [gcc]}");
    Repos *repos = open_anew("a b");
    assert_string_equal(summary(repos, "mpich"), "from a");
    assert_string_equal(providers(repos, "mpi"), "openmpi");
    assert_string_equal(summary(repos, "gcc"), "bundled");
    assert_string_equal(summary(repos, "other"), "absent");
    assert_string_equal(summary(repos, "../b/mpich"), "absent");
    assert_string_equal(providers(repos, "c"), "gcc");
    assert_string_equal(providers(open_anew("b builtin"), "c"), "gcc other");

    const Recipe *recipe;
    assert_fails(repos_get(repos, "mpihc", &recipe, &err), "'mpich'");
    assert_fails(repos_get(repos, "mpi", &recipe, &err), "provided by: openmpi");
    assert_fails(try_open("nowhere", "cache", &repos), "no repository");
    assert_fails(try_open("a/mpich", "cache", &repos), "directory above");
    test_file("a/repo.yaml", "{format: 2, new_key: x}");
    assert_fails(try_open("a", "cache", &repos), "upgrade");
}

TEST(an_edit_shows_even_with_the_same_size_and_time)
{
    const char *path = put("r/a", "{summary: one, provides: mpi}");
    settle();
    assert_string_equal(providers(open_anew("r"), "mpi"), "a");
    struct stat old;
    assert_int_equal(stat(path, &old), 0);
    assert_ok(file_write(path, str_of("{summary: two, provides: pmi}"), &err));
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){old.st_atim, old.st_mtim}, 0),
                     0);
    settle();
    assert_string_equal(summary(open_anew("r"), "a"), "two");
    assert_string_equal(providers(open_anew("r"), "pmi"), "a");
}

TEST(an_edited_mixin_shows)
{
    test_file("data/mixins/m.yaml", "provides: one");
    put("r/a", "use: m");
    settle();
    assert_string_equal(providers(open_anew("r"), "one"), "a");
    test_file("data/mixins/m.yaml", "provides: two");
    assert_string_equal(providers(open_anew("r"), "two"), "a");
}

TEST(random_edits_are_never_missed)
{
    test_file("r/repo.yaml", "format: 1\n"); /* so that it is a repository even with no recipe */
    enum { PACKAGES = 4 };
    enum { ABSENT, EMPTY_DIRECTORY, PLAIN, PROVIDER, STATES };
    unsigned states[PACKAGES] = {0};
    assert_ok(dir_make(below("r"), &err));
    for (int round = 0; round < 200; round++) {
        unsigned which = test_random(PACKAGES), kind = states[which] = test_random(STATES);
        const char *directory = str_fmt(arena, "r/p%u", which),
                   *stamp = str_fmt(arena, "%03d", round);
        const char *path = put(directory, str_fmt(arena, "{summary: %s, provides: %s}", stamp,
                                                  kind == PROVIDER ? "mpi" : "pmi"));
        if (kind < PLAIN)
            assert_ok(file_remove(kind == ABSENT ? below(directory) : path, &err));
        if (round % 10 == 0)
            settle();
        Strs expected = {0};
        for (unsigned i = 0; i < PACKAGES; i++)
            if (states[i] == PROVIDER)
                vec_push(arena, &expected, str_fmt(arena, "p%u", i));
        Repos *repos = open_anew("r");
        assert_string_equal(summary(repos, path_base(directory)), kind < PLAIN ? "absent" : stamp);
        assert_string_equal(providers(repos, "mpi"), strs_join(arena, expected, " "));
    }
}

TEST(a_trusted_index_owns_up_to_a_wrong_answer)
{
    enum { ENOUGH_FOR_THREADS = 1100 };
    for (int i = 0; i < ENOUGH_FOR_THREADS; i++)
        put(str_fmt(arena, "r/p%d", i), i ? "summary: x" : "provides: mpi");
    settle();
    assert_string_equal(providers(open_anew("r"), "mpi"), "p0");
    for (int edited = 0; edited < 2; edited++) {
        if (edited)
            put("r/p999", "provides: mpi");
        Repos *repos = open_anew("r");
        bool outdated;
        repos_trust_index(repos);
        assert_string_equal(providers(repos, "mpi"), "p0");
        assert_ok(repos_confirm(repos, &outdated, &err));
        assert_int_equal(outdated, edited);
        assert_string_equal(providers(repos, "mpi"), edited ? "p0 p999" : "p0");
    }
}

TEST(only_suspects_are_checked_until_all_providers_are_needed)
{
    for (int i = 0; i < 1100; i++)
        put(str_fmt(arena, "r/p%d", i), i ? "summary: x" : "provides: mpi");
    settle();
    assert_string_equal(providers(open_anew("r"), "mpi"), "p0");
    put("r/p999", "provides: mpi");
    for (int needs_all = 0; needs_all < 2; needs_all++) {
        Repos *repos = open_anew("r");
        bool outdated;
        repos_trust_index(repos);
        assert_true(repos_may_lack_providers(repos));
        repos_suspect(repos, STRS("p1", "absent"));
        assert_string_equal(providers(repos, "mpi"), "p0");
        if (needs_all)
            repos_need_all_providers(repos);
        assert_ok(repos_confirm(repos, &outdated, &err));
        assert_int_equal(outdated, needs_all);
    }
}

TEST(a_broken_recipe_harms_only_those_who_need_it)
{
    put("r/good", "provides: blas");
    put("r/bad", "depends: [blas]\nprovides:\n  - mpi@3\n  - pmi\nnonsense: blas");
    settle();
    for (int run = 0; run < 2; run++) {
        Repos *repos = open_anew("r");
        const Recipe *recipe;
        assert_string_equal(providers(repos, "blas"), "good");
        assert_string_equal(providers(repos, "pmi"), "bad");
        assert_fails(repos_find(repos, "bad", &recipe, &err), "nonsense");
    }
}

TEST(a_current_index_is_not_written_again)
{
    put("r/a", "provides: mpi");
    settle();
    struct stat infos[2];
    for (int run = 0; run < 2; run++) {
        assert_string_equal(providers(open_anew("r"), "mpi"), "a");
        assert_int_equal(stat(index_path(), &infos[run]), 0);
    }
    assert_int_equal(infos[0].st_ino, infos[1].st_ino);
}

TEST(a_damaged_index_changes_no_answer)
{
    put("r/a", "{summary: right, provides: mpi}");
    settle();
    assert_string_equal(providers(open_anew("r"), "mpi"), "a");
    const char *path = index_path();
    Str good;
    assert_ok(file_read(arena, path, &good, &err));
    for (size_t at = 0; at < good.len; at++) {
        char *bad = arena_copy(arena, good.ptr, good.len);
        bad[at] ^= 1;
        assert_ok(file_write(path, (Str){bad, at % 5 ? good.len : at}, &err));
        Repos *repos = open_anew("r");
        assert_string_equal(summary(repos, "a"), "right");
        assert_string_equal(providers(repos, "mpi"), "a");
    }
}

TEST(a_cache_that_cannot_be_written_changes_no_answer)
{
    put("r/a", "provides: mpi");
    put("r/b", "summary: plain");
    test_file("file", "");
    Repos *repos;
    assert_ok(try_open("r", "file/cache", &repos));
    assert_string_equal(providers(repos, "mpi"), "a");
    assert_string_equal(summary(repos, "b"), "plain");
}

TEST_MAIN(CASE(an_earlier_repository_hides_a_later_one_and_the_toolchain_is_always_there),
          CASE(an_edit_shows_even_with_the_same_size_and_time), CASE(an_edited_mixin_shows),
          CASE(random_edits_are_never_missed), CASE(a_trusted_index_owns_up_to_a_wrong_answer),
          CASE(random_edits_are_never_missed),
          CASE(only_suspects_are_checked_until_all_providers_are_needed),
          CASE(a_broken_recipe_harms_only_those_who_need_it),
          CASE(a_current_index_is_not_written_again), CASE(a_damaged_index_changes_no_answer),
          CASE(a_cache_that_cannot_be_written_changes_no_answer))
