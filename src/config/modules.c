#include "config/modules.h"

#include "base/path.h"
#include "config/reader.h"
#include "config/scopes.h"
#include "doc/yaml.h"

#define INSPECTIONS "prefix_inspections"
#define BEST_FOR_NODE "best_for_node"
#define SET_KEYS "enable roots arch_folder tcl lmod " INSPECTIONS " " BEST_FOR_NODE

/* The keys under `tcl` and `lmod` that are not specs, with the names that older Spacks had. */
static const char TREE_KEYS[] =
    "hash_length projections naming_scheme include whitelist exclude blacklist exclude_implicits "
    "blacklist_implicits hide_implicits defaults hierarchy core_compilers core_specs";

/* As in Spack, these lie below the default set alone, and a site replaces them with "::". */
static const char DEFAULTS[] = "modules:\n"
                               "  default:\n"
                               "    tcl: {all: {autoload: direct}}\n"
                               "    lmod: {all: {autoload: direct}, hierarchy: [mpi]}\n";

const char *module_kind_name(ModuleKind kind)
{
    return kind == MODULE_TCL ? "tcl" : "lmod";
}

/* Maps the name of each set to its Doc. Before Spack had sets, the keys of the default one stood
 * directly in the section. */
static Map sets_of(Arena *arena, const Doc *section)
{
    Map sets = {0};
    Strs set_keys = str_split(arena, SET_KEYS, ' ');
    Doc *loose = doc_new(arena, DOC_MAP);
    if (section)
        vec_each (entry, &section->entries) {
            if (!strs_contain(set_keys, entry->key))
                map_put(arena, &sets, entry->key, entry->value);
            else if (!str_eq(entry->key, INSPECTIONS))
                vec_push(arena, &loose->entries, *entry);
        }
    if (loose->entries.len) {
        Docs parts = {0};
        if (map_get(&sets, DEFAULT_MODULE_SET))
            vec_push(arena, &parts, map_get(&sets, DEFAULT_MODULE_SET));
        vec_push(arena, &parts, loose);
        map_put(arena, &sets, DEFAULT_MODULE_SET, scopes_merge(arena, parts));
    }
    return sets;
}

bool scopes_have_module_set(Arena *arena, Docs scopes, const char *set)
{
    Map sets = sets_of(arena, doc_get(scopes_merge(arena, scopes), "modules"));
    return map_get(&sets, set) != NULL;
}

bool config_enabled_modules(Arena *arena, const Config *config, EnabledModulesList *out, Err *err)
{
    Map sets = sets_of(arena, doc_get(config->doc, "modules"));
    *out = (EnabledModulesList){0};
    map_each (set, &sets) {
        Docs items = doc_items(arena, doc_get(set->value, "enable"));
        vec_each (item, &items) {
            bool is_tcl = str_eq((*item)->text, "tcl");
            if (!is_tcl && !str_eq((*item)->text, "lmod"))
                return err_at(err, (*item)->loc, "'enable' takes tcl and lmod");
            vec_push(arena, out, (EnabledModules){set->key, is_tcl ? MODULE_TCL : MODULE_LMOD});
        }
    }
    return true;
}

bool config_best_for_node(Arena *arena, const Config *config, bool *is_asked, Specs *defaults,
                          Err *err)
{
    ConfigReader reader = {.arena = arena, .err = err};
    Map sets = sets_of(arena, doc_get(config->doc, "modules"));
    const Doc *set = map_get(&sets, DEFAULT_MODULE_SET);
    *is_asked = false;
    *defaults = (Specs){0};
    return doc_bool(doc_get(set, BEST_FOR_NODE), BEST_FOR_NODE, is_asked, err) &&
           (!*is_asked ||
            (reader_specs(&reader, doc_get(doc_get(set, "lmod"), "defaults"), defaults) &&
             reader_specs(&reader, doc_get(doc_get(set, "tcl"), "defaults"), defaults)));
}

static const Doc *get_either(const Doc *doc, const char *key, const char *old_key)
{
    return doc_get(doc, doc_get(doc, key) ? key : old_key);
}

static bool read_condition(ConfigReader *reader, const DocEntry *entry, const Spec **out)
{
    Spec *spec = NULL;
    bool ok = str_eq(entry->key, "all") ||
              spec_parse(reader->arena, entry->key, entry->loc, &spec, reader->err);
    *out = spec;
    return ok;
}

/* Translates the fields of old Spacks, such as ${PACKAGE}. Any other ${NAME} in upper case is meant
 * for a shell, so its braces are escaped. */
