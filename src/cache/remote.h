/* The storage behind a cache, with a table of operations for each kind. Errors do not name the
 * cache, and never contain a secret. */
#pragma once

#include "cache/entry.h"
#include "fetch/http.h"
#include "fetch/url.h"

typedef enum {
    OBJECT_INDEX,
    OBJECT_ENTRY,
    OBJECT_BLOB,
    OBJECT_LITTER, /* a temporary file that a killed push left among the blobs */
} ObjectKind;

typedef struct {
    ObjectKind kind;
    const char *name;   /* of an entry's package */
    const char *id;     /* an entry's hash, a blob's SHA-256, the file name of litter */
    uint64_t size;      /* of a blob */
    long modified;      /* of a listed blob */
    const char *family; /* of the CPU target of an entry that is to be written */
} Object;
typedef VEC(Object) Objects;

typedef struct Remote Remote;

typedef struct {
    /* Reads settings and credentials. It contacts nothing. */
    bool (*open)(Remote *remote, Err *err);
    /* An index or an entry; `out->ptr` is NULL if it is absent. */
    bool (*read)(Remote *remote, const Object *object, Str *out, Err *err);
    /* A blob, into an empty file. It stops soon after the size that the blob should have. */
    bool (*download)(Remote *remote, const Object *blob, int fd, bool *found, Err *err);
    bool (*has)(Remote *remote, const Object *blob, bool *found, Err *err);

    /* The rest are NULL where a remote is read-only. */
    /* Entries or blobs. `name` may narrow a list of entries, if `lists_quickly`. */
    bool (*list)(Remote *remote, ObjectKind kind, const char *name, Objects *out, Err *err);
    /* An index or an entry, atomically. `archives` are those that an entry names. */
    bool (*write)(Remote *remote, const Object *object, Str text, Archives archives, Err *err);
    /* Uploads a blob from a file in the remote's `spool`. It may move or remove that file. */
    bool (*upload)(Remote *remote, const Object *blob, const char *path, Err *err);
    bool (*remove)(Remote *remote, const Object *object, Err *err);

    bool lists_quickly; /* so that readers have no use for the index */
    bool keeps_index;
} RemoteOps;

struct Remote {
    Arena *arena;
    const Config *config;
    const Notices *notices;
    const Mirror *mirror;
    Url url;
    const RemoteOps *ops;
    const char *spool; /* a local directory for archives on their way up */
    void *state;       /* of its kind */
    /* Why a file was last taken to be absent although the server answered 403. Servers do so for a
     * missing file if the client may not list them, and also for a client with no rights at all. */
    Err denial;
    bool local_only; /* as in HttpRequest, for all of its requests */
    Http *http;
    int http_owner; /* the process that opened it */
};

extern const RemoteOps DIRECTORY_OPS, WEB_OPS, S3_OPS, OCI_OPS;

bool remote_open(Arena *arena, const Config *config, const Notices *notices, const Mirror *mirror,
                 Remote *out, Err *err);
void remote_close(Remote *remote);

/* Helpers for all kinds of remote. */
Object object_of_archive(const Archive *archive);
bool object_names_entry(const char *name, const char *hash);
/* Below the mirror's root, where a remote has paths. */
const char *object_directory(ObjectKind kind);
const char *object_path(Arena *arena, const Object *object);
/* The reverse, for entries and blobs. False for a file that is neither. */
bool object_from_path(Arena *arena, const char *path, Object *out);
/* Creates the spool, and gives an unused name in it. */
bool remote_spool_path(const Remote *remote, const char **out, Err *err);
/* Runs a request to its end. The outcome is in the request, and false if it has an error. */
bool remote_request(Remote *remote, HttpRequest *request);
/* A request that downloads a blob into `fd`, and one that asks whether it is there. */
HttpRequest remote_blob_request(const Object *blob, int fd);
HttpRequest remote_blob_probe(void);
/* Whether the answer to a probe leaves it possible that the blob has its size. */
bool remote_size_fits(const HttpRequest *probe, const Object *blob);
/* Shortens a server's message to one line that is safe to print. */
const char *remote_quote(Arena *arena, const char *text);
