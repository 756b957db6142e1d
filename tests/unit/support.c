#include "support.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

Arena *arena;
Err err;

static char *temp_dir;
static uint64_t random_state;

int test_setup(void **state)
{
    (void)state;
    arena = arena_new();
    err = err_new(arena);
    temp_dir = NULL;
    random_state = 0x9e3779b97f4a7c15;
    return 0;
}

int test_teardown(void **state)
{
    (void)state;
    bool removed = !temp_dir || file_remove(temp_dir, &err);
    arena_free(arena);
    return removed ? 0 : -1;
}

static const char *error_text(void)
{
    return str_fmt(arena, "%s: %s\n%s\n%s", loc_text(arena, err.loc),
                   err.message ? err.message : "", err.detail ? err.detail : "",
                   err.hint ? err.hint : "");
}

void test_fail(const char *file, int line, const char *what)
{
    print_error("%s\n%s\n", what, error_text());
    _fail(file, line);
    abort();
}

void test_expect_failure(const char *file, int line, bool succeeded, const char *part)
{
    if (succeeded)
        test_fail(file, line, str_fmt(arena, "expected a failure with '%s'", part));
    if (!strstr(error_text(), part))
        test_fail(file, line, str_fmt(arena, "expected '%s' in this error:", part));
}

const char *test_dir(void)
{
    if (!temp_dir) {
        const char *parent = env_get("TMPDIR");
        temp_dir = path_join(arena, parent ? parent : "/tmp", "hpcpkg-test-XXXXXX");
        assert_non_null(mkdtemp(temp_dir));
    }
    return temp_dir;
}

const char *test_file(const char *relative, const char *content)
{
    const char *path = path_join(arena, test_dir(), relative);
    assert_ok(dir_make(path_dir(arena, path), &err));
    assert_ok(file_write(path, str_of(content), &err));
    return path;
}

const char *test_source_root(void)
{
    /* Tests are built as build/KIND/tests/unit/NAME. */
    const char *self = file_real_path(arena, "/proc/self/exe");
    return path_absolute(arena, path_join(arena, self, "../../../../.."));
}

uint32_t test_random(uint32_t bound)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 33) % bound;
}