static const char *with_current_fields(Arena *arena, const char *text)
{
    static const char *const fields[][2] = {
        {"${PACKAGE}", "{name}"},
        {"${VERSION}", "{version}"},
        {"${PREFIX}", "{prefix}"},
        {"${HASH}", "{hash}"},
        {"${ARCHITECTURE}", "{architecture}"},
        {"${COMPILERNAME}", "{compiler.name}"},
        {"${COMPILERVER}", "{compiler.version}"},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        text = str_replace(arena, text, fields[i][0], fields[i][1]);
    Buf buf = {.arena = arena};
    for (const char *at = text; *at; at++) {
        size_t len =
            str_starts(at, "${") ? strspn(at + 2, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") : 0;
        buf_add_char(&buf, *at);
        if (len && at[2 + len] == '}')
            buf_add_char(&buf, '\\');
    }
    return buf_text(&buf);
}

static bool read_format(ConfigReader *reader, const Doc *doc, const char *what, ModuleFormat *out)
{
    out->loc = doc->loc;
    if (!doc_text(doc, what, &out->text, reader->err))
        return doc->kind == DOC_MAP &&
               err_hint(reader->err, "put quotes around a value that starts with a brace");
    out->text = with_current_fields(reader->arena, out->text);
    return true;
}

/* A map from specs to format strings. */
static bool read_formats(ConfigReader *reader, const Doc *doc, const char *what, ModuleFormats *out)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        ModuleFormat format = {0};
        if (!read_condition(reader, entry, &format.when) ||
            !read_format(reader, entry->value, what, &format))
            return false;
        vec_push(reader->arena, out, format);
    }
    return doc_expect_map(doc, what, reader->err);
}

static bool read_format_list(ConfigReader *reader, const Doc *doc, const char *what,
                             ModuleFormats *out)
{
    Docs items = doc_items(reader->arena, doc);
    vec_each (item, &items) {
        ModuleFormat format = {0};
        if (!read_format(reader, *item, what, &format))
            return false;
        vec_push(reader->arena, out, format);
    }
    return true;
}

static bool read_edits(ConfigReader *reader, const DocEntry *group, VariableEditKind kind,
                       ModuleRule *rule)
{
    if (kind == EDIT_UNSET) {
        ModuleFormats names = {0};
        if (!read_format_list(reader, group->value, "a variable", &names))
            return false;
        vec_each (name, &names)
            vec_push(reader->arena, &rule->edits, (VariableEdit){kind, *name, {.text = ""}});
        return true;
    }
    vec_each (entry, &group->value->entries) {
        VariableEdit edit = {
            .kind = kind,
            .name = {.text = with_current_fields(reader->arena, entry->key), .loc = entry->loc}};
        if (!read_format(reader, entry->value, entry->key, &edit.value))
            return false;
        vec_push(reader->arena, &rule->edits, edit);
    }
    return doc_expect_map(group->value, group->key, reader->err);
}

static bool read_environment(ConfigReader *reader, const Doc *doc, ModuleRule *rule)
{
    /* These are in the order of VariableEditKind. */
    Strs keys = STRS("set", "prepend_path", "append_path", "unset", "remove_path");
    if (!doc)
        return true;
    vec_each (group, &doc->entries)
        for (size_t i = 0; i < keys.len; i++)
            if (str_eq(group->key, keys.items[i]) &&
                !read_edits(reader, group, (VariableEditKind)i, rule))
                return false;
    return doc_check_keys(doc, "environment", keys, reader->err);
}

static bool read_autoload(ConfigReader *reader, const Doc *doc, Autoload *out)
{
    static const char *const names[] = {[AUTOLOAD_NONE] = "none",
                                        [AUTOLOAD_RUN] = "run",
                                        [AUTOLOAD_DIRECT] = "direct",
                                        [AUTOLOAD_ALL] = "all"};
    for (size_t i = AUTOLOAD_NONE; doc && i < COUNT_OF(names); i++)
        if (str_eq(doc->text, names[i]))
            *out = (Autoload)i;
    return !doc || *out != AUTOLOAD_UNSTATED ||
           err_at(reader->err, doc->loc, "autoload must be none, run, direct or all");
}

