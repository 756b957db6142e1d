#include "cli/habits.h"

#include "cli/commands.h"

typedef struct {
    const char *command; /* its path without "hpcpkg"; NULL for any */
    const char *typed;
    const char *text;
} Habit;

/* The last field is the replacement. It is empty for what hpcpkg does by default. */
static const Habit SYNONYMS[] = {
    {NULL, "ls", "list"},
    {NULL, "rm", "remove"},
    {"", "--config-scope", "--config"},
    {"", "--env-dir", "--env"},
    {"", "-C", "--config"},
    {"", "-D", "--env"},
    {"", "-c", "--config"},
    {"", "compilers", "compiler list"},
    {"", "dev-build", "develop"},
    {"", "graph", "spec"},
    {"", "patch", "stage"},
    {"", "providers", "info"},
    {"", "restage", "stage --force"},
    {"buildcache", "create", "push"},
    {"cd", "-e ", ""},
    {"checksum", "--batch", ""},
    {"compiler", "add", "find"},
    {"concretize", "--test root", "--test"},
    {"create", "--skip-editor", ""},
    {"develop", "--source-path", "--path"},
    {"develop", "-d", "--path"},
    {"env", "st", "status"},
    {"find", "--no-groups", ""},
    {"find", "--show-flags", "--variants"},
    {"install", "--show-log-on-error", ""},
    {"install", "--test root", "--test"},
    {"install", "--use-buildcache auto", ""},
    {"install", "--use-buildcache never", "--no-cache"},
    {"install", "--use-buildcache only", "--cache-only"},
    {"location", "-e ", ""},
    {"module lmod refresh", "--delete-tree", ""},
    {"module tcl refresh", "--delete-tree", ""},
    {"verify", "manifest", ""},
};

#define NO_CHECKSUM "sources are always verified; 'hpcpkg checksum NAME VERSION' adds a version"

static const Habit ADVICE[] = {
    {NULL, "--scope", "'hpcpkg config --scope SCOPE get' shows what one scope sets"},
    {"", "--color", "colour is used only on a terminal, and NO_COLOR=1 turns it off"},
    {"", "--debug",
     "'hpcpkg install -v' shows build output, and 'hpcpkg why' explains a concretization"},
    {"", "--insecure", "TLS is always verified; 'ssl_certs' under 'config' adds certificates"},
    {"", "-d",
     "'hpcpkg install -v' shows build output, and 'hpcpkg why' explains a concretization"},
    {"", "-k", "TLS is always verified; 'ssl_certs' under 'config' adds certificates"},
    {"", "bootstrap", "there is nothing to bootstrap"},
    {"", "change", "use 'hpcpkg remove' and 'hpcpkg add', or 'hpcpkg config edit'"},
    {"", "deconcretize", "'hpcpkg concretize --force' concretizes the locked specs again"},
    {"", "dependencies",
     "'hpcpkg info NAME' lists a recipe's dependencies, and 'hpcpkg find -d SPEC' those of an "
     "installed package"},
    {"", "gpg", "caches are signed with the keys of 'hpcpkg key'"},
    {"", "solve", "'hpcpkg spec' shows the concretized spec, and 'hpcpkg why' explains it"},
    {"", "tags", "'hpcpkg list --tag TAG' lists the packages with a tag"},
    {"", "versions",
     "'hpcpkg info NAME' lists a recipe's versions, and 'hpcpkg outdated NAME' newer upstream "
     "releases"},
    {"", "view", "views belong to environments; 'hpcpkg env create' creates one"},
    {"buildcache", "install", "'hpcpkg install --cache-only' takes everything from caches"},
    {"buildcache", "keys",
     "get the public key from the cache's owner, and run 'hpcpkg key trust FILE'"},
    {"compiler", "info", "'hpcpkg compiler list --json' shows their programs"},
    {"compiler", "remove",
     "'hpcpkg config remove packages:NAME:externals' removes a compiler from config"},
    {"compiler", "rm",
     "'hpcpkg config remove packages:NAME:externals' removes a compiler from config"},
    {"config", "list", "'hpcpkg config get' prints every section"},
    {"env", "depfile", "'hpcpkg install' already builds packages in parallel"},
    {"env", "loads", "'hpcpkg module lmod loads' or 'hpcpkg module tcl loads' prints those lines"},
    {"env", "view", "'view' in the manifest sets the views, and 'hpcpkg install' regenerates them"},
    {"env activate", "--create", "run 'hpcpkg env create' first"},
    {"fetch", "--no-checksum", NO_CHECKSUM},
    {"fetch", "-n", NO_CHECKSUM},
    {"install", "--keep-prefix", "a build that fails keeps its stage and its log, but no prefix"},
    {"install", "--no-checksum", NO_CHECKSUM},
    {"install", "--only-concrete",
     "omit it: locked specs are never concretized again by an install"},
    {"install", "--until", "'hpcpkg build-env --cd SPEC -- bash' lets you run the steps by hand"},
    {"install", "-n", NO_CHECKSUM},
    {"load", "--first", "choose one by its hash, which 'hpcpkg find -l' shows"},
    {"load", "--only", "a package is always loaded with its link and run dependencies"},
    {"repo", "create", "any directory will do: make one, and give it to 'hpcpkg repo add'"},
    {"uninstall", "--remove", "run 'hpcpkg remove SPEC', then 'hpcpkg -E uninstall SPEC'"},
};

static bool applies(Arena *arena, const Habit *habit, const CliCommand *command)
{
    return !habit->command || str_eq(command_path(arena, command),
                                     str_trim(arena, str_fmt(arena, "hpcpkg %s", habit->command)));
}

/* Returns how many words match `typed`. An option's value may be a separate word or follow "=". If
 * `typed` ends in a space, the option must be the last word. */
static size_t words_matched(const char *typed, Strs words)
{
    const char *first = words.items[0];
    size_t len = strcspn(typed, " ");
    if (strncmp(first, typed, len) != 0)
        return 0;
    if (!typed[len])
        return !first[len];
    if (!typed[len + 1])
        return !first[len] && words.len == 1;
    if (first[len] == '=')
        return str_eq(first + len + 1, typed + len + 1);
    return !first[len] && words.len > 1 && str_eq(words.items[1], typed + len + 1) ? 2 : 0;
}

bool habit_translate(Arena *arena, const CliCommand *command, Strs *words)
{
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++) {
        const Habit *habit = &SYNONYMS[i];
        size_t count = words_matched(habit->typed, *words);
        if (!count || !applies(arena, habit, command) ||
            (!habit->command && !command_find(command, habit->text)))
            continue;
        Strs translated = str_split(arena, habit->text, ' ');
        for (size_t at = count; at < words->len; at++)
            vec_push(arena, &translated, words->items[at]);
        *words = translated;
        return true;
    }
    return false;
}

const char *habit_advice(Arena *arena, const CliCommand *command, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++)
        if (str_eq(ADVICE[i].typed, word) && applies(arena, &ADVICE[i], command))
            return ADVICE[i].text;
    return NULL;
}
