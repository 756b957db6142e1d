/*
 * ccache runs in its preprocessor mode alone. It then hashes the text that the compiler sees, with
 * the paths of all headers, and no -I or -D. So a prefix causes a miss exactly where it can reach
 * the object. The direct mode would miss on every -DPREFIX, and would overlook a new header that
 * hides an old one.
 *
 * The stage is kept out of objects instead: ccache makes paths in it relative, and the compiler
 * writes STAGE_ALIAS for what remains. What else an object depends on goes into the key, which
 * ccache takes for the identity of the compiler.
 */
#include "wrapper/ccache.h"

#include "wrapper/protocol.h"
#include "wrapper/response.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGE_ALIAS "/hpcpkg/stage"

/* The stage as config names it, and with its links resolved. There are two even if they are the
 * same, since ccache counts the prefix maps. */
static Args stage_names(void)
{
    Args names = {0};
    const char *stage = setting(WRAPPER_STAGE, ""), *real = realpath(stage, NULL);
    args_add(&names, stage);
    args_add(&names, real ? real : stage);
    return names;
}

static Args prefix_maps(void)
{
    Args maps = stage_names();
    for (size_t i = 0; i < maps.len; i++)
        maps.items[i] = formatted("-ffile-prefix-map=%s=" STAGE_ALIAS, maps.items[i]);
    return maps;
}

static const char *without_stage(const char *text)
{
    Args names = stage_names();
    for (size_t i = 0; i < names.len; i++) {
        const char *done = "";
        for (const char *at; (at = strstr(text, names.items[i]));
             text = at + strlen(names.items[i]))
            done = formatted("%s%.*s" STAGE_ALIAS, done, (int)(at - text), text);
        text = formatted("%s%s", done, text);
    }
    return text;
}

/* Whether the text has an option with which an object depends on more than ccache can see. One may
 * be among others, as in -Xcompiler=-g,-flto. */
static bool defeats_cache(const char *text)
{
    // clang-format off
    static const char *const options[] = {
        /* On this machine's processors */
        "native", "-xHost",
        /* On the stage, which these record in spite of a prefix map */
        "-flto*", "-foffload*", "-G", "--device-debug", "-lineinfo", "--generate-line-info",
        "--coverage", "-ftest-coverage", "-fprofile*", "-gsplit-dwarf*",
        /* On -I and -D, which these record */
        "-frecord-gcc-switches", "-frecord-command-line", "-grecord-command-line", "-fdebug-macro",
        /* On other files */
        "-fplugin", "-fpass-plugin", "-load", "-specs", "--specs", "--config",
        /* These write more than the object. */
        "-keep", "--keep", "-save-temps", "--save-temps",
    };
    // clang-format on
    for (size_t len; *text; text += len + (text[len] != '\0')) {
        len = strcspn(text, " \t\n,=");
        for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
            size_t fixed = strcspn(options[i], "*");
            if ((options[i][fixed] ? len >= fixed : len == fixed) &&
                strncmp(text, options[i], fixed) == 0)
                return true;
        }
    }
    return false;
}

static void add_program(Args *key, const char *path)
{
    struct stat info = {0};
    stat(path, &info);
    args_add(key,
             formatted("%s %lld %lld", path, (long long)info.st_size, (long long)info.st_mtime));
}

/* nvcc and hipcc take options from the environment. */
static void add_variables(Args *key, const char *stems)
{
    Args list = args_split(stems, ' ');
    size_t first = key->len;
    for (char **entry = environ; *entry; entry++)
        for (size_t i = 0; i < list.len; i++)
            if (starts(*entry, list.items[i]))
                args_add(key, *entry);
    args_sort((Args){key->items + first, key->len - first, 0});
}

/* ccache takes one base directory, so it gets the name of the stage that the command uses. */
static const char *base_directory(const char *words)
{
    Args names = stage_names();
    return strstr(words, names.items[0]) ? names.items[0] : names.items[1];
}

/* Completes the key and sets ccache's options. Returns false if the command is not to be cached. */
static bool configure(Args key, Args args)
{
    const char *directory = setting(WRAPPER_CCACHE_DIR, ""), *here = getcwd(NULL, 0);
    Args words = {0};
    for (size_t i = 1; i < args.len; i++) {
        bool is_file = is_one_of(args.items[i - 1], "-optf --options-file");
        response_expand(is_file ? formatted("@%s", args.items[i]) : args.items[i], &words);
    }
    /* ccache ignores the values of prefix maps, but one may name the package's prefix. */
    for (size_t i = 0; i < words.len; i++)
        if (strstr(words.items[i], "-prefix-map="))
            args_add(&key, words.items[i]);
    const char *text = args_join(words, ' ');
    if (!here || defeats_cache(text) || defeats_cache(args_join(key, ' ')))
        return false;
    args_add(&key, here);
    add_program(&key, args.items[0]);
    const char *const options[][2] = {
        {"CCACHE_DIR", directory},
        {"CCACHE_CONFIGPATH", formatted("%s/ccache.conf", directory)},
        {"CCACHE_TEMPDIR", formatted("%s/tmp", setting(WRAPPER_STAGE, ""))},
        {"CCACHE_BASEDIR", base_directory(text)},
        {"CCACHE_COMPILERCHECK", formatted("string:%s", without_stage(args_join(key, '\n')))},
        {"CCACHE_SLOPPINESS", ""},
        {"CCACHE_CPP2", "1"},
        {"CCACHE_NODIRECT", "1"},
        {"CCACHE_NODEPEND", "1"},
        {"CCACHE_NOHASHDIR", "1"},
        {"CCACHE_NOHARDLINK", "1"},
    };
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        setenv(options[i][0], options[i][1], 1);
    return true;
}

