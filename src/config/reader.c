#include "config/reader.h"

#include "base/path.h"
#include "base/process.h"
#include "host/host.h"

#include <ctype.h>
#include <pwd.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

static bool has_word(const char *words, const char *word)
{
    size_t len = strlen(word);
    for (const char *at = words; len && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (!at[len] || at[len] == ' '))
            return !strchr(word, ' ');
    return false;
}

/* Returns advice for an unsupported key, if ignoring it changes what is installed or how it is
 * used. */
static const char *way_out(const char *key)
{
    static const char *const ways[][2] = {
        {"spack", "this looks like an environment manifest, so pass its directory to -e"},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (str_eq(ways[i][0], key))
            return ways[i][1];
    return NULL;
}

static bool is_news(ConfigReader *reader, const char *key, const char *what)
{
    const char *text = str_fmt(reader->arena, "%s %s", key, what);
    bool was_warned = strs_contain(reader->warned, text);
    strs_add(reader->arena, &reader->warned, text);
    return !was_warned;
}

/* `others` are ignored keys that share the warning. */
static void warn_ignored(ConfigReader *reader, Loc loc, const char *key, const char *what,
                         Strs others)
{
    Arena *arena = reader->arena;
    const char *more = way_out(key);
    if (others.len)
        more = str_fmt(arena, "so %s '%s'", others.len == 1 ? "is" : "are",
                       strs_join(arena, others, "', '"));
    warning(reader->notices, "%s: '%s' in %s is not supported, and is ignored%s%s",
            loc_text(arena, loc), key, what, more ? "; " : "", more ? more : "");
}

void reader_ignore(ConfigReader *reader, Loc loc, const char *key, const char *what)
{
    if (is_news(reader, key, what))
        warn_ignored(reader, loc, key, what, (Strs){0});
}

bool reader_check_keys(ConfigReader *reader, const Doc *doc, const char *what, const char *known,
                       const char *unsupported)
{
    const DocEntry *first = NULL;
    Strs others = {0};
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        if (has_word(known, entry->key))
            continue;
        if (!has_word(unsupported, entry->key)) {
            err_record(reader->err, ERR_USAGE, entry->loc, "unknown key '%s' in %s", entry->key,
                       what);
            return err_suggest(reader->err, entry->key, str_split(reader->arena, known, ' '));
        }
        const Doc *value = entry->value;
        if ((value->kind != DOC_TEXT && !value->items.len && !value->entries.len) ||
            !is_news(reader, entry->key, what))
            continue;
        if (way_out(entry->key) || (first && !str_eq(first->loc.file, entry->loc.file)))
            warn_ignored(reader, entry->loc, entry->key, what, (Strs){0});
        else if (first)
            vec_push(reader->arena, &others, entry->key);
        else
            first = entry;
    }
    if (first)
        warn_ignored(reader, first->loc, first->key, what, others);
    return doc_expect_map(doc, what, reader->err);
}

static bool defer(ConfigReader *reader, Bearing bearing, const char *package)
{
    Err *err = reader->err;
    if (err->kind != ERR_USAGE)
        return false;
    faults_add(reader->arena, &reader->faults, (ConfigFault){bearing, package, *err},
               reader->notices);
    *err = err_new(err->arena);
    return true;
}

bool reader_defer(ConfigReader *reader, Bearing bearing)
{
    return defer(reader, bearing, NULL);
}

bool reader_defer_for(ConfigReader *reader, const char *package)
{
    return str_eq(package, "all") || !*package ? defer(reader, BEARS_ON_SOLVING, NULL)
                                               : defer(reader, BEARS_ON_PACKAGE, package);
}

bool reader_count(ConfigReader *reader, const Doc *section, const char *key, long *out)
{
    enum { MOST = 1000000 };
    const Doc *doc = doc_get(section, key);
    return doc_long(doc, key, out, reader->err) &&
           (!doc || (*out >= 0 && *out <= MOST) ||
            err_at(reader->err, doc->loc, "%s must be from 0 to %d", key, MOST));
}

static const char *user_name(Arena *arena)
{
    const struct passwd *user = getpwuid(getuid());
    return user ? str_dup(arena, user->pw_name) : env_get("USER");
}

/* Built-in names take priority over environment variables. Spack's are case-insensitive. */
static const char *variable(const ConfigReader *reader, const char *name)
{
    if (str_eq(name, "data_dir") || strcasecmp(name, "spack") == 0)
        return reader->layout->data_dir;
    if (str_eq(name, "cache_dir") || strcasecmp(name, "user_cache_path") == 0)
        return reader->layout->cache_dir;
    if (strcasecmp(name, "env") == 0 && reader->layout->environment)
        return reader->layout->environment;
    if (strcasecmp(name, "tempdir") == 0)
        return env_get("TMPDIR") ? env_get("TMPDIR") : "/tmp";
    if (strcasecmp(name, "user") == 0)
        return env_get("USER") ? env_get("USER") : user_name(reader->arena);
    return str_eq(name, "HOME") ? layout_user_home(reader->arena) : env_get(name);
}

bool reader_facts(ConfigReader *reader, const Facts **out)
{
    const Doc *target = doc_get(reader->host, "target");
    HostOptions options = {.data_root = reader->layout->data_root,
                           .os = doc_get_text(reader->host, "os"),
                           .target = doc_get_text(reader->host, "target"),
                           .target_loc = target ? target->loc : (Loc){0},
                           .glibc = doc_get_text(reader->host, "glibc")};
    Host *host = NULL;
    if (!reader->facts && !host_open(reader->arena, &options, &host, reader->err))
        return false;
    *out = reader->facts = reader->facts ? reader->facts : host_facts(host);
    return true;
}

