#include "modules/module_file.h"

#include <ctype.h>

/* A store's path has no line break, so it can stand in a comment. */
#define SIGNATURE " Written by hpcpkg, which may replace or remove it, for "
#define OWNER " Module set: "

/* Each "@WORD@" stands for a quoted string. */
typedef struct {
    const char *extension, *first_line, *comment;
    const char *special; /* characters that need an escape inside double quotes */
    const char *head, *guard;
    const char *changes[CHANGE_UNSET + 1], *add_default;
    const char *with_separator[CHANGE_UNSET + 1];
    const char *conflict, *load, *remove, *add_symbol, *hide;
    /* These are for a ModuleChooser. */
    const char *begin_arguments, *argument, *end_arguments, *choose, *begin_build, *end_build;
} Syntax;

static const Syntax SYNTAXES[] = {
    [MODULE_TCL] =
        {
            .extension = "",
            .first_line = "#%Module1.0",
            .comment = "##",
            .special = "\n\r\\\"$[]{}",
            .head = "module-whatis @SUMMARY@\n"
                    "proc ModulesHelp {} {\n"
                    "    puts stderr @HELP@\n"
                    "}\n",
            .guard = "if {[module-info mode load] && ![file isdirectory @PREFIX@]} {\n"
                     "    error @GONE@\n"
                     "}\n",
            .conflict = "conflict @NAME@\n",
            /* Lmod reads Tcl files too, and counts the users of a module only with depends-on. */
            .load = "if {[llength [info commands depends-on]]} {\n"
                    "    depends-on @NAME@\n"
                    "} else {\n"
                    "    module load @NAME@\n"
                    "}\n",
            .remove = "remove-path @NAME@ @VALUE@\n",
            .add_symbol = "module-version @NAME@ @SYMBOL@\n",
            .hide = "module-hide --soft --hidden-loaded @NAME@\n",
            .begin_arguments = "set arguments [list \\\n",
            .argument = "    @NAME@ \\\n",
            .end_arguments = "]\n",
            .choose = "set program @PROGRAM@\n"
                      "if {[info exists ::env(" PROGRAM_VARIABLE ")]} {\n"
                      "    set program $::env(" PROGRAM_VARIABLE ")\n"
                      "}\n"
                      "set build [lindex [array get ::env @VARIABLE@] 1]\n"
                      "if {[module-info mode load] &&\n"
                      "    [catch {exec $program {*}$arguments 2>@stderr} build]} {\n"
                      "    error @FAILURE@\n"
                      "}\n"
                      "setenv @VARIABLE@ $build\n",
            .begin_build = "if {$build eq @HASH@} {\n",
            .end_build = "}\n",
            .changes = {[CHANGE_SET] = "setenv @NAME@ @VALUE@\n",
                        [CHANGE_PREPEND] = "prepend-path @NAME@ @VALUE@\n",
                        [CHANGE_APPEND] = "append-path @NAME@ @VALUE@\n",
                        [CHANGE_UNSET] = "unsetenv @NAME@\n"},
            .add_default = "append-path @NAME@ {}\n",
            .with_separator = {[CHANGE_PREPEND] = "prepend-path --delim @BY@ @NAME@ @VALUE@\n",
                               [CHANGE_APPEND] = "append-path --delim @BY@ @NAME@ @VALUE@\n"},
        },
    [MODULE_LMOD] =
        {
            .extension = ".lua",
            .first_line = "-- -*- lua -*-",
            .comment = "--",
            .special = "\n\r\\\"",
            .head = "whatis(\"Description: \" .. @SUMMARY@)\n"
                    "help(@HELP@)\n",
            .guard = "if mode() == \"load\" and not isDir(@PREFIX@) then\n"
                     "    LmodError(@GONE@)\n"
                     "end\n",
            .conflict = "conflict(@NAME@)\n",
            .load = "depends_on(@NAME@)\n",
            .remove = "remove_path(@NAME@, @VALUE@)\n",
            .add_symbol = "module_version(@NAME@, @SYMBOL@)\n",
            .hide = "hide_modulefile(@NAME@)\n",
            .begin_arguments = "local arguments = {\n",
            .argument = "    @NAME@,\n",
            .end_arguments = "}\n",
            .choose =
                "local build = os.getenv(@VARIABLE@) or \"\"\n"
                "if mode() == \"load\" then\n"
                "    local command = \"\"\n"
                "    table.insert(arguments, 1, os.getenv(\"" PROGRAM_VARIABLE "\") or @PROGRAM@)\n"
                "    for _, word in ipairs(arguments) do\n"
                "        command = command .. \" '\" .. word:gsub(\"'\", \"'\\\\''\") .. \"'\"\n"
                "    end\n"
                "    build = subprocess(command):match(\"^%w+\") or LmodError(@FAILURE@)\n"
                "end\n"
                "setenv(@VARIABLE@, build)\n",
            .begin_build = "if build == @HASH@ then\n",
            .end_build = "end\n",
            .changes = {[CHANGE_SET] = "pushenv(@NAME@, @VALUE@)\n",
                        [CHANGE_PREPEND] = "prepend_path(@NAME@, @VALUE@)\n",
                        [CHANGE_APPEND] = "append_path(@NAME@, @VALUE@)\n",
                        [CHANGE_UNSET] = "unsetenv(@NAME@)\n"},
            .add_default = "append_path(@NAME@, \"\")\n",
            .with_separator = {[CHANGE_PREPEND] = "prepend_path(@NAME@, @VALUE@, @BY@)\n",
                               [CHANGE_APPEND] = "append_path(@NAME@, @VALUE@, @BY@)\n"},
        },
};

