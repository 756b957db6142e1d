/* What the tests of the store and of relocation share. */
#pragma once

#include "store/store.h"
#include "support.h"

/* A sealed node; `below` (or NULL) is linked to it. */
Node *test_node(const char *name, const char *version, Node *below);
/* Opens the store test_dir/`relative`. The caller closes it. */
Store *test_store(const char *relative, const Notices *notices);
/* Makes an install of the prefix that the test has filled since store_begin. */
void test_finish(Store *store, Node *node, const SealOptions *options);
/* Installs a prefix that holds one file, without indexing it. */
void test_commit(Store *store, Node *node, bool is_explicit);
bool test_has(const Store *store, const Node *node);
const char *test_read(const char *path);
/* Runs a command that has to succeed, for its output. */
const char *test_output(Strs argv);
/* Appends each message to `buf`. */
Notices test_notices(Buf *buf);
