/* Real programs are built through the alias, committed, and moved to other stores. */
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "binary/elf.h"
#include "binary/path_search.h"
#include "store/manifest.h"
#include "store_support.h"

#include <unistd.h>

/* The store of a home of 200 characters. */
static Store *longest_store(const Notices *notices)
{
    return test_store(str_fmt(arena, "%0*d/store", 199 - (int)strlen(test_dir()), 0), notices);
}

static const char *in_prefix(Store *store, const Node *node, const char *relative)
{
    return path_join(arena, store_prefix(store, node), relative);
}

/* In `script`, $PREFIX is the node's prefix, and $BELOW that of its dependency. */
static void run_build(Store *store, Node *node, const char *script)
{
    const char *below = node->edges.len ? store_build_prefix(store, node->edges.items[0].node) : "";
    assert_ok(store_begin(store, node, &err));
    test_output(STRS("sh", "-ec",
                     str_fmt(arena, "PREFIX=$1 BELOW=$2; cd $0; mkdir $1/lib $1/bin\n%s", script),
                     test_dir(), store_build_prefix(store, node), below));
}

static void build(Store *store, Node *node, const char *script)
{
    run_build(store, node, script);
    test_finish(store, node, &(SealOptions){.is_explicit = false});
}

static void unpack(Store *from, Store *to, Node *node)
{
    assert_ok(store_begin(to, node, &err));
    test_output(STRS("cp", "-a", in_prefix(from, node, "."), store_prefix(to, node)));
    assert_ok(file_remove(store_prefix(from, node), &err));
    assert_ok(file_remove(in_prefix(to, node, PREFIX_RECORD), &err));
}

static void move(Store *from, Store *to, Node *node)
{
    Strs differences;
    unpack(from, to, node);
    assert_ok(store_adopt(to, node, store_prefix(to, node), false, &err));
    assert_ok(manifest_verify(arena, store_prefix(to, node), &differences, &err));
    assert_int_equal(differences.len, 0);
}

static ElfFile read_elf(const char *path)
{
    Str bytes;
    ElfFile elf;
    assert_ok(file_read(arena, path, &bytes, &err) && elf_read(arena, bytes, &elf, &err));
    return elf;
}

static const char *rpath_of(const char *path)
{
    ElfFile elf = read_elf(path);
    ElfDynamic dynamic;
    assert_ok(elf_dynamic(arena, &elf, &dynamic, &err));
    return dynamic.rpath.text ? dynamic.rpath.text : dynamic.runpath.text;
}

static const char PROGRAM[] =
    "#include <stdio.h>\n#include <string.h>\n"
    "int lib(void);\n"
    "static const char path[] = PREFIX \"/data\";\n"
    "const char *volatile whole = path, *volatile tail = path + sizeof path - 5;\n"
    "int main(void) { printf(\"%d %s %d %d\", lib(), tail, strlen(whole) == sizeof path - 1,\n"
    "                        fopen(whole, \"r\") != NULL); }\n";

static void check_program(Store *store, Node *top, Node *base)
{
    assert_string_equal(test_output(STRS(in_prefix(store, top, "bin/program"))), "42 data 1 1");
    assert_string_equal(
        rpath_of(in_prefix(store, top, "bin/program")),
        str_fmt(arena, "%s:%s", in_prefix(store, top, "lib"), in_prefix(store, base, "lib")));
    assert_string_equal(test_read(in_prefix(store, top, "data")),
                        str_fmt(arena, "-L%s/lib\n", store_prefix(store, base)));
    assert_string_equal(file_link_target(arena, in_prefix(store, top, "lib/link")),
                        in_prefix(store, base, "lib"));
    struct stat program, twin, data;
    assert_int_equal(stat(in_prefix(store, top, "bin/program"), &program), 0);
    assert_int_equal(stat(in_prefix(store, top, "bin/twin"), &twin), 0);
    assert_int_equal(stat(in_prefix(store, top, "data"), &data), 0);
    assert_int_equal(program.st_ino, twin.st_ino);
    assert_int_equal(program.st_mode & 07777, 0555);
    assert_int_equal(data.st_mode & 07777, 0444);
    assert_int_equal(data.st_mtime, 1000000);
}