static void add_quoted(Buf *buf, const Syntax *syntax, const char *text)
{
    buf_add_char(buf, '"');
    while (*text) {
        size_t plain = strcspn(text, syntax->special);
        buf_add_bytes(buf, text, plain);
        text += plain;
        if (!*text)
            break;
        buf_add_char(buf, '\\');
        buf_add_char(buf, (char)(*text == '\n' ? 'n' : *text == '\r' ? 'r' : *text));
        text++;
    }
    buf_add_char(buf, '"');
}

/* Fills in `form`. `words` alternates placeholders and their values. There is a single pass, so a
 * value that looks like a placeholder is left alone. */
static void fill(Buf *buf, const Syntax *syntax, const char *form, Strs words)
{
    while (*form) {
        size_t i = *form == '@' ? 0 : words.len;
        while (i < words.len && !str_starts(form, words.items[i]))
            i += 2;
        if (i >= words.len) {
            size_t len = 1 + strcspn(form + 1, "@");
            buf_add_bytes(buf, form, len);
            form += len;
            continue;
        }
        add_quoted(buf, syntax, words.items[i + 1]);
        form += strlen(words.items[i]);
    }
}

static void fill_each(Buf *buf, const Syntax *syntax, const char *form, Strs names)
{
    vec_each (name, &names)
        fill(buf, syntax, form, STRS("@NAME@", *name));
}

const char *module_extension(ModuleKind kind)
{
    return SYNTAXES[kind].extension;
}

const char *module_variable_name(Arena *arena, const char *text)
{
    char *name = str_dup(arena, text);
    for (char *c = name; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? toupper((unsigned char)*c) : '_');
    return name;
}

static void add_mark(Buf *buf, const Syntax *syntax, ModuleMark mark)
{
    buf_fmt(buf, "%s\n%s" SIGNATURE "%s\n", syntax->first_line, syntax->comment, mark.prefix);
    if (mark.owner)
        buf_fmt(buf, "%s" OWNER "%s\n", syntax->comment, mark.owner);
    buf_add_char(buf, '\n');
}

/* If the next line starts with `start`, returns the rest of it. */
static const char *take_line(Arena *arena, const char **text, const char *start)
{
    if (!str_starts(*text, start))
        return NULL;
    const char *rest = *text + strlen(start);
    size_t len = strcspn(rest, "\r\n");
    *text = rest + len + strspn(rest + len, "\r\n");
    return str_slice(arena, rest, len);
}

bool module_read_mark(Arena *arena, ModuleKind kind, const char *text, ModuleMark *out)
{
    const Syntax *syntax = &SYNTAXES[kind];
    if (!take_line(arena, &text, syntax->first_line))
        return false;
    out->prefix = take_line(arena, &text, str_fmt(arena, "%s" SIGNATURE, syntax->comment));
    out->owner = take_line(arena, &text, str_fmt(arena, "%s" OWNER, syntax->comment));
    return out->prefix != NULL;
}

static void add_changes(Buf *buf, const Syntax *syntax, const Module *module)
{
    Strs with_default = {0};
    vec_each (change, &module->changes) {
        const char separator[] = {change_separator(change), '\0'};
        fill(buf, syntax,
             (*separator == ':' ? syntax->changes : syntax->with_separator)[change->kind],
             STRS("@NAME@", change->name, "@VALUE@", change->value, "@BY@", separator));
        if (change_is_to_path(change->kind) && change_needs_default(change->name))
            strs_add(buf->arena, &with_default, change->name);
    }
    fill_each(buf, syntax, syntax->add_default, with_default);
    vec_each (removal, &module->removals)
        fill(buf, syntax, syntax->remove,
             STRS("@NAME@", removal->variable, "@VALUE@", removal->value));
}