static bool read_rule(ConfigReader *reader, const DocEntry *entry, ModuleSettings *out)
{
    Arena *arena = reader->arena;
    const Doc *doc = entry->value, *filter = doc_get(doc, "filter");
    ModuleRule rule = {0};
    if (doc->kind == DOC_TEXT || doc->kind == DOC_LIST) {
        err_record(reader->err, ERR_USAGE, entry->loc, "unknown key '%s' in %s", entry->key,
                   module_kind_name(out->kind));
        return err_suggest(reader->err, entry->key, str_split(arena, TREE_KEYS, ' '));
    }
    if (!read_condition(reader, entry, &rule.when) ||
        !reader_check_keys(reader, doc, "the settings of a module",
                           "autoload conflict environment filter load suffixes",
                           "prerequisites template") ||
        !reader_check_keys(reader, filter, "filter", "exclude_env_vars environment_blacklist",
                           "") ||
        !doc_strs(arena, get_either(filter, "exclude_env_vars", "environment_blacklist"),
                  "a variable", &rule.excluded_variables, reader->err) ||
        !doc_strs(arena, doc_get(doc, "load"), "a module", &rule.loads, reader->err) ||
        !read_autoload(reader, doc_get(doc, "autoload"), &rule.autoload) ||
        !read_formats(reader, doc_get(doc, "suffixes"), "a suffix", &rule.suffixes) ||
        !read_format_list(reader, doc_get(doc, "conflict"), "a conflict", &rule.conflicts) ||
        !read_environment(reader, doc_get(doc, "environment"), &rule))
        return false;
    if (rule.when)
        vec_push(arena, &out->rules, rule);
    else
        out->rules.items[0] = rule;
    return true;
}

static bool read_rules(ConfigReader *reader, const Doc *doc, ModuleSettings *out)
{
    Strs settings = str_split(reader->arena, TREE_KEYS, ' ');
    vec_push(reader->arena, &out->rules, (ModuleRule){0});
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        if (strs_contain(STRS("verbose", "filter_hierarchy_specs"), entry->key))
            reader_ignore(reader, entry->loc, entry->key, "a module set");
        else if (!strs_contain(settings, entry->key) && !read_rule(reader, entry, out))
            return false;
    }
    return doc_expect_map(doc, module_kind_name(out->kind), reader->err);
}

/* `all` applies last, wherever it is written. */
static void order_projections(Arena *arena, ModuleFormats written, ModuleFormat all,
                              ModuleFormats *out)
{
    vec_each (format, &written) {
        if (format->when)
            vec_push(arena, out, *format);
        else
            all = *format;
    }
    vec_push(arena, out, all);
}

bool reader_projections(ConfigReader *reader, const Doc *doc, ModuleFormats *out)
{
    ModuleFormats written = {0};
    if (!read_formats(reader, doc, "a projection", &written))
        return false;
    if (written.len)
        order_projections(reader->arena, written, (ModuleFormat){.text = ""}, out);
    return true;
}

static bool read_projections(ConfigReader *reader, const Doc *doc, ModuleSettings *out)
{
    ModuleFormats written = {0};
    ModuleFormat all = {.text = out->kind == MODULE_LMOD
                                    ? "{name}/{version}"
                                    : "{name}/{version}-{compiler.name}-{compiler.version}"};
    if (!read_format_list(reader, doc_get(doc, "naming_scheme"), "naming_scheme", &written) ||
        !read_formats(reader, doc_get(doc, "projections"), "a projection", &written))
        return false;
    order_projections(reader->arena, written, all, &out->projections);
    return true;
}

static bool read_hierarchy(ConfigReader *reader, const Doc *doc, ModuleSettings *out)
{
    Arena *arena = reader->arena;
    const Doc *levels = doc_get(doc, "hierarchy");
    Strs names = {0};
    if (!doc_strs(arena, levels, "a level of the hierarchy", &names, reader->err))
        return false;
    vec_push(arena, &names, COMPILER_LEVEL);
    vec_each (name, &names) {
        if (levels && !spec_name_is_valid(*name))
            return err_at(reader->err, levels->loc, "'%s' is not the name of a virtual", *name);
        strs_add(arena, &out->hierarchy, *name);
    }
    Specs compilers = {0};
    if (!reader_specs(reader, doc_get(doc, "core_compilers"), &compilers))
        return false;
    /* After "%", the parser knows the old names of compilers, such as clang. */
    vec_each (compiler, &compilers) {
        Spec *user;
        const char *text = (*compiler)->text;
        if (!spec_parse(arena, str_fmt(arena, "%%%s", text + (*text == '%')), (*compiler)->loc,
                        &user, reader->err))
            return false;
        vec_push(arena, &out->core_compilers, user->edges.items[0].spec);
    }
    return reader_specs(reader, doc_get(doc, "core_specs"), &out->core_specs);
}

