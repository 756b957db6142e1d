#include "binary/shebang.h"

#include "base/path.h"
#include "binary/bytes.h"

enum { SHEBANG_LIMIT = 255, MARK_LENGTH = 2 };

/* The option for the interpreter goes between these two. */
#define LAUNCHER_START \
    "#!/usr/bin/env -S /bin/sh -c '{ read -r _; read -r line; } <\"$0\"; set -f; exec ${line#??} "
#define LAUNCHER_END "\"$0\" \"$@\"'\n"

typedef struct {
    const char *name;    /* how the interpreter's name starts */
    const char *comment; /* replaces "#!" on the second line */
    const char *option;
} Language;

/* Without -x, perl and ruby would obey the first line and start the launcher again. */
static const Language languages[] = {
    {"perl", "#!", "-x "}, {"ruby", "#!", "-x "}, {"lua", "--", ""},
    {"node", "//", ""},    {"", "#!", ""},
};

static size_t first_line_length(Str text)
{
    const char *end = memchr(text.ptr, '\n', text.len);
    return end ? (size_t)(end - text.ptr) : text.len;
}

static const Language *language_of(Arena *arena, const char *command)
{
    Strs words = str_split(arena, command, ' ');
    size_t at = words.len > 1 && str_eq(path_base(words.items[0]), "env");
    const Language *language = languages;
    while (!str_starts(words.len ? path_base(words.items[at]) : "", language->name))
        language++;
    return language;
}

/* `script` with `start` in place of its first `skipped` bytes. */
static Str with_start(Arena *arena, const char *start, Str script, size_t skipped)
{
    Buf buf = {.arena = arena};
    buf_add(&buf, start);
    buf_add_bytes(&buf, script.ptr + skipped, script.len - skipped);
    return (Str){buf_text(&buf), buf.len};
}

Str shebang_fit(Arena *arena, Str script)
{
    size_t len = first_line_length(script);
    if (len <= SHEBANG_LIMIT || !bytes_start(script, "#!"))
        return script;
    const Language *language =
        language_of(arena, str_slice(arena, script.ptr + MARK_LENGTH, len - MARK_LENGTH));
    const char *start = str_fmt(arena, "%s%s%s%s", LAUNCHER_START, language->option, LAUNCHER_END,
                                language->comment);
    return with_start(arena, start, script, MARK_LENGTH);
}

Str shebang_restore(Arena *arena, Str script)
{
    size_t skipped = first_line_length(script) + 1 + MARK_LENGTH;
    if (!bytes_start(script, LAUNCHER_START) || skipped > script.len)
        return script;
    return with_start(arena, "#!", script, skipped);
}
