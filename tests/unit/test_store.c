#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "store/manifest.h"
#include "store_support.h"

#include <signal.h>
#include <unistd.h>

static const char *in_test_dir(const char *relative)
{
    return path_join(arena, test_dir(), relative);
}

static void install(Store *store, Node *node, bool is_explicit)
{
    test_commit(store, node, is_explicit);
    assert_ok(store_index(store, node, &err));
}

/* "a@2* a@1 b@1", with a star on what is explicit. */
static const char *listing_of(Store *store, const char *name)
{
    Installs installs;
    Strs words = {0};
    assert_ok(store_list(store, name, &installs, &err));
    vec_each (each, &installs)
        vec_push(arena, &words,
                 str_fmt(arena, "%s@%s%s", each->node->name, each->node->version.text,
                         each->is_explicit ? "*" : ""));
    return strs_join(arena, words, " ");
}

/* As another process would see it. */
static const char *listing(const char *name)
{
    Store *store = test_store("store", NULL);
    const char *text = listing_of(store, name);
    store_close(store);
    return text;
}

static Node *fill_store(void)
{
    Store *store = test_store("store", NULL);
    Node *base = test_node("a-b", "1", NULL), *top = test_node("a", "1.10", base);
    install(store, base, false);
    install(store, test_node("a", "1.9", base), false);
    install(store, top, true);
    store_close(store);
    return top;
}

TEST(an_absent_store_is_empty_and_stays_absent)
{
    assert_string_equal(listing(NULL), "");
    assert_string_equal(listing("a"), "");
    assert_false(file_exists(in_test_dir("store")));
}

TEST(a_store_that_was_absent_is_found_later_and_success_leaves_no_error)
{
    Store *store = test_store("store", NULL);
    Strs removed;
    assert_string_equal(listing_of(store, "a"), "");
    assert_ok(store_sweep(store, &removed, &err));
    assert_int_equal(err.kind, ERR_NONE);
    fill_store();
    assert_ok(file_remove(in_test_dir("store/.store/pending"), &err));
    assert_string_equal(listing_of(store, "a"), "a@1.10* a@1.9");
    assert_int_equal(err.kind, ERR_NONE);
    store_close(store);
}

TEST(lists_by_name_and_hash_with_shared_nodes)
{
    Node *top = fill_store();
    assert_string_equal(listing(NULL), "a@1.10* a@1.9 a-b@1");
    assert_string_equal(listing("a"), "a@1.10* a@1.9");
    Store *store = test_store("store", NULL);
    Installs all, found;
    assert_ok(store_list(store, NULL, &all, &err));
    assert_ptr_equal(all.items[0].node->edges.items[0].node, all.items[2].node);
    assert_ptr_equal(all.items[1].node->edges.items[0].node, all.items[2].node);
    assert_ok(store_list_by_hash(store, str_slice(arena, top->hash, 7), &found, &err));
    assert_int_equal(found.len, 1);
    assert_string_equal(found.items[0].prefix,
                        in_test_dir(str_fmt(arena, "store/a-1.10-%s", top->hash)));
    assert_ok(store_mark_explicit(store, top, false, &err));
    assert_string_equal(listing_of(store, "a"), "a@1.10 a@1.9");
    store_close(store);
}

TEST(a_lost_or_cut_index_is_rebuilt_and_no_prefix_is_touched)
{
    fill_store();
    const char *index = in_test_dir("store/.store/index.db");
    const char *times[] = {"find",      in_test_dir("store"),
                           "-mindepth", "1",
                           "-name",     ".store",
                           "-prune",    "-o",
                           "-printf",   "%p %C@\n"};
    Strs list_times = {times, COUNT_OF(times), 0};
    const char *before = test_output(list_times);
    struct stat whole, rebuilt;
    assert_int_equal(stat(index, &whole), 0);
    for (off_t size = -1; size < whole.st_size; size += size < 1 ? 1 : 511) {
        assert_int_equal(size < 0 ? unlink(index) : truncate(index, size), 0);
        assert_string_equal(listing("a"), "a@1.10* a@1.9");
        assert_int_equal(stat(index, &rebuilt), 0);
        assert_int_equal(rebuilt.st_size, whole.st_size);
    }
    assert_string_equal(test_output(list_times), before);
}

TEST(listing_everything_mends_an_index_from_an_old_backup)
{
    fill_store();
    assert_ok(file_copy(in_test_dir("store/.store/index.db"), in_test_dir("old.db"), &err));
    Store *store = test_store("store", NULL);
    install(store, test_node("c", "1", NULL), false);
    store_close(store);
    assert_ok(file_copy(in_test_dir("old.db"), in_test_dir("store/.store/index.db"), &err));
    assert_string_equal(listing(NULL), "a@1.10* a@1.9 a-b@1 c@1");
    assert_string_equal(listing("c"), "c@1");
}

