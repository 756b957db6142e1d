#include "cli/cli.h"
#include "cli/output.h"
#include "recipe/describe.h"

typedef struct {
    const char *left, *right;
} Row;
typedef VEC(Row) Rows;

/* Prints words from `column` on, and folds them back to it. */
static void print_folded(Arena *arena, const char *text, int column)
{
    Strs words = str_split(arena, text, ' ');
    int at = column, width = output_width(stdout);
    vec_each (word, &words) {
        int len = (int)strlen(*word);
        if (at > column && at + 1 + len > width)
            at = printf("\n%*s", column, "") - 1;
        at += printf("%s%s", at > column ? " " : "", *word);
    }
    putchar('\n');
}

static void print_section(Arena *arena, const char *title, Rows rows)
{
    enum { INDENT = 4, GAP = 2, WIDEST = 32 };
    int width = 0;
    if (!rows.len)
        return;
    vec_each (row, &rows) {
        int len = (int)strlen(row->left);
        width = len > width && len <= WIDEST ? len : width;
    }
    printf("\n%s\n", output_styled(arena, stdout, STYLE_BOLD, str_fmt(arena, "%s:", title)));
    int column = INDENT + width + GAP;
    vec_each (row, &rows) {
        int at = printf("%*s%s", INDENT, "", row->left);
        if (!row->right || !*row->right) {
            putchar('\n');
            continue;
        }
        if (at + GAP > column)
            printf("\n%*s", column, "");
        else
            printf("%*s", column - at, "");
        print_folded(arena, row->right, column);
    }
}

static const char *when_text(Arena *arena, const Cond *when)
{
    return when ? str_fmt(arena, "when %s", cond_format(arena, when)) : "";
}

static void print_versions(Arena *arena, const Recipe *recipe)
{
    Rows preferred = {0}, safe = {0}, deprecated = {0};
    const VersionRule *usual = describe_usual_version(recipe);
    vec_each (rule, &recipe->versions) {
        Row row = {rule->version.text, describe_source(arena, recipe, rule)};
        Rows *section = rule->deprecated ? &deprecated : &safe;
        vec_push(arena, section, row);
        if (rule == usual)
            vec_push(arena, &preferred, row);
    }
    print_section(arena, "Preferred version", preferred);
    print_section(arena, "Safe versions", safe);
    print_section(arena, "Deprecated versions", deprecated);
}

static const char *values_text(Arena *arena, const VariantRule *rule)
{
    Strs values = {0};
    vec_each (value, &rule->values)
        vec_push(arena, &values,
                 value->when
                     ? str_fmt(arena, "%s (%s)", value->value, when_text(arena, value->when))
                     : value->value);
    if (values.len)
        return str_fmt(arena, "%s of: %s", rule->kind == VARIANT_MULTI ? "any" : "one",
                       strs_join(arena, values, ", "));
    return rule->kind == VARIANT_BOOL || rule->architectures ? "" : "any value";
}

static void print_variants(Arena *arena, const Recipe *recipe)
{
    Rows rows = {0};
    vec_each (rule, &recipe->variants) {
        const char *fallback = rule->default_if
                                   ? str_fmt(arena, "true if %s", rule->default_if->text)
                               : rule->defaults.len ? strs_join(arena, rule->defaults, ",")
                                                    : "native";
        Strs notes = STRS(rule->help, when_text(arena, rule->when), values_text(arena, rule));
        const char *left = str_fmt(arena, "%s [%s]", rule->name, fallback);
        vec_each (note, &notes) {
            if (*note && **note) {
                vec_push(arena, &rows, (Row){left, *note});
                left = "";
            }
        }
        if (*left)
            vec_push(arena, &rows, (Row){left, NULL});
    }
    print_section(arena, "Variants", rows);
}

static void print_relations(Arena *arena, const Recipe *recipe)
{
    Rows depends = {0}, provides = {0};
    vec_each (rule, &recipe->depends) {
        const char *types = strs_join(arena, dep_type_names(arena, rule->types), ", ");
        vec_push(arena, &depends,
                 (Row){describe_dependency(arena, rule),
                       str_fmt(arena, "%s%s%s", types, rule->when ? "; " : "",
                               when_text(arena, rule->when))});
    }
    vec_each (rule, &recipe->provides)
        vec_push(arena, &provides,
                 (Row){spec_format(arena, rule->spec), when_text(arena, rule->when)});
    print_section(arena, "Dependencies", depends);
    print_section(arena, "Provides", provides);
}