/* The function is called `lib` so that the linker keeps its name in the tail of the RPATH. */
TEST(a_program_runs_after_each_move_between_short_and_long_roots)
{
    Store *stores[] = {test_store("s", NULL), longest_store(NULL), test_store("t", NULL)};
    Node *base = test_node("base", "1", NULL), *top = test_node("top", "1", base);
    test_file("base.c", "int lib(void) { return 42; }");
    test_file("top.c", PROGRAM);
    build(stores[0], base, "cc -shared -fPIC base.c -o $PREFIX/lib/libbase.so");
    build(stores[0], top,
          "cc -g top.c -DPREFIX=\\\"$PREFIX\\\" -o $PREFIX/bin/program -L$BELOW/lib -lbase"
          "  -Wl,-rpath,$PREFIX/lib:$BELOW/lib:$(realpath $BELOW/lib)\n"
          "cd $PREFIX; ln bin/program bin/twin; ln -s $BELOW/lib lib/link\n"
          "echo -L$BELOW/lib >data; touch -d @1000000 data\n"
          "chmod 555 bin/program lib .; chmod 444 data");
    check_program(stores[0], top, base);
    assert_string_equal(
        test_output(STRS("sh", "-c", "! grep -rl /.store/ $0", store_prefix(stores[0], top))), "");
    for (size_t i = 1; i < COUNT_OF(stores); i++) {
        move(stores[i - 1], stores[i], base);
        move(stores[i - 1], stores[i], top);
        check_program(stores[i], top, base);
    }
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        store_close(stores[i]);
}

TEST(a_script_runs_when_its_first_line_outgrows_the_kernels_limit)
{
    Store *stores[] = {test_store("s", NULL), longest_store(NULL), test_store("t", NULL)};
    Node *node = test_node("interpreters", "1.0", NULL);
    build(stores[0], node,
          "cd $PREFIX/bin; ln -s /bin/sh /usr/bin/perl /usr/bin/python3 .\n"
          "printf '%s\\n' \"#!$PREFIX/bin/sh -e\" 'echo \"$1,$#\"' >a\n"
          "printf '%s\\n' \"#!$PREFIX/bin/perl -l\" 'print \"$ARGV[0],\", 0+@ARGV' >b\n"
          "printf '%s\\n' \"#!$PREFIX/bin/python3\" 'from sys import argv as a' "
          "'print(f\"{a[1]},{len(a)-1}\")' >c\n"
          "chmod +x a b c");
    for (size_t i = 0; i < COUNT_OF(stores); i++) {
        if (i)
            move(stores[i - 1], stores[i], node);
        for (const char *name = "abc"; *name; name++) {
            const char *script = in_prefix(stores[i], node, str_fmt(arena, "bin/%c", *name));
            const char *direct = str_fmt(arena, "#!%s", store_prefix(stores[i], node));
            assert_string_equal(test_output(STRS(script, "x *", "y")), "x *,2\n");
            assert_int_equal(str_starts(test_read(script), direct), i != 1);
        }
    }
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        store_close(stores[i]);
}

TEST(a_resolved_path_moves_as_far_as_its_room_allows)
{
    Store *built = test_store("middle", NULL), *shorter = test_store("s", NULL),
          *longer = longest_store(NULL);
    Node *node = test_node("a", "1", NULL);
    test_file("a.c", "int puts(const char *); int main(void) { puts(WHERE); }");
    build(built, node, "cc a.c -DWHERE=\\\"$(realpath $PREFIX)\\\" -o $PREFIX/bin/a");
    move(built, shorter, node);
    assert_string_equal(test_output(STRS(in_prefix(shorter, node, "bin/a"))),
                        str_fmt(arena, "/////%s\n", store_prefix(shorter, node)));
    unpack(shorter, longer, node);
    assert_fails(store_adopt(longer, node, store_prefix(longer, node), false, &err),
                 "bin/a has room for");
    assert_false(test_has(longer, node));
    store_close(built);
    store_close(shorter);
    store_close(longer);
}