static void add_lua_branch(Buf *buf, const Syntax *syntax, const ModuleBranch *branch)
{
    bool is_conditional = branch->conditions.len;
    vec_each (condition, &branch->conditions) {
        buf_add(buf, condition == branch->conditions.items ? "if " : " and ");
        fill(buf, syntax, "os.getenv(@NAME@) == @VALUE@",
             STRS("@NAME@", condition->variable, "@VALUE@", condition->value));
    }
    buf_add(buf, is_conditional ? " then\n    " : "");
    fill(buf, syntax, "prepend_path(\"MODULEPATH\", @VALUE@)\n",
         STRS("@VALUE@", branch->directory));
    buf_add(buf, is_conditional ? "end\n" : "");
}

/* A module has its mark, its head and its body, with an empty line after each of the first two. */
static void add_head(Buf *buf, const Syntax *syntax, ModuleMark mark, const char *summary,
                     const char *details)
{
    add_mark(buf, syntax, mark);
    fill(buf, syntax, syntax->head,
         STRS("@SUMMARY@", summary, "@HELP@", str_fmt(buf->arena, "%s\n\n%s", summary, details)));
    buf_add_char(buf, '\n');
}

static const char *body_of(const char *text)
{
    const char *head = strstr(text, "\n\n"), *body = head ? strstr(head + 1, "\n\n") : NULL;
    return body ? body : "";
}

const char *module_text(Arena *arena, ModuleKind kind, const Module *module)
{
    const Syntax *syntax = &SYNTAXES[kind];
    const Node *node = module->node;
    Buf buf = {.arena = arena};
    add_head(&buf, syntax, module->mark,
             module->summary ? module->summary : node_format(arena, node),
             str_fmt(arena, "%s@%s%s\n%s", node->name, version_format(arena, node->version),
                     module->description, module->prefix));
    fill(&buf, syntax, syntax->guard,
         STRS("@PREFIX@", module->prefix, "@GONE@",
              str_fmt(arena, "%s is not installed any more", node_label(arena, node))));
    fill_each(&buf, syntax, syntax->conflict, module->conflicts);
    fill_each(&buf, syntax, "family(@NAME@)\n", module->families);
    fill_each(&buf, syntax, syntax->load, module->loads);
    add_changes(&buf, syntax, module);
    vec_each (branch, &module->branches)
        add_lua_branch(&buf, syntax, branch);
    return buf_text(&buf);
}

/* Lmod allows one loaded module for each name, so a chooser cannot load the build's own module. It
 * has a copy of each one's body. */
const char *module_chooser_text(Arena *arena, ModuleKind kind, const ModuleChooser *chooser)
{
    const Syntax *syntax = &SYNTAXES[kind];
    Buf buf = {.arena = arena}, help = {.arena = arena};
    buf_add(&help, "It acts as one of:");
    vec_each (build, &chooser->builds)
        buf_fmt(&help, "\n    %s", build->name);
    add_head(&buf, syntax, (ModuleMark){NO_PREFIX, chooser->owner},
             str_fmt(arena, "The best build of %s that this node can run", chooser->package),
             buf_text(&help));
    buf_add(&buf, syntax->begin_arguments);
    fill_each(&buf, syntax, syntax->argument, chooser->arguments);
    buf_add(&buf, syntax->end_arguments);
    fill(
        &buf, syntax, syntax->choose,
        STRS("@PROGRAM@", chooser->program, "@VARIABLE@", chooser->variable, "@FAILURE@",
             str_fmt(
                 arena,
                 "No build of %s was chosen for this node. To load one anyway, give its full name.",
                 chooser->package)));
    vec_each (build, &chooser->builds) {
        buf_add_char(&buf, '\n');
        fill(&buf, syntax, syntax->begin_build, STRS("@HASH@", build->hash));
        Strs lines = str_split(arena, body_of(build->text), '\n');
        vec_each (line, &lines)
            buf_fmt(&buf, "    %s\n", *line);
        buf_add(&buf, syntax->end_build);
    }
    return buf_text(&buf);
}

const char *module_rc_text(Arena *arena, ModuleKind kind, const char *owner, const ModuleRc *rc)
{
    const Syntax *syntax = &SYNTAXES[kind];
    Buf buf = {.arena = arena};
    add_mark(&buf, syntax, (ModuleMark){NO_PREFIX, owner});
    vec_each (symbol, &rc->symbols)
        fill(&buf, syntax, syntax->add_symbol,
             STRS("@NAME@", symbol->name, "@SYMBOL@", symbol->symbol));
    fill_each(&buf, syntax, syntax->hide, rc->hidden);
    return buf_text(&buf);
}