static bool read_tree(ConfigReader *reader, const Doc *doc, ModuleSettings *out)
{
    Err *err = reader->err;
    const Doc *length = doc_get(doc, "hash_length");
    out->hash_length = SHORT_HASH_LENGTH;
    if (!doc_long(length, "hash_length", &out->hash_length, err))
        return false;
    if (length && (out->hash_length < 0 || out->hash_length > HASH_LENGTH))
        return err_at(err, length->loc, "hash_length must be from 0 to %d", HASH_LENGTH);
    return read_rules(reader, doc, out) && read_projections(reader, doc, out) &&
           reader_specs(reader, get_either(doc, "include", "whitelist"), &out->include) &&
           reader_specs(reader, get_either(doc, "exclude", "blacklist"), &out->exclude) &&
           reader_specs(reader, doc_get(doc, "defaults"), &out->defaults) &&
           doc_bool(get_either(doc, "exclude_implicits", "blacklist_implicits"),
                    "exclude_implicits", &out->exclude_implicits, err) &&
           doc_bool(doc_get(doc, "hide_implicits"), "hide_implicits", &out->hide_implicits, err) &&
           (out->kind != MODULE_LMOD || read_hierarchy(reader, doc, out));
}

static bool read_inspections(ConfigReader *reader, const Doc *doc, ModuleSettings *out)
{
    if (!doc)
        return true;
    vec_each (entry, &doc->entries) {
        PrefixInspection inspection = {.directory = entry->key};
        if (*entry->key && !path_stays_inside(entry->key))
            return err_at(reader->err, entry->loc, "'%s' is not inside a prefix", entry->key);
        if (!read_format_list(reader, entry->value, "a variable", &inspection.variables))
            return false;
        vec_push(reader->arena, &out->inspections, inspection);
    }
    return doc_expect_map(doc, INSPECTIONS, reader->err);
}

static bool set_with_defaults(Arena *arena, const Config *config, const char *set, const Doc **out,
                              Err *err)
{
    Doc *defaults;
    Docs scopes = {0};
    if (!yaml_read_text(arena, str_of(DEFAULTS), CONFIG_DEFAULTS, &defaults, err))
        return false;
    vec_push(arena, &scopes, defaults);
    vec_extend(arena, &scopes, &config->scopes);
    Map sets = sets_of(arena, doc_get(scopes_merge(arena, scopes), "modules"));
    *out = map_get(&sets, set);
    return true;
}

bool config_module_settings(Arena *arena, const Layout *layout, const Config *config,
                            const Notices *notices, const char *set, ModuleKind kind,
                            const char *root, ModuleSettings *out, Err *err)
{
    ConfigReader reader = {.arena = arena, .layout = layout, .notices = notices, .err = err};
    reader.host = doc_get(config->doc, "host");
    const Doc *section = doc_get(config->doc, "modules");
    Map sets = sets_of(arena, section);
    const Doc *doc = map_get(&sets, set), *roots = doc_get(doc, "roots");
    const char *name = module_kind_name(kind);
    *out = (ModuleSettings){.kind = kind,
                            .set = set,
                            .is_configured = doc != NULL,
                            .arch_folder = doc != NULL,
                            .root = root ? root
                                         : str_fmt(arena, "%s/modules/%s", layout->data_dir, name)};
    if ((section && !doc_expect_map(section, "modules", err)) ||
        !read_inspections(&reader, doc_get(section, INSPECTIONS), out))
        return false;
    if (!doc && !str_eq(set, DEFAULT_MODULE_SET)) {
        err_record(err, ERR_USAGE, (Loc){0}, "config has no module set '%s'", set);
        return err_suggest(err, set, map_keys(arena, &sets));
    }
    return !doc ||
           (set_with_defaults(arena, config, set, &doc, err) &&
            reader_check_keys(&reader, doc, "a module set", SET_KEYS, "use_view") &&
            reader_check_keys(&reader, roots, "roots", "tcl lmod", "dotkit") &&
            reader_path(&reader, root ? NULL : doc_get(roots, name), "a root", &out->root) &&
            doc_bool(doc_get(doc, "arch_folder"), "arch_folder", &out->arch_folder, err) &&
            doc_bool(doc_get(doc, BEST_FOR_NODE), BEST_FOR_NODE, &out->best_for_node, err) &&
            read_inspections(&reader, doc_get(doc, INSPECTIONS), out) &&
            read_tree(&reader, doc_get(doc, name), out));
}
