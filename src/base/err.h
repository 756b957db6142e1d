/* Failures and notices, as data. Only the command line turns them into output. */
#pragma once

#include "base/str.h"

typedef enum {
    ERR_NONE,
    ERR_FAILED,      /* exit status 1 */
    ERR_USAGE,       /* 2: bad syntax, or an unknown package, variant or value */
    ERR_NO_SOLUTION, /* 3 */
} ErrKind;

/* The causes that some caller acts on. No caller reads the text of a message. */
typedef enum {
    CAUSE_OTHER,
    CAUSE_NOT_CACHED,     /* no binary cache has the package */
    CAUSE_DENIED,         /* a server will not say whether it has something */
    CAUSE_BAD_ARCHIVE,    /* an archive in a cache is missing, or not the one that was pushed */
    CAUSE_NO_SIGNING_KEY, /* this user has no secret key */
    CAUSE_FOREIGN_BUILD,  /* a build from another system was chosen, and then proved unusable */
} ErrCause;

/* A place in a file or, with no file, in a word of the command line. Zero means unknown. */
typedef struct {
    const char *file;
    int line, column;
} Loc;

/* Made by err_new; its strings live in its arena. */
typedef struct {
    Arena *arena;
    ErrKind kind;
    ErrCause cause;
    const char *message; /* one line, lower case, no full stop */
    Loc loc;
    const char *detail; /* lines to show below it, such as the input with a caret; or NULL */
    const char *hint;   /* the way out; or NULL */
    int system_error;   /* errno, from err_system */
} Err;

static inline Err err_new(Arena *arena)
{
    return (Err){.arena = arena};
}

void err_record(Err *err, ErrKind kind, Loc loc, const char *format, ...) PRINTF_LIKE(4);
void err_record_errno(Err *err, const char *format, ...) PRINTF_LIKE(2);
void err_record_hint(Err *err, const char *format, ...) PRINTF_LIKE(2);
void err_record_context(Err *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool err_false(void)
{
    return false;
}

/* Each of these is false, so that `return err_fail(...)` works; as macros, analysers see that. */
#define err_fail(err, ...) (err_record(err, ERR_FAILED, (Loc){0}, __VA_ARGS__), err_false())
#define err_usage(err, ...) (err_record(err, ERR_USAGE, (Loc){0}, __VA_ARGS__), err_false())
/* Bad input at a known place. */
#define err_at(err, loc, ...) (err_record(err, ERR_USAGE, loc, __VA_ARGS__), err_false())
/* Appends ": " and the text of errno. */
#define err_system(err, ...) (err_record_errno(err, __VA_ARGS__), err_false())
/* These two amend the error that was just recorded. A context goes before its message. */
#define err_hint(err, ...) (err_record_hint(err, __VA_ARGS__), err_false())
#define err_context(err, ...) (err_record_context(err, __VA_ARGS__), err_false())

/* If the error is that a path does not exist, clears it and returns true. */
bool err_forgive_absence(Err *err);
/* Whether the error is that this user may not do it, as opposed to a fault. */
bool errno_is_denial(int code);
bool err_is_denial(const Err *err);
/* Whether a call has failed for a reason that tells nothing about its path, such as EIO. */
bool errno_is_fault(int code);
/* Hints at the nearest of `known`, or else lists them if they are few. Returns false. */
bool err_suggest(Err *err, const char *typed, Strs known);
/* Shows one line of input with a caret under the byte at `offset`. */
void err_point(Err *err, Str line, size_t offset);
/* "file:line:column", as far as it is known. */
const char *loc_text(Arena *arena, Loc loc);

typedef enum { NOTICE_INFO, NOTICE_WARNING } NoticeLevel;

/* Where messages that do not stop the work go. A NULL Notices drops them. */
typedef struct {
    void (*emit)(void *context, NoticeLevel level, const char *text);
    void *context;
} Notices;

void notice(const Notices *notices, const char *format, ...) PRINTF_LIKE(2);
void warning(const Notices *notices, const char *format, ...) PRINTF_LIKE(2);