/* A GPU mixin brings dozens of conflicts, which would bury the recipe's own. */
static void print_constraints(Arena *arena, const Recipe *recipe, bool all)
{
    Rows conflicts = {0}, requirements = {0};
    vec_each (rule, &recipe->conflicts)
        if (all || recipe_has_file(recipe, rule->loc.file))
            vec_push(arena, &conflicts, (Row){cond_format(arena, rule->clash), rule->message});
    size_t hidden = recipe->conflicts.len - conflicts.len;
    if (hidden)
        vec_push(arena, &conflicts,
                 (Row){str_fmt(arena, "(%zu more from %s; --all shows them)", hidden,
                               recipe->spack ? "base classes" : "mixins"),
                       NULL});
    vec_each (rule, &recipe->requirements) {
        const char *specs = strs_join(arena, describe_specs(arena, rule->specs), " or ");
        const char *note =
            str_fmt(arena, "%s%s%s", when_text(arena, rule->when),
                    rule->when && rule->message ? ": " : "", rule->message ? rule->message : "");
        vec_push(arena, &requirements, (Row){specs, note});
    }
    print_section(arena, "Conflicts", conflicts);
    print_section(arena, "Requires", requirements);
}

static void print_field(const char *label, const char *text)
{
    if (text && *text)
        printf("%-10s%s\n", label, text);
}

static void print_recipe(Arena *arena, const Recipe *recipe, bool all)
{
    printf("%s%s%s\n\n", output_styled(arena, stdout, STYLE_BOLD, recipe->name),
           recipe->summary ? ": " : "", recipe->summary ? str_trim(arena, recipe->summary) : "");
    print_field("Homepage:", recipe->homepage);
    print_field("License:", recipe->license);
    print_field("Recipe:", recipe->path);
    print_field("Extends:", strs_join(arena, recipe->bases, ", "));
    print_field("Spack:",
                recipe->spack ? str_fmt(arena, "%s.%s", recipe->spack->repo, recipe->name) : NULL);
    print_field("Mixins:", strs_join(arena, recipe->mixins, ", "));
    print_field("Tags:", strs_join(arena, recipe->tags, ", "));
    if (recipe->external_only)
        puts("hpcpkg does not build it: it must be an external, detected or declared in config.");
    print_versions(arena, recipe);
    print_variants(arena, recipe);
    print_relations(arena, recipe);
    print_constraints(arena, recipe, all);
}

static bool run(Cli *cli, Err *err)
{
    Specs specs = {0};
    if (!cli_specs(cli, 1, &specs, err) || !workspace_need(cli->workspace, NEED_REPOS, err))
        return false;
    const char *name = specs.items[0]->name;
    if (specs.len > 1 || !name)
        return err_usage(err, "info takes the name of one package");
    name = spec_qualified_name(cli->arena, specs.items[0]);
    const Recipe *recipe;
    Strs providers = {0};
    Repos *repos = cli->workspace->repos;
    if (!repos_find(repos, name, &recipe, err) ||
        (!recipe && !repos_providers(repos, name, &providers, err)) ||
        (!providers.len && !repos_get(repos, name, &recipe, err)))
        return false;
    if (cli_flag(cli, "json")) {
        JsonWriter json = {.buf = {.arena = cli->arena}, .pretty = true};
        json_begin_map(&json, NULL);
        if (recipe) {
            describe_json(&json, recipe);
        } else {
            json_string(&json, "name", name);
            json_strings(&json, "providers", providers);
        }
        json_end_map(&json);
        fputs(json_text(&json).ptr, stdout);
    } else if (recipe) {
        print_recipe(cli->arena, recipe, cli_flag(cli, "all"));
    } else {
        printf("%s is a virtual package, provided by: %s\n", name,
               strs_join(cli->arena, providers, ", "));
    }
    return true;
}

const CliCommand info_command = {
    .name = "info",
    .operands = "PACKAGE",
    .summary = "Show a package's versions, variants, dependencies and conflicts",
    .description = "A variant's default is in brackets. For a virtual, its providers are shown.",
    .options =
        (const Option[]){
            {"all", 'a', NULL, "Show the conflicts that come from mixins too"},
            {"json", 0, NULL, "Print all of it as JSON"},
            {0},
        },
    .examples = (const char *const[]){"hpcpkg info nccl", NULL},
    .takes_specs = true,
    .run = run,
};
