#include "cache/credentials.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

bool credentials_of_mirror(const Remote *remote, const char **id, const char **secret, Err *err)
{
    const Mirror *mirror = remote->mirror;
    const char *given = mirror->id_variable ? env_get(mirror->id_variable) : NULL;
    *id = given ? given : mirror->id;
    *secret = mirror->secret_variable ? env_get(mirror->secret_variable) : NULL;
    if (!*secret && mirror->secret_file) {
        Str text;
        if (!file_read(remote->arena, mirror->secret_file, &text, err))
            return false;
        *secret = str_trim(remote->arena, text.ptr);
    }
    if (!*id || !*secret)
        *id = *secret = NULL;
    return true;
}

const char *credentials_path(Arena *arena, const char *variable, const char *usual)
{
    if (env_get(variable))
        return env_get(variable);
    const char *home = layout_user_home(arena);
    return home ? path_join(arena, home, usual) : "";
}

/* Adds the keys of one section of an INI file, if the file is there. */
static bool read_section(Arena *arena, const char *path, const char *section, Map *out, Err *err)
{
    Str text = str_of("");
    if (file_exists(path) && !file_read(arena, path, &text, err))
        return false;
    Strs lines = str_split(arena, text.ptr, '\n');
    bool is_inside = false;
    vec_each (item, &lines) {
        char *line = str_trim(arena, *item), *equals = strchr(line, '=');
        if (*line == '[') {
            is_inside = str_eq(line, str_fmt(arena, "[%s]", section));
        } else if (is_inside && equals) {
            *equals = '\0';
            map_put(arena, out, str_trim(arena, line), str_trim(arena, equals + 1));
        }
    }
    return true;
}

static bool read_profile(Arena *arena, const char *name, Map *out, Err *err)
{
    const char *section = str_eq(name, "default") ? name : str_fmt(arena, "profile %s", name);
    return read_section(arena, credentials_path(arena, "AWS_CONFIG_FILE", ".aws/config"), section,
                        out, err) &&
           read_section(arena,
                        credentials_path(arena, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
                        name, out, err);
}

/* A session token is valid only with the key that it was issued for. */
static const char *token_of_access_pair(const Mirror *mirror, const char *id)
{
    if (mirror->token_variable)
        return env_get(mirror->token_variable);
    return str_eq(id, env_get("AWS_ACCESS_KEY_ID")) ? env_get("AWS_SESSION_TOKEN") : NULL;
}

static void read_usual_key(const Mirror *mirror, const Map *profile, SigV4Key *out)
{
    bool from_environment = !mirror->profile && env_get("AWS_ACCESS_KEY_ID");
    out->id =
        from_environment ? env_get("AWS_ACCESS_KEY_ID") : map_get(profile, "aws_access_key_id");
    out->secret = from_environment ? env_get("AWS_SECRET_ACCESS_KEY")
                                   : map_get(profile, "aws_secret_access_key");
    out->token =
        from_environment ? env_get("AWS_SESSION_TOKEN") : map_get(profile, "aws_session_token");
}

bool credentials_for_s3(const Remote *remote, SigV4Key *out, Err *err)
{
    const char *name = remote->mirror->profile ? remote->mirror->profile : env_get("AWS_PROFILE");
    Map profile = {0};
    *out = (SigV4Key){.region = "us-east-1"};
    if (!credentials_of_mirror(remote, &out->id, &out->secret, err) ||
        !read_profile(remote->arena, name ? name : "default", &profile, err))
        return false;
    const char *regions[] = {map_get(&profile, "region"), env_get("AWS_DEFAULT_REGION"),
                             env_get("AWS_REGION")};
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        out->region = regions[i] ? regions[i] : out->region;
    if (out->id)
        out->token = token_of_access_pair(remote->mirror, out->id);
    else
        read_usual_key(remote->mirror, &profile, out);
    const char *in_headers[] = {out->id, out->token, out->region};
    for (size_t i = 0; i < COUNT_OF(in_headers); i++)
        if (in_headers[i] && strpbrk(in_headers[i], "\r\n"))
            return err_fail(err, "the AWS access key, session token or region has a line break");
    return !out->id || out->secret ||
           err_fail(err, "there is an AWS access key, but no secret key");
}
