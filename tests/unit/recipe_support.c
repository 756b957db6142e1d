#include "recipe_support.h"

#include "base/path.h"

bool try_recipe(const char *text, Recipe **out)
{
    const char *dir = path_dir(arena, test_file("repo/pkg/recipe.yaml", text));
    return recipe_load(arena, dir, path_join(arena, test_dir(), "data/mixins"), out, &err);
}

Recipe *must_load(const char *text)
{
    Recipe *recipe = NULL;
    assert_ok(try_recipe(text, &recipe));
    return recipe;
}

void expect_refusal(const char *text, const char *place, const char *part)
{
    Recipe *recipe;
    if (try_recipe(text, &recipe))
        fail_msg("this was accepted: %s", text);
    const char *found = loc_text(arena, err.loc);
    if (!str_ends(found, str_fmt(arena, ".yaml:%s", place)) || err.kind != ERR_USAGE)
        fail_msg("%s\nwas refused at %s, not %s: %s", text, found, place, err.message);
    assert_fails(false, part);
}

Node *node_like(const char *spec_text)
{
    Spec *spec;
    Node *node = arena_make(arena, Node);
    assert_ok(spec_parse(arena, spec_text, (Loc){0}, &spec, &err));
    assert_ok(version_parse(arena, str_of(spec->versions.text), &node->version, &err));
    node->name = "pkg";
    vec_each (term, &spec->terms)
        vec_push(arena, &node->variants, (Variant){term->name, VARIANT_MULTI, term->values});
    return node;
}
