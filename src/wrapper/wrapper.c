/*
 * Stands in for a compiler during a build, and adds the node's flags, its dependencies' directories
 * and its RPATHs, in so far as the command's mode has a use for them. It runs for every file, so it
 * uses the C library alone.
 */
#include "wrapper/ccache.h"
#include "wrapper/directories.h"
#include "wrapper/names.h"
#include "wrapper/nvcc_passes.h"
#include "wrapper/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static Args directories_in(const char *variable)
{
    return args_split(setting(variable, ""), ':');
}

static Command flags_in(const char *variable, const char *language)
{
    return command_read(args_split(setting(variable, language), WRAPPER_FLAG_SEPARATOR));
}

/* Adds each directory of a variable, with `lead` stuck to its front. */
static void add_each(Args *args, const char *lead, const char *variable)
{
    Args list = directories_in(variable);
    for (size_t i = 0; i < list.len; i++)
        args_add(args, joined(lead, list.items[i], strlen(list.items[i])));
}

static void add_each_for_linker(Args *args, const char *option, const char *variable)
{
    Args list = directories_in(variable);
    for (size_t i = 0; i < list.len; i++)
        directories_add_linker_option(args, option, list.items[i]);
}

/* clang warns of an option that no input uses, and -Werror makes that fatal. */
static void add_includes(Args *args, unsigned inputs, bool is_fortran)
{
    bool is_preprocessed = inputs & (INPUT_C | INPUT_CXX | INPUT_FORTRAN | INPUT_HEADER);
    if (is_preprocessed || (inputs & INPUT_ASSEMBLY))
        add_each(args, "-I", WRAPPER_INCLUDES);
    /* A system directory is searched last even if the command also names it with -I. Fortran looks
     * for modules in -I directories only. */
    if (is_preprocessed)
        add_each(args, is_fortran ? "-I" : "-isystem", WRAPPER_SYSTEM_INCLUDES);
}

static void add_rpath_room(Args *args)
{
    enum { NAME_LENGTH = 240, MOST_NAMES = 16 };
    long count = strtol(setting(WRAPPER_RPATH_ROOM, ""), NULL, 10);
    if (count <= 0)
        return;
    count = count < MOST_NAMES ? count : MOST_NAMES;
    char *flag = allocate((size_t)count + 1, NAME_LENGTH + 1);
    char *end = stpcpy(flag, "-Wl,-rpath,/dev/null/");
    for (; count; count--)
        end = stpcpy((char *)memset(end, '_', NAME_LENGTH) + NAME_LENGTH, "/");
    *end = '_';
    args_add(args, flag);
}

static void add_rpaths(Args *args, const Postponed *postponed)
{
    add_each_for_linker(args, "-rpath", WRAPPER_RPATHS);
    args_extend(args, postponed->rpaths);
    add_rpath_room(args);
    add_each_for_linker(args, "-rpath-link", WRAPPER_STUBS);
    /* DT_RPATH, unlike DT_RUNPATH, wins over LD_LIBRARY_PATH. */
    args_add(args, "-Wl,--disable-new-dtags");
}

/* The command's last -x must not apply to a library among the flags. */
static void add_link_flags(Args *args, const Command *flags)
{
    for (size_t i = 0; i < flags->len; i++) {
        if (flags->words[i].role == ROLE_INPUT) {
            args_extend(args, args_split("-x none", ' '));
            break;
        }
    }
    command_write(flags, args);
}

/* Spack's packages rely on this to build old code with a new compiler, which warns of more. */
static void soften_werror(Command *command)
{
    const char *kept = setting(WRAPPER_KEEP_WERROR, "");
    if (!is_one_of(kept, "none specific"))
        return;
    for (Word *word = command->words; word < command->words + command->len; word++) {
        if (word->role != ROLE_OPTION || !starts(word->text, "-Werror"))
            continue;
        const char *rest = word->text + strlen("-Werror");
        if (!*rest)
            command_replace(word, args_split("-Wno-error", '\0'));
        else if (strchr("=-", *rest) && is_one_of(kept, "none"))
            command_replace(word,
                            args_split(joined("-Wno-error=", rest + 1, strlen(rest + 1)), '\0'));
    }
}

