#include "store_support.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

Node *test_node(const char *name, const char *version, Node *below)
{
    Node *node = arena_make(arena, Node);
    node->name = name;
    assert_ok(version_parse(arena, str_of(version), &node->version, &err));
    if (below)
        vec_push(arena, &node->edges, (Edge){.node = below, .types = DEP_BUILD | DEP_LINK});
    node_seal(arena, node);
    return node;
}

Store *test_store(const char *relative, const Notices *notices)
{
    Store *store;
    assert_ok(store_open(arena, path_join(arena, test_dir(), relative), notices, &store, &err));
    return store;
}

void test_finish(Store *store, Node *node, const SealOptions *options)
{
    assert_ok(store_seal(store, node, options, &err));
    assert_ok(store_sync(store, node, &err));
    assert_ok(store_record(store, node, &err));
}

void test_commit(Store *store, Node *node, bool is_explicit)
{
    assert_ok(store_begin(store, node, &err));
    const char *file = path_join(arena, store_build_prefix(store, node), "file");
    assert_ok(file_write(file, str_of(node->name), &err));
    test_finish(store, node, &(SealOptions){.is_explicit = is_explicit});
}

bool test_has(const Store *store, const Node *node)
{
    bool is_installed;
    assert_ok(store_has(store, node, &is_installed, &err));
    return is_installed;
}

const char *test_read(const char *path)
{
    Str content;
    assert_ok(file_read(arena, path, &content, &err));
    return content.ptr;
}

const char *test_output(Strs argv)
{
    Captured done;
    assert_ok(process_capture(arena, &(Command){.argv = argv}, 120, &done, &err));
    if (done.status != 0)
        test_fail(__FILE__, __LINE__,
                  str_fmt(arena, "%s\n%s", command_text(arena, argv), done.errors));
    return done.out;
}

static void append_line(void *buf, NoticeLevel level, const char *text)
{
    (void)level;
    buf_fmt(buf, "%s\n", text);
}

Notices test_notices(Buf *buf)
{
    *buf = (Buf){.arena = arena};
    return (Notices){append_line, buf};
}