TEST(a_kill_before_the_record_leaves_nothing_and_one_after_loses_nothing)
{
    fill_store();
    Node *done = test_node("done", "1", NULL), *half = test_node("half", "1", NULL);
    pid_t child = fork();
    if (child == 0) {
        Store *store = test_store("store", NULL);
        test_commit(store, done, true);
        assert_ok(store_begin(store, half, &err));
        /* As a build does that copies the whole of a dependency. */
        assert_ok(file_copy(store_prefix(store, done), store_prefix(store, half), &err));
        raise(SIGKILL);
    }
    assert_int_equal(process_wait(child), 128 + SIGKILL);
    assert_string_equal(listing("done"), "done@1*");
    assert_string_equal(listing("half"), "");

    Store *store = test_store("store", NULL);
    size_t count;
    Strs swept;
    assert_false(test_has(store, half));
    assert_ok(store_reindex(store, &count, &err));
    assert_int_equal(count, 4);
    assert_ok(store_sweep(store, &swept, &err));
    assert_int_equal(swept.len, 1);
    assert_false(file_exists(store_prefix(store, half)));
    install(store, half, false);
    assert_string_equal(listing(NULL), "a@1.10* a@1.9 a-b@1 done@1* half@1");
    store_close(store);
}

TEST(a_prefix_deleted_by_hand_is_not_listed)
{
    Node *top = fill_store();
    Store *store = test_store("store", NULL);
    assert_string_equal(listing_of(store, "a"), "a@1.10* a@1.9");
    assert_ok(file_remove(store_prefix(store, top), &err));
    assert_false(test_has(store, top));
    assert_string_equal(listing_of(store, "a"), "a@1.9");
    assert_string_equal(listing("a"), "a@1.9");
    store_close(store);
}

TEST(a_damaged_record_gets_a_warning_and_hides_no_other)
{
    Node *top = fill_store();
    Buf said;
    Notices notices = test_notices(&said);
    Store *store = test_store("store", &notices);
    assert_int_equal(truncate(path_join(arena, store_prefix(store, top), PREFIX_RECORD), 0), 0);
    assert_string_equal(listing_of(store, "a"), "a@1.9");
    assert_non_null(strstr(buf_text(&said), "install.json"));
    assert_false(test_has(store, top));
    store_close(store);
}

TEST(a_newer_format_is_refused)
{
    test_file("store/.store/format", "2\n");
    Store *store;
    assert_fails(store_open(arena, in_test_dir("store"), NULL, &store, &err), "has format 2");
    assert_int_equal(dir_glob(arena, in_test_dir("store/.store"), "*").len, 1);
}

TEST(a_path_that_builds_cannot_carry_is_refused)
{
    for (const char *c = " \t\n'\"$:;,=#%&*()\\`"; *c; c++) {
        const char *name = str_fmt(arena, "a%cb", *c);
        Store *store = test_store(name, NULL);
        assert_fails(store_prepare(store, &err), "set HPCPKG_HOME");
        assert_false(file_exists(in_test_dir(name)));
        store_close(store);
    }
    test_file("with space/file", "");
    assert_int_equal(symlink("with space", in_test_dir("plain")), 0);
    Store *store = test_store("plain/store", NULL);
    assert_fails(store_prepare(store, &err), "contains a space");
    store_close(store);
}

TEST(a_read_only_store_can_be_read_without_an_index_and_names_the_remedy)
{
    enum { NOBODY = 65534 };
    Node *top = fill_store();
    assert_ok(file_remove(in_test_dir("store/.store/index.db"), &err));
    test_output(STRS("chmod", "-R", "a+rX,a-w", test_dir()));
    bool is_root = geteuid() == 0;
    if (is_root && seteuid(NOBODY) != 0)
        skip();
    Store *store = test_store("store", NULL);
    StoreLock *use, *change;
    const char *listed = listing_of(store, "a");
    bool can_use = store_try_lock(store, top, STORE_LOCK_USE, &use, &err) && use;
    bool can_change = store_try_lock(store, top, STORE_LOCK_CHANGE, &change, &err);
    store_close(store);
    assert_true(!is_root || seteuid(0) == 0);
    assert_string_equal(listed, "a@1.10* a@1.9");
    assert_true(can_use);
    assert_fails(can_change, in_test_dir("store"));
    assert_fails(can_change, "upstreams:");
}

static StoreLock *try_lock(Store *store, const Node *node, StoreLockMode mode)
{
    StoreLock *lock;
    assert_ok(store_try_lock(store, node, mode, &lock, &err));
    return lock;
}

TEST(a_change_lock_can_become_a_use_lock_without_a_gap)
{
    Store *mine = test_store("store", NULL), *other = test_store("store", NULL);
    Node *node = test_node("a", "1", NULL);
    StoreLock *change = try_lock(mine, node, STORE_LOCK_CHANGE);
    StoreLock *use = try_lock(mine, node, STORE_LOCK_USE);
    assert_true(change && use);
    assert_null(try_lock(other, node, STORE_LOCK_USE));
    store_unlock(change);
    assert_null(try_lock(other, node, STORE_LOCK_CHANGE));
    assert_non_null(try_lock(other, node, STORE_LOCK_USE));
    store_unlock(use);
    assert_non_null(try_lock(other, node, STORE_LOCK_CHANGE));
    store_close(mine);
    store_close(other);
}