TEST(an_rpath_without_slack_still_moves_to_a_root_as_long_or_shorter)
{
    const char *const roots[] = {"abcdefgh", "hgfedcba", "abcdef", "a", "abcdefg"};
    Node *base = test_node("base", "1", NULL), *top = test_node("top", "1", base);
    Store *store = test_store(roots[0], NULL);
    test_file("base.c", "int lib(void) { return 0; }");
    test_file("top.c", "int lib(void); int main(void) { return lib(); }");
    build(store, base, "cc -shared -fPIC base.c -o $PREFIX/lib/libbase.so");
    build(store, top,
          "cc top.c -o $PREFIX/bin/a -L$BELOW/lib -lbase -Wl,-rpath,$(realpath $BELOW/lib)");
    for (size_t i = 1; i < COUNT_OF(roots); i++) {
        Store *next = test_store(roots[i], NULL);
        move(store, next, base);
        move(store, next, top);
        assert_string_equal(test_output(STRS(in_prefix(next, top, "bin/a"))), "");
        store_close(store);
        store = next;
    }
    store_close(store);
}

TEST(an_external_may_sit_elsewhere)
{
    Store *from = test_store("s", NULL), *to = test_store("t", NULL);
    Node *external = test_node("tool", "1", NULL), *node = test_node("a", "1", external);
    const char *old = external->external = path_join(arena, test_dir(), "opt");
    const char *new = path_join(arena, test_dir(), "somewhere-else");
    test_file("opt/tool.c", "int tool(void) { return 0; }");
    test_file("a.c",
              "int tool(void); const char *flags = FLAGS; int main(void) { return tool(); }");
    build(from, node,
          "cc -shared -fPIC $BELOW/tool.c -o $BELOW/libtool.so\n"
          "cc a.c -DFLAGS=\\\"-I$BELOW\\\" -o $PREFIX/bin/a -L$BELOW -ltool "
          "-Wl,-rpath,$BELOW:$PREFIX/lib\n"
          "printf %s \"-I$BELOW/include ${BELOW}ion /other$BELOW\" >$PREFIX/flags");
    test_output(STRS("mv", old, new));
    external->external = new;
    move(from, to, node);
    test_output(STRS(in_prefix(to, node, "bin/a")));
    assert_string_equal(test_read(in_prefix(to, node, "flags")),
                        str_fmt(arena, "-I%s/include %sion /other%s", new, old, old));
    /* The compiled-in flag has no room, and is only ever printed. */
    assert_non_null(strstr(test_output(STRS("strings", in_prefix(to, node, "bin/a"))),
                           str_fmt(arena, "-I%s", old)));
    store_close(from);
    store_close(to);
}

static size_t count_in_file(const char *path, const char *text)
{
    Str bytes;
    assert_ok(file_read(arena, path, &bytes, &err));
    size_t count = 0;
    for (size_t at = 0; at + strlen(text) <= bytes.len; at++)
        count += memcmp(bytes.ptr + at, text, strlen(text)) == 0;
    return count;
}

TEST(device_sections_are_left_alone_in_objects_and_archives)
{
    Store *store = test_store("s", NULL);
    Node *node = test_node("a", "1", NULL);
    test_file("a.c", "const char host[] = P;\n"
                     "__attribute__((section(\".nv_fatbin\"))) const char cuda[] = P;\n"
                     "__attribute__((section(\".hip_fatbin\"))) const char hip[] = P;\n");
    build(store, node,
          "cc -c a.c -DP=\\\"$PREFIX\\\"; cp a.o $PREFIX/lib; ar rc $PREFIX/lib/liba.a a.o");
    for (const char *const *file = (const char *[]){"lib/a.o", "lib/liba.a", NULL}; *file; file++) {
        const char *path = in_prefix(store, node, *file);
        assert_int_equal(count_in_file(path, store_build_prefix(store, node)), 2);
        assert_int_equal(count_in_file(path, store_prefix(store, node)), 1);
    }
    store_close(store);
}

