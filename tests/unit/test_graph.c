#include "spec/graph_json.h"
#include "spec/match.h"
#include "support.h"

static Node *node(const char *name, const char *version)
{
    Node *made = arena_make(arena, Node);
    made->name = name;
    assert_ok(version_parse(arena, str_of(version), &made->version, &err));
    return made;
}

static void depend(Node *parent, Node *child, unsigned types, const char *virtuals)
{
    node_seal(arena, child);
    vec_push(arena, &parent->edges, (Edge){child, types, str_split(arena, virtuals, ',')});
}

/* app links mpich, which is built by cmake and links hwloc. */
static Node *sample(const char *architectures)
{
    Node *app = node("app", "1.0"), *mpich = node("mpich", "4.2"), *gcc = node("gcc", "12.2.0");
    Provision mpi = {.name = "mpi"};
    assert_ok(range_parse(arena, str_of(":4"), &mpi.versions, &err));
    vec_push(arena, &mpich->provides, mpi);
    gcc->external = "/usr";
    map_put(arena, &gcc->attributes, "compilers.c", "/usr/bin/gcc");
    depend(mpich, node("cmake", "3.25"), DEP_BUILD, "");
    depend(mpich, node("hwloc", "2.9"), DEP_BUILD | DEP_LINK, "");
    depend(app, mpich, DEP_BUILD | DEP_LINK, "mpi");
    depend(app, gcc, DEP_BUILD, "cxx,c");
    vec_push(arena, &app->variants,
             (Variant){"cuda_arch", VARIANT_MULTI, str_split(arena, architectures, ',')});
    vec_push(arena, &app->variants, (Variant){"cuda", VARIANT_BOOL, str_split(arena, "true", ',')});
    node_seal(arena, app);
    return app;
}

static bool holds(const char *text)
{
    const Cond *cond;
    assert_ok(cond_parse(arena, text, (Loc){0}, NULL, &cond, &err));
    return cond_holds(cond, sample("80,90"), &(Facts){.glibc = "2.36", .os = "debian12"});
}

static const char *to_json(Node *root)
{
    Graph graph = graph_of(arena, root);
    JsonWriter json = {.buf = {.arena = arena}, .pretty = true};
    json_begin_map(&json, NULL);
    graph_write_json(&json, &graph);
    json_end_map(&json);
    return json_text(&json).ptr;
}

static bool from_json(const char *text, Graph *out)
{
    Doc *doc;
    return json_read_text(arena, str_of(text), "graph.json", &doc, &err) &&
           graph_read_json(arena, doc, NULL, out, &err);
}

TEST(conditions_have_the_meaning_of_spack)
{
    Strs held = STRS("+cuda cuda_arch=80", "cuda_arch:=90,80", "%gcc@12", "%c=gcc", "^hwloc@2",
                     "hwloc", "^mpi@3", "^mpi=mpich", "^mpich %cmake", "~cuda or @1",
                     "not ^openmpi or ^cuda", "glibc=:2.40 os=debian12");
    Strs failed = STRS("cuda_arch:=80", "+other", "~other", "%hwloc", "^cmake",
                       "^mpi@5:", "^mpi=openmpi", "%fortran=gcc", "not +cuda", "glibc=2.41:");
    vec_each (text, &held)
        assert_ok(holds(*text));
    vec_each (text, &failed)
        assert_ok(!holds(*text));
}

TEST(a_request_also_sees_through_build_edges)
{
    Spec *request;
    assert_ok(spec_parse(arena, "app ^cmake", (Loc){0}, &request, &err));
    assert_true(node_matches(sample("90"), request, NULL));
}

TEST(a_hash_ignores_order_but_not_content)
{
    assert_string_equal(sample("100,80,90a")->hash, sample("90a,100,80")->hash);
    assert_string_not_equal(sample("80,90")->hash, sample("80,90a")->hash);
    assert_string_equal(node_format(arena, sample("100,80")), "app@1.0+cuda cuda_arch=80,100");
}

TEST(a_graph_survives_json_and_an_edit_is_noticed)
{
    const char *text = to_json(sample("80"));
    Graph graph = {0};
    assert_ok(from_json(text, &graph));
    assert_string_equal(to_json(graph.roots.items[0]), text);
    assert_fails(from_json(str_replace(arena, text, "\"2.9\"", "\"2.8\""), &graph),
                 "hwloc does not match its hash");
    assert_fails(from_json(str_replace(arena, text, "\"hwloc\"", "\"../x\""), &graph),
                 "not the name of a package");
}

TEST_MAIN(CASE(conditions_have_the_meaning_of_spack), CASE(a_request_also_sees_through_build_edges),
          CASE(a_hash_ignores_order_but_not_content),
          CASE(a_graph_survives_json_and_an_edit_is_noticed))