/* Returns ccache's path, or "". What a compiler runs in turn is not cached a second time. */
static const char *take_program(void)
{
    const char *program = formatted("%s", setting(WRAPPER_CCACHE, ""));
    unsetenv(WRAPPER_CCACHE);
    return program;
}

static _Noreturn void run(const char *program, Args args, Args first_options)
{
    Args all = {0};
    args_add(&all, program);
    args_add(&all, args.items[0]);
    args_extend(&all, first_options);
    args_extend(&all, (Args){args.items + 1, args.len - 1, 0});
    args_execute(all);
}

/* An assembler reads files that no preprocessor shows, and gets no prefix map from gcc before 13.
 */
static bool compiles_c_family(const Command *command)
{
    bool makes_object = false;
    for (const Word *word = command->words; word < command->words + command->len; word++) {
        const char *suffix = word->role == ROLE_INPUT ? strrchr(word->text, '.') : NULL;
        if ((suffix && is_one_of(suffix, ".S .sx")) || strstr(word->text, "assembler-with-cpp"))
            return false;
        makes_object |= word->role == ROLE_OPTION && is_one_of(word->text, "-c");
    }
    return makes_object && (command->inputs == INPUT_C || command->inputs == INPUT_CXX);
}

void ccache_run_compiler(Args args, const Command *command, const char *language)
{
    const char *program = take_program(), *identity = setting(WRAPPER_CCACHE_ID, language);
    if (!*program || !*identity || !compiles_c_family(command))
        return;
    Args key = {0};
    args_add(&key, identity);
    if (is_one_of(language, "HIP"))
        add_variables(&key, "HIP HCC_ ROCM_ DEVICE_LIB_PATH");
    if (configure(key, args))
        run(program, args, prefix_maps());
}

/* ccache hashes the path of the host compiler, which is in the stage, unless it follows -ccbin. */
static Args separate_host_compiler(Args args, Args *key)
{
    Args out = {0};
    args_add(&out, args.items[0]);
    for (size_t i = 1; i < args.len; i++) {
        const char *word = args.items[i], *host = NULL;
        if (starts(word, "-ccbin=") || starts(word, "--compiler-bindir="))
            host = strchr(word, '=') + 1;
        else if (is_one_of(word, "-ccbin --compiler-bindir") && i + 1 < args.len)
            host = args.items[++i];
        args_add(&out, host ? "-ccbin" : word);
        if (!host)
            continue;
        args_add(&out, host);
        if (starts(host, setting(WRAPPER_DIR, "")))
            args_add(key, host);
        else
            add_program(key, host);
    }
    return out;
}

/* nvcc's host compiler is a wrapper, so ccache sees neither the real one nor its flags. */
static void add_host_compiler(Args *key, const char *language)
{
    args_add(key, setting(WRAPPER_CCACHE_ID, language));
    args_add(key, setting(WRAPPER_FLAGS, language));
    add_program(key, setting(WRAPPER_COMPILER, language));
}

static void map_stage_for_host_compiler(const char *language)
{
    Args flags = prefix_maps();
    args_extend(&flags, args_split(setting(WRAPPER_FLAGS, language), WRAPPER_FLAG_SEPARATOR));
    setenv(formatted(WRAPPER_FLAGS "%s", language), args_join(flags, WRAPPER_FLAG_SEPARATOR), 1);
}

/* ccache knows only -c and -dc among nvcc's ways to ask for an object. */
static bool asks_for_object(Args given, Args *respelt)
{
    bool makes_object = false, does_more = false;
    for (size_t i = 0; i < given.len; i++) {
        const char *word = given.items[i];
        if (is_one_of(word, "-dw --device-w"))
            args_add(respelt, "-rdc=false");
        if (is_one_of(word, "-dw --device-w --compile"))
            word = "-c";
        args_add(respelt, is_one_of(word, "--device-c") ? "-dc" : word);
        makes_object |= is_one_of(word, "-c -dc --device-c");
        does_more |= is_one_of(word, "-dlink --device-link -dryrun --dryrun -v --verbose -M -MM "
                                     "--generate-dependencies -E --preprocess");
    }
    return makes_object && !does_more;
}

void ccache_run_nvcc(Args given)
{
    const char *program = take_program();
    Args args = {0};
    if (!*program || !*setting(WRAPPER_CCACHE_ID, "CXX") || !asks_for_object(given, &args))
        return;
    Args key = {0};
    args_add(&key, setting(WRAPPER_CCACHE_ID, "CUDA"));
    add_host_compiler(&key, "C");
    add_host_compiler(&key, "CXX");
    add_variables(&key, "NVCC_ CUDAFE_FLAGS NVVM_FLAGS OCG_FLAGS PTXAS_FLAGS " WRAPPER_KEEP_WERROR);
    args = separate_host_compiler(args, &key);
    if (!configure(key, args))
        return;
    setenv("CCACHE_PREFIX_CPP", formatted("%s/" WRAPPER_NVCC_PASSES, setting(WRAPPER_DIR, "")), 1);
    map_stage_for_host_compiler("C");
    map_stage_for_host_compiler("CXX");
    run(program, args, (Args){0});
}
