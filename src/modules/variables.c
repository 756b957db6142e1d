#include "modules/variables.h"

#include "doc/json.h"

#include <ctype.h>
#include <unistd.h>

#define LEDGER_START "_HPCPKG_"
#define LEDGER_END "_UNDO"

typedef struct {
    ChangeKind kind;
    const char *value;
    Strs owners; /* none: it has been undone */
    char separator;
} Entry;

typedef struct {
    const char *before; /* the original value; NULL if it was unset */
    VEC(Entry) entries; /* oldest first */
} Ledger;

/* The key under which a ledger keeps the value of each kind of change. */
static const char *const KEYS[] = {[CHANGE_SET] = "set",
                                   [CHANGE_PREPEND] = "add",
                                   [CHANGE_APPEND] = "append",
                                   [CHANGE_UNSET] = "unset"};

static const char *initial(const Variables *variables, const char *name)
{
    return variables->initial ? map_get(variables->initial, name) : getenv(name);
}

static const char *current(const Variables *variables, const char *name)
{
    const MapEntry *changed = map_find(&variables->changed, name);
    return changed ? changed->value : initial(variables, name);
}

static void put(Variables *variables, const char *name, const char *value)
{
    if (!str_eq(current(variables, name), value))
        map_put(variables->arena, &variables->changed, name, value);
}

static const char *ledger_name(Arena *arena, const char *name)
{
    return str_fmt(arena, LEDGER_START "%s" LEDGER_END, name);
}

/* A damaged ledger counts as empty, so that it cannot break the user's shell. */
static void read_ledger(Arena *arena, const char *text, Ledger *out)
{
    Err ignored = err_new(arena);
    Doc *doc;
    if (!text || !json_read_text(arena, str_of(text), NULL, &doc, &ignored))
        return;
    out->before = doc_get_text(doc, "before");
    Docs items = doc_items(arena, doc_get(doc, "changes"));
    vec_each (item, &items) {
        Entry entry = {.kind = CHANGE_SET};
        while (entry.kind < CHANGE_UNSET && !doc_get(*item, KEYS[entry.kind]))
            entry.kind++;
        const char *value = doc_get_text(*item, KEYS[entry.kind]);
        entry.value = entry.kind == CHANGE_UNSET ? NULL : value;
        const char *separator = doc_get_text(*item, "separator");
        entry.separator = *(separator && *separator ? separator : ":");
        if (value && doc_strs(arena, doc_get(*item, "for"), "for", &entry.owners, &ignored))
            vec_push(arena, &out->entries, entry);
    }
}

/* Returns the last change in force that set or unset the variable, or NULL. */
static const Entry *last_replacement(const Ledger *ledger)
{
    const Entry *last = NULL;
    vec_each (entry, &ledger->entries)
        if (entry->owners.len && !change_is_to_path(entry->kind))
            last = entry;
    return last;
}

static bool is_empty(const Ledger *ledger)
{
    vec_each (entry, &ledger->entries)
        if (entry->owners.len)
            return false;
    return true;
}

static const char *ledger_text(Arena *arena, const Ledger *ledger)
{
    if (is_empty(ledger))
        return NULL;
    JsonWriter json = {.buf = {.arena = arena}};
    json_begin_map(&json, NULL);
    json_string(&json, "before", ledger->before);
    json_begin_list(&json, "changes");
    vec_each (entry, &ledger->entries) {
        if (!entry->owners.len)
            continue;
        json_begin_map(&json, NULL);
        json_string(&json, KEYS[entry->kind], entry->value ? entry->value : "");
        if (entry->separator != ':')
            json_string(&json, "separator", (char[]){entry->separator, '\0'});
        json_strings(&json, "for", entry->owners);
        json_end_map(&json);
    }
    json_end_list(&json);
    json_end_map(&json);
    return str_trim(arena, json_text(&json).ptr);
}

static Ledger *ledger_of(Variables *variables, const char *name)
{
    Ledger *ledger = map_get(&variables->ledgers, name);
    if (!ledger) {
        ledger = arena_make(variables->arena, Ledger);
        read_ledger(variables->arena, initial(variables, ledger_name(variables->arena, name)),
                    ledger);
        map_put(variables->arena, &variables->ledgers, name, ledger);
    }
    return ledger;
}

