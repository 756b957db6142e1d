#include "base/path.h"
#include "cache/image_name.h"
#include "cache/oci.h"
#include "support.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(an_image_name_is_read_as_docker_reads_it)
{
    static const char *const cases[][2] = {
        {"debian", "docker.io library/debian latest"},
        {"ubuntu:24.04", "docker.io library/ubuntu 24.04"},
        {"nvidia/cuda:12.4.1-base", "docker.io nvidia/cuda 12.4.1-base"},
        {"docker://index.docker.io/debian:12", "docker.io library/debian 12"},
        {"localhost/a", "localhost a latest"},
        {"registry.example.org:5000/a/b/c", "registry.example.org:5000 a/b/c latest"},
        {"oci+http://registry/a:1@" DIGEST, "registry a " DIGEST},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ImageName name;
        assert_ok(image_name_parse(arena, cases[i][0], &name, &err));
        assert_string_equal(str_fmt(arena, "%s %s %s", name.host, name.repository, name.reference),
                            cases[i][1]);
    }
}

/* Opening a remote contacts nothing. */
static const Registry *open_registry(const char *url)
{
    Remote *remote = arena_make(arena, Remote);
    Mirror *mirror = arena_make(arena, Mirror);
    mirror->url = url;
    setenv("XDG_RUNTIME_DIR", path_join(arena, test_dir(), "run"), 1);
    setenv("XDG_CONFIG_HOME", path_join(arena, test_dir(), "config"), 1);
    setenv("DOCKER_CONFIG", path_join(arena, test_dir(), "docker"), 1);
    unsetenv("REGISTRY_AUTH_FILE");
    assert_ok(remote_open(arena, arena_make(arena, Config), NULL, mirror, remote, &err));
    return oci_registry_of(remote);
}

TEST(docker_hub_has_its_own_key_and_server)
{
    test_file("docker/config.json",
              "{\"auths\": {\"https://index.docker.io/v1/\": {\"auth\": \"hub\"}}}");
    Strs hosts = STRS("docker.io", "index.docker.io", "registry-1.docker.io");
    vec_each (host, &hosts) {
        const Registry *registry = open_registry(str_fmt(arena, "oci://%s/me/cache", *host));
        assert_string_equal(registry->basic, "Basic hub");
        assert_string_equal(registry->api.text, "https://registry-1.docker.io/v2/me/cache");
    }
    assert_null(open_registry("oci://docker.io.example.org/me/cache")->basic);
}

TEST(the_narrowest_login_of_the_first_file_is_taken)
{
    test_file("run/containers/auth.json",
              "{\"auths\": {\"a.test/team\": {\"auth\": \"team\"}, \"a.test/team/app\": {\"auth\": "
              "\"app\"}, \"b.test\": {}}}");
    test_file("config/containers/auth.json", "{\"auths\": {\"a.test\": {\"auth\": \"host\"}}}");
    test_file("docker/config.json", "{\"auths\": {\"a.test\": {\"auth\": \"docker\"}, \"b.test\": "
                                    "{\"username\": \"a\", \"password\": \"b\"}}}");
    assert_string_equal(open_registry("oci://a.test/team/app")->basic, "Basic app");
    assert_string_equal(open_registry("oci://a.test/team/apple")->basic, "Basic team");
    assert_string_equal(open_registry("oci://a.test/teams")->basic, "Basic host");
    assert_string_equal(open_registry("oci://b.test/x")->basic, "Basic YTpi");
    assert_null(open_registry("oci://a.test:5000/team")->basic);
}

TEST_MAIN(CASE(an_image_name_is_read_as_docker_reads_it),
          CASE(docker_hub_has_its_own_key_and_server),
          CASE(the_narrowest_login_of_the_first_file_is_taken))