TEST(a_cuda_library_loads_after_a_move_with_its_device_code_unchanged)
{
    if (!process_which(arena, "nvcc", env_get("PATH")))
        skip();
    Store *from = test_store("s", NULL), *to = longest_store(NULL);
    Node *node = test_node("a", "1", NULL);
    test_file("a.cu", "__device__ char kept[] = P;\n"
                      "__global__ void kernel(char **out) { *out = kept; }\n"
                      "extern \"C\" const char *where() { return P; }\n");
    test_file("a.c",
              "const char *where(void); int puts(const char *); int main(void) { puts(where()); }");
    run_build(from, node,
              "nvcc -arch=sm_90 --no-compress -shared -Xcompiler -fPIC -DP=\\\"$PREFIX\\\" a.cu -o "
              "$PREFIX/lib/liba.so\n"
              "cc a.c -o $PREFIX/bin/a -L$PREFIX/lib -la -Wl,-rpath,$PREFIX/lib");
    ElfFile before = read_elf(in_prefix(from, node, "lib/liba.so"));
    test_finish(from, node, &(SealOptions){.is_explicit = false});
    move(from, to, node);
    ElfFile after = read_elf(in_prefix(to, node, "lib/liba.so"));
    const ElfSection *old = elf_section(&before, ".nv_fatbin"),
                     *new = elf_section(&after, ".nv_fatbin");
    assert_non_null(memmem(old->data.ptr, old->data.len, "/.store/", strlen("/.store/")));
    assert_int_equal(old->offset, new->offset);
    assert_memory_equal(old->data.ptr, new->data.ptr, old->data.len);
    assert_true(str_ends(test_output(STRS(in_prefix(to, node, "bin/a"))),
                         str_fmt(arena, "/%s\n", store_prefix(to, node))));
    store_close(from);
    store_close(to);
}

TEST(a_site_that_lies_outside_its_file_or_prefix_is_refused)
{
    const char *outside = test_file("outside/file", "/old"),
               *prefix = path_dir(arena, test_file("prefix/file", "/old"));
    assert_int_equal(symlink("../outside", path_join(arena, prefix, "dir")), 0);
    assert_int_equal(symlink(outside, path_join(arena, prefix, "link")), 0);
    PathMove to_new = {"key", "/old", "/new", false};
    Site bad[] = {
        {.file = "dir/file", .kind = SITE_TEXT},
        {.file = "link", .kind = SITE_TEXT},
        {.file = "file", .kind = SITE_STRING, .offset = 1, .room = 4, .key = "key"},
        {.file = "file", .kind = SITE_RPATH, .offset = UINT64_MAX, .room = 4},
        {.file = "file", .kind = SITE_RPATH, .room = 4, .tail = 5},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(
            relocate_sites(prefix, (Sites){&bad[i], 1, 1}, (PathMoves){&to_new, 1, 1}, &err),
            "does not match");
    assert_string_equal(test_read(outside), "/old");
}

TEST(replacing_directories_in_random_text_changes_them_and_nothing_else)
{
    static const char *const pieces[][2] = {
        {"/a/b", "/x"},     {"/a/b/lib", "/x/lib"},
        {"-L/a/b", "-L/x"}, {"/a/b/c/d", "/a/b/d"},
        {"/a/bc", "/a/bc"}, {"/z/a/b", "/z/a/b"},
        {"/q", "/a/b/c"},   {"file:///q", "file:///a/b/c"},
    };
    PathMove moves[] = {
        {"1", "/a/b", "/x", false}, {"2", "/a/b/c", "/a/b", false}, {"3", "/q", "/a/b/c", false}};
    PathSearch search = path_search_new(arena, (PathMoves){moves, COUNT_OF(moves), 0});
    for (int round = 0; round < 500; round++) {
        Buf text = {.arena = arena}, expected = {.arena = arena};
        for (uint32_t count = test_random(8); count; count--) {
            const char *const *piece = pieces[test_random(COUNT_OF(pieces))];
            const char *gap =
                count > 1 ? (const char *[]){" ", ":", "\n", "\""}[test_random(4)] : "";
            buf_fmt(&text, "%s%s", piece[0], gap);
            buf_fmt(&expected, "%s%s", piece[1], gap);
        }
        assert_string_equal(path_search_replace(arena, &search, str_of(buf_text(&text))).ptr,
                            buf_text(&expected));
    }
}

TEST_MAIN(CASE(a_program_runs_after_each_move_between_short_and_long_roots),
          CASE(a_script_runs_when_its_first_line_outgrows_the_kernels_limit),
          CASE(a_resolved_path_moves_as_far_as_its_room_allows),
          CASE(an_rpath_without_slack_still_moves_to_a_root_as_long_or_shorter),
          CASE(an_external_may_sit_elsewhere),
          CASE(device_sections_are_left_alone_in_objects_and_archives),
          CASE(a_cuda_library_loads_after_a_move_with_its_device_code_unchanged),
          CASE(a_site_that_lies_outside_its_file_or_prefix_is_refused),
          CASE(replacing_directories_in_random_text_changes_them_and_nothing_else))