/* Removes only the occurrence nearest to the end where it was added: another was already in the
 * user's path. */
static const char *without_element(Arena *arena, const char *path, const Entry *entry)
{
    size_t len = strlen(entry->value);
    const char *found = NULL, separator = entry->separator;
    for (const char *at = path; at; at = strchr(at, separator), at += at != NULL)
        if (strncmp(at, entry->value, len) == 0 && (!at[len] || at[len] == separator) &&
            (!found || entry->kind == CHANGE_APPEND))
            found = at;
    if (!found)
        return path;
    size_t kept = (size_t)(found - path) - (!found[len] && found != path);
    return str_fmt(arena, "%.*s%s", (int)kept, path, found + len + (found[len] == separator));
}

static void apply(Variables *variables, const char *owner, const Change *change)
{
    Arena *arena = variables->arena;
    Ledger *ledger = ledger_of(variables, change->name);
    const char *rest = current(variables, change->name), *value = change->value;
    bool is_path = change_is_to_path(change->kind);
    /* A search path is restored by taking elements out, so only whether it was set matters. */
    if (is_empty(ledger))
        ledger->before = rest && is_path ? "" : rest;
    if (!is_path && !last_replacement(ledger))
        ledger->before = rest;
    Entry made = {change->kind, value, {0}, change_separator(change)};
    vec_each (entry, &ledger->entries) {
        if (is_path && entry->kind == change->kind && entry->owners.len &&
            str_eq(entry->value, value)) {
            made.owners = entry->owners;
            entry->owners = (Strs){0};
            rest = without_element(arena, rest, entry);
        }
    }
    strs_add(arena, &made.owners, owner);
    vec_push(arena, &ledger->entries, made);
    if (is_path && ((rest && *rest) || change_needs_default(change->name))) {
        rest = rest ? rest : "";
        value = change->kind == CHANGE_PREPEND
                    ? str_fmt(arena, "%s%c%s", value, made.separator, rest)
                    : str_fmt(arena, "%s%c%s", rest, made.separator, value);
    }
    put(variables, change->name, value);
}

void variables_apply(Variables *variables, const char *owner, Changes changes)
{
    vec_each (change, &changes)
        apply(variables, owner, change);
}

/* Removes an owner of the entry, and returns true if it was the last. */
static bool disown(Entry *entry, const char *owner)
{
    size_t count = entry->owners.len;
    entry->owners.len = 0;
    for (size_t i = 0; i < count; i++)
        if (!str_eq(entry->owners.items[i], owner))
            entry->owners.items[entry->owners.len++] = entry->owners.items[i];
    return count && !entry->owners.len;
}

static void undo(Variables *variables, const char *owner, const char *name)
{
    Ledger *ledger = ledger_of(variables, name);
    for (size_t i = ledger->entries.len; i-- > 0;) {
        Entry *entry = &ledger->entries.items[i];
        const char *value = current(variables, name);
        if (!disown(entry, owner))
            continue;
        if (value && change_is_to_path(entry->kind)) {
            value = without_element(variables->arena, value, entry);
            put(variables, name, *value || ledger->before ? value : NULL);
        } else if (str_eq(value, entry->value)) {
            const Entry *earlier = last_replacement(ledger);
            put(variables, name, earlier ? earlier->value : ledger->before);
        }
    }
}

void variables_undo(Variables *variables, const char *owner)
{
    Strs names = map_keys(variables->arena, &variables->ledgers);
    for (char **entry = environ; *entry; entry++) {
        if (!str_starts(*entry, LEDGER_START))
            continue;
        const char *start = *entry + strlen(LEDGER_START), *end = start;
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
        char *name = str_slice(variables->arena, start, (size_t)(end - start));
        if (*end == '=' && str_ends(name, LEDGER_END) && strlen(name) > strlen(LEDGER_END)) {
            name[strlen(name) - strlen(LEDGER_END)] = '\0';
            strs_add(variables->arena, &names, name);
        }
    }
    vec_each (name, &names)
        undo(variables, owner, *name);
}

const Map *variables_finish(Variables *variables)
{
    map_each (entry, &variables->ledgers)
        put(variables, ledger_name(variables->arena, entry->key),
            ledger_text(variables->arena, entry->value));
    return &variables->changed;
}