static void add_arguments(Args *args, Command *command, const char *language)
{
    Mode mode = command->mode;
    bool is_fortran = is_one_of(language, "FORTRAN") || (command->inputs & INPUT_FORTRAN);
    Command flags = flags_in(WRAPPER_FLAGS, language);
    Command link_flags = mode == MODE_LINK ? flags_in(WRAPPER_LINK_FLAGS, "") : (Command){0};
    Command libraries = mode == MODE_LINK ? flags_in(WRAPPER_LIBRARIES, "") : (Command){0};
    bool is_static_pie = command->is_static_pie || flags.is_static_pie || link_flags.is_static_pie;
    Postponed postponed = {0};
    Command *parts[] = {&flags, command, &link_flags, &libraries};
    for (size_t i = 0; i < sizeof parts / sizeof(Command *); i++) {
        parts[i]->has_own_system |= flags.has_own_system || command->has_own_system;
        directories_postpone(parts[i], mode, is_fortran, &postponed);
    }

    soften_werror(command);
    command_write(&flags, args);
    command_write(command, args);
    add_includes(args, command->inputs, is_fortran);
    args_extend(args, postponed.includes);
    if (mode >= MODE_PARTIAL)
        add_each(args, "-L", WRAPPER_LIBDIRS);
    args_extend(args, postponed.libdirs);
    if (mode == MODE_LINK && !is_static_pie)
        add_rpaths(args, &postponed);
    else
        unsetenv("LD_RUN_PATH");
    add_link_flags(args, &link_flags);
    /* These libraries were asked for by name, perhaps for their constructors alone. */
    if (libraries.len) {
        args_add(args, "-Wl,--push-state,--no-as-needed");
        add_link_flags(args, &libraries);
        args_add(args, "-Wl,--pop-state");
    }
    args_extend(args, postponed.system_libdirs);
    /* It has moved to the end, where a compiler that does not know it still says so. */
    if (command->has_separator)
        args_add(args, "--");
}

/* Removes the wrapper's directory from PATH. Otherwise a compiler that is itself a wrapper, such as
 * ccache, would run this one again. */
static void leave_path(void)
{
    Args directories = directories_in("PATH"), kept = {0};
    for (size_t i = 0; i < directories.len; i++)
        if (strcmp(directories.items[i], setting(WRAPPER_DIR, "")) != 0)
            args_add(&kept, directories.items[i]);
    if (kept.len < directories.len)
        setenv("PATH", args_join(kept, ':'), 1);
}

/* A configure script hides the wrapper's messages, so a file tells hpcpkg. */
static void mark_undeclared(const CompilerName *name)
{
    char *mark;
    if (asprintf(&mark, "%s/" WRAPPER_UNDECLARED "%s", setting(WRAPPER_DIR, ""), name->dependency) >
        0)
        close(open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
}

static _Noreturn void refuse(const char *program, const CompilerName *name)
{
    if (!*setting(WRAPPER_DIR, ""))
        die(program, "this wrapper works only inside an hpcpkg build environment");
    mark_undeclared(name);
    fprintf(stderr,
            "%s: error: this package's graph has no such compiler; add '%s' to build_depends\n",
            program, name->dependency);
    exit(127);
}

/* cpp takes any file for C, and a second one for its output, so its words are not read. */
static _Noreturn void run_preprocessor(Args given)
{
    static Args args;
    Command flags = flags_in(WRAPPER_FLAGS, "CPP");
    args_add(&args, setting(WRAPPER_COMPILER, "CPP"));
    command_write(&flags, &args);
    args_extend(&args, given);
    add_includes(&args, INPUT_C, false);
    leave_path();
    args_execute(args);
}

int main(int argc, char **argv)
{
    const char *program = argc ? basename(argv[0]) : "";
    Args given = {(const char **)argv + 1, (size_t)argc - 1, 0};
    if (argc > 1 && is_one_of(program, WRAPPER_NVCC_PASSES))
        return nvcc_passes_run(given);
    if (argc > 1 && is_one_of(program, WRAPPER_NVCC)) {
        ccache_run_nvcc(given);
        args_execute(given);
    }
    if (is_one_of(program, "cpp") && *setting(WRAPPER_COMPILER, "CPP"))
        run_preprocessor(given);
    const CompilerName *name = compiler_name_find(program);
    if (!name)
        die(program, "unknown compiler name");
    Command command = command_read(given);
    const char *language = name->language;
    /* nvcc gives its C++ to "gcc", unless it is told of another host compiler. */
    if (is_one_of(language, "C") && !*setting(WRAPPER_COMPILER, language) &&
        command.inputs == INPUT_CXX)
        language = "CXX";
    const char *compiler = setting(WRAPPER_COMPILER, language);
    if (!*compiler)
        refuse(program, name);

    static Args args;
    args_add(&args, compiler);
    if (name->flag)
        args_add(&args, name->flag);
    if (command.mode == MODE_QUERY)
        args_extend(&args, command.given);
    else
        add_arguments(&args, &command, language);
    leave_path();
    ccache_run_compiler(args, &command, language);
    args_execute(args);
}
