#include "cli/scope.h"

#include "base/path.h"
#include "cli/environment.h"
#include "config/include.h"
#include "config/scopes.h"

/* Spack calls an environment's scope env:NAME. */
static bool check_environment(const Cli *cli, const char *scope, Err *err)
{
    const char *place = environment_place(cli);
    const char *name = strchr(scope, ':') ? strchr(scope, ':') + 1 : place;
    if (!place) {
        (void)err_usage(err, "the scope '%s' needs an environment", scope);
        return err_hint(err, "add -e DIR, or run 'hpcpkg env activate DIR'");
    }
    return str_eq(name, path_base(place)) ||
           str_eq(path_absolute(cli->arena, name), path_absolute(cli->arena, place)) ||
           err_usage(err, "the scope '%s' is not that of the environment %s", scope, place);
}

static bool is_read_only(const char *scope)
{
    return str_eq(scope, "defaults") || str_eq(scope, "command_line");
}

bool scope_select(Cli *cli, Err *err)
{
    Layout *layout = &cli->workspace->layout;
    const char *scope = cli_value(cli, "scope");
    if (!scope)
        return true;
    if (is_read_only(scope))
        return strs_contain(STRS("get", "blame"), cli->command->name) ||
               err_usage(err, "the scope '%s' cannot be changed", scope);
    if (str_eq(scope, "env") || str_starts(scope, "env:"))
        return check_environment(cli, scope, err);
    if (!strs_contain(STRS("system", "site", "user"), scope)) {
        (void)err_usage(err, "there is no scope '%s'", scope);
        return err_suggest(err, scope,
                           STRS("defaults", "system", "site", "user", "env", "command_line"));
    }
    /* Spack's site is one installation of it, which is what HPCPKG_HOME holds. */
    bool is_own = str_eq(scope, "user") || (str_eq(scope, "site") && !layout->system_config_dir);
    layout->edit_dir = is_own ? layout->config_dir : layout->system_config_dir;
    if (layout->edit_dir)
        return true;
    (void)err_usage(err, "the system's config is not read while HPCPKG_HOME is set");
    return err_hint(err, "unset it, or use --scope site for the config in HPCPKG_HOME");
}

bool scope_read(Cli *cli, const Doc **out, Err *err)
{
    Workspace *workspace = cli->workspace;
    const Layout *layout = &workspace->layout;
    const char *scope = cli_value(cli, "scope");
    if (!workspace_need(workspace, NEED_CONFIG, err))
        return false;
    *out = workspace->config->doc;
    if (!scope)
        return true;
    if (str_eq(scope, "defaults")) {
        Config defaults;
        bool ok = config_from_scopes(cli->arena, layout, (Docs){0}, NULL, &defaults, err);
        *out = ok ? defaults.doc : NULL;
        return ok;
    }
    Docs written, scopes = {0};
    ConfigReader reader = {
        .arena = cli->arena, .layout = layout, .host = doc_get(*out, "host"), .err = err};
    if (!scopes_read(cli->arena, &(Layout){.config_dir = layout->edit_dir},
                     is_read_only(scope) ? workspace->config_files : (Strs){0}, &written, err) ||
        !include_expand(&reader, written, &scopes))
        return false;
    *out =
        scopes_merge(cli->arena, str_starts(scope, "env") ? workspace->environment_scopes : scopes);
    return true;
}
