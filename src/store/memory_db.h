/* An SQLite database whose file is a block of memory. sqlite3_serialize would do the same, but the
 * SQLite of RHEL 8 and 9 is built without it. */
#pragma once

#include "base/str.h"

struct sqlite3;

/* Opens a copy of `content`, which is a database file or empty. NULL on failure. */
struct sqlite3 *memory_db_open(Str content);
/* The file as of the last commit. It is valid until the database is changed or closed. */
Str memory_db_content(struct sqlite3 *db);