TEST(an_upstream_is_used_and_never_changed)
{
    Node *top = fill_store(), *own = test_node("own", "1", top);
    assert_ok(file_remove(in_test_dir("store/.store/index.db"), &err));
    Store *store = test_store("mine", NULL);
    assert_ok(store_add_upstream(store, "site", in_test_dir("store"), &err));
    assert_true(test_has(store, top));
    assert_true(path_within(store_prefix(store, top), in_test_dir("store")));
    assert_ok(store_begin(store, own, &err));
    const char *file = path_join(arena, store_prefix(store, own), "where");
    assert_ok(file_write(file, str_of(store_build_prefix(store, top)), &err));
    test_finish(store, own, &(SealOptions){.is_explicit = true});
    assert_string_equal(test_read(file), store_prefix(store, top));
    assert_ok(store_mark_explicit(store, top, false, &err));
    assert_string_equal(listing_of(store, NULL), "a@1.10* a@1.9 a-b@1 own@1*");
    assert_fails(store_remove(store, top, &err), "upstream site");
    assert_false(file_exists(in_test_dir("store/.store/index.db")));
    store_close(store);
}

TEST(verify_names_each_difference)
{
    Store *store = test_store("store", NULL);
    Node *node = test_node("a", "1", NULL);
    assert_ok(store_begin(store, node, &err));
    const char *prefix = store_prefix(store, node);
    test_output(STRS(
        "sh", "-c",
        "cd $0; echo 1 | tee edited gone mode 'odd\n\xff'; chmod 644 mode; ln -s a link", prefix));
    test_finish(store, node, &(SealOptions){test_file("log", "built\n"), .is_explicit = true});
    assert_string_equal(test_read(path_join(arena, prefix, PREFIX_LOG)), "built\n");
    Strs found;
    assert_ok(manifest_verify(arena, prefix, &found, &err));
    assert_int_equal(found.len, 0);
    test_output(STRS("sh", "-c",
                     "cd $0; echo 2 | tee edited new; rm gone; chmod 600 mode; ln -sf b link",
                     prefix));
    assert_ok(manifest_verify(arena, prefix, &found, &err));
    assert_string_equal(strs_join(arena, found, "; "),
                        "edited: content changed; gone: missing; link: pointed to a, points to b; "
                        "mode: mode was 0644, is 0600; new: added");
    store_close(store);
}

TEST(random_changes_by_several_writers_agree_with_a_model)
{
    enum { PACKAGES = 8, WRITERS = 3, STEPS = 300 };
    Store *writers[WRITERS];
    bool is_installed[PACKAGES] = {0};
    for (int i = 0; i < WRITERS; i++)
        writers[i] = test_store("store", NULL);
    for (int step = 0; step < STEPS; step++) {
        Store *store = writers[test_random(WRITERS)];
        uint32_t which = test_random(PACKAGES), action = test_random(9);
        Node *node = test_node(str_fmt(arena, "p%u", which), "1", NULL);
        if (action < 2)
            install(store, node, false);
        else if (action < 4)
            test_commit(store, node, false);
        else if (action < 5)
            assert_ok(store_begin(store, node, &err));
        else if (action < 7)
            assert_ok(store_remove(store, node, &err));
        else
            assert_ok(file_remove(action < 8 ? store_prefix(store, node)
                                             : in_test_dir("store/.store/index.db"),
                                  &err));
        is_installed[which] = action < 4 || (action == 8 && is_installed[which]);
        for (int i = 0; i < PACKAGES; i++)
            assert_int_equal(*listing_of(writers[test_random(WRITERS)], str_fmt(arena, "p%d", i)) !=
                                 0,
                             is_installed[i]);
    }
    for (int i = 0; i < WRITERS; i++)
        store_close(writers[i]);
}

TEST_MAIN(CASE(an_absent_store_is_empty_and_stays_absent),
          CASE(a_store_that_was_absent_is_found_later_and_success_leaves_no_error),
          CASE(lists_by_name_and_hash_with_shared_nodes),
          CASE(a_lost_or_cut_index_is_rebuilt_and_no_prefix_is_touched),
          CASE(listing_everything_mends_an_index_from_an_old_backup),
          CASE(a_kill_before_the_record_leaves_nothing_and_one_after_loses_nothing),
          CASE(a_prefix_deleted_by_hand_is_not_listed),
          CASE(a_damaged_record_gets_a_warning_and_hides_no_other), CASE(a_newer_format_is_refused),
          CASE(a_path_that_builds_cannot_carry_is_refused),
          CASE(a_read_only_store_can_be_read_without_an_index_and_names_the_remedy),
          CASE(a_change_lock_can_become_a_use_lock_without_a_gap),
          CASE(an_upstream_is_used_and_never_changed), CASE(verify_names_each_difference),
          CASE(random_changes_by_several_writers_agree_with_a_model))