static const char *today(Arena *arena)
{
    char text[sizeof "YYYY-MM-DD"] = "";
    struct tm parts;
    strftime(text, sizeof text, "%F", localtime_r(&(time_t){time(NULL)}, &parts));
    return str_dup(arena, text);
}

/* Replaces `*value` if the name is one of Spack's for the machine or the date. Shells often have
 * a variable such as ARCH or TARGET, which keeps its meaning unless the name is in lower case. */
static bool machine_variable(ConfigReader *reader, const char *name, const char **value)
{
    Arena *arena = reader->arena;
    char *lower = str_dup(arena, name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if ((*value && !str_eq(name, lower)) ||
        !has_word("platform os operating_system target target_family arch architecture date",
                  lower))
        return true;
    const Facts *facts;
    if (!reader_facts(reader, &facts))
        return false;
    const Target *target = map_get(&facts->targets, facts->target);
    Strs ancestors = target ? target->ancestors : (Strs){0};
    if (str_eq(lower, "date"))
        *value = today(arena);
    else if (str_eq(lower, "platform"))
        *value = facts->platform;
    else if (str_starts(lower, "arch"))
        *value = str_fmt(arena, "%s-%s-%s", facts->platform, facts->os, facts->target);
    else if (str_eq(lower, "target_family") && ancestors.len)
        *value = ancestors.items[ancestors.len - 1];
    else
        *value = str_starts(lower, "target") ? facts->target : facts->os;
    return true;
}

static bool expand_variables(ConfigReader *reader, const Doc *doc, const char *text,
                             const char **out)
{
    Buf buf = {.arena = reader->arena};
    while (*text) {
        if (str_starts(text, "$$")) {
            buf_add_char(&buf, '$');
            text += 2;
            continue;
        }
        bool braced = text[0] == '$' && text[1] == '{';
        const char *name = text + 1 + braced, *end = name;
        while (*text == '$' && (isalnum((unsigned char)*end) || *end == '_'))
            end++;
        if (end == name || isdigit((unsigned char)*name) || (braced && *end != '}')) {
            buf_add_char(&buf, *text++);
            continue;
        }
        name = str_slice(reader->arena, name, (size_t)(end - name));
        const char *value = variable(reader, name);
        if (!machine_variable(reader, name, &value))
            return false;
        if (!value) {
            err_record(reader->err, ERR_USAGE, doc->loc, "the variable %s is not set", name);
            return err_hint(reader->err, "set it in your shell, or write the full path");
        }
        buf_add(&buf, value);
        text = end + braced;
    }
    *out = buf_text(&buf);
    return true;
}

static bool expand_home(ConfigReader *reader, const Doc *doc, const char **text)
{
    if (**text != '~')
        return true;
    size_t len = strcspn(*text, "/");
    const struct passwd *user =
        len > 1 ? getpwnam(str_slice(reader->arena, *text + 1, len - 1)) : NULL;
    const char *home = len == 1 ? layout_user_home(reader->arena) : user ? user->pw_dir : NULL;
    if (!home)
        return err_at(reader->err, doc->loc, "there is no home directory for '%.*s'", (int)len,
                      *text);
    *text = str_fmt(reader->arena, "%s%s", home, *text + len);
    return true;
}

static bool expanded_text(ConfigReader *reader, const Doc *doc, const char *what, const char **out)
{
    if (!doc_text(doc, what, out, reader->err))
        return false;
    if (!**out)
        return err_at(reader->err, doc->loc, "%s must not be empty", what);
    return expand_variables(reader, doc, *out, out) && expand_home(reader, doc, out);
}

static const char *beside_file(Arena *arena, const Doc *doc, const char *path)
{
    if (*path != '/' && doc->loc.file)
        path = path_join(arena, path_dir(arena, doc->loc.file), path);
    return path_absolute(arena, path);
}

bool reader_path(ConfigReader *reader, const Doc *doc, const char *what, const char **out)
{
    const char *text = NULL;
    if (!doc)
        return true;
    if (!expanded_text(reader, doc, what, &text))
        return false;
    *out = beside_file(reader->arena, doc, text);
    return true;
}

static const char *percent_decoded(Arena *arena, const char *text)
{
    Buf buf = {.arena = arena};
    for (; *text; text++) {
        bool escaped =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        long byte = escaped ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : 0;
        buf_add_char(&buf, (char)(byte ? byte : *text));
        text += byte ? 2 : 0;
    }
    return buf_text(&buf);
}

bool reader_url(ConfigReader *reader, const Doc *doc, const char *what, const char **out)
{
    const char *text = NULL;
    if (!expanded_text(reader, doc, what, &text))
        return false;
    if (str_starts(text, "file://")) {
        text += strlen(str_starts(text, "file://localhost/") ? "file://localhost" : "file://");
        text = percent_decoded(reader->arena, text);
        if (!expand_home(reader, doc, &text))
            return false;
    }
    *out = strstr(text, "://") ? text : beside_file(reader->arena, doc, text);
    return true;
}

bool reader_specs(ConfigReader *reader, const Doc *doc, Specs *out)
{
    Docs items = doc_items(reader->arena, doc);
    vec_each (item, &items) {
        const char *text = NULL;
        Spec *spec;
        if (!doc_item_text(reader->arena, *item, "a spec", &text, reader->err) ||
            !spec_parse(reader->arena, text, doc_text_loc(*item), &spec, reader->err))
            return false;
        vec_push(reader->arena, out, spec);
    }
    return true;
}
