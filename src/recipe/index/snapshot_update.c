#include "recipe/index/snapshot_update.h"

#include "base/file.h"
#include "base/path.h"
#include "doc/limits.h"
#include "recipe/index/compiled.h"

#include <ctype.h>
#include <fcntl.h>

/* The files besides their own that recipes were compiled from. */
typedef struct {
    Arena *arena;
    Strs paths;
    bool have_changed; /* since the old index, so that none of its recipes can be kept */
} Inputs;

Stamp snapshot_entry_stamp(int dir_fd, const char *name)
{
    return *name == INPUT_MARK ? stamp_of(AT_FDCWD, name + 1) : stamp_of_recipe(dir_fd, name);
}

bool snapshot_inputs_are_unchanged(const Snapshot *file)
{
    for (size_t i = file->entries.len; i-- > 0;) {
        const char *name = snapshot_word(file, file->entries.items[i].name);
        if (*name != INPUT_MARK)
            break;
        if (!stamp_unchanged(file->entries.items[i].stamp, snapshot_entry_stamp(AT_FDCWD, name)))
            return false;
    }
    return true;
}

/* The end of the line at `text`, and of the list items that follow it. */
static const char *end_of_entry(const char *text)
{
    const char *end = text + strcspn(text, "\n");
    while (end[strspn(end, " \t\r\n")] == '-') {
        end += strspn(end, " \t\r\n");
        end += strcspn(end, "\n");
    }
    return end;
}

/* Guesses the virtuals of a recipe that does not load, from the words after "provides:". */
static const char *guess_provides(Arena *arena, const char *text)
{
    Buf words = {.arena = arena};
    while ((text = strstr(text, "provides:"))) {
        text += strlen("provides");
        for (const char *end = end_of_entry(text); text < end; text++)
            buf_add_char(
                &words, (char)(isalnum((unsigned char)*text) || strchr("_-", *text) ? *text : ' '));
    }
    return buf_text(&words);
}

/* A recipe can provide a virtual without containing the word "provides": through a mixin, a recipe
 * that it extends, an escape or UTF-16. */
static bool may_provide(Str text)
{
    return strstr(text.ptr, "provides") || strstr(text.ptr, "use") || strstr(text.ptr, "extends") ||
           strchr(text.ptr, '\\') || strlen(text.ptr) < text.len;
}

/* A recipe that does not even parse has no inputs, and most likely extends its bundled namesake. */
static const char *guess_all_provides(Arena *scratch, const SnapshotUpdate *update,
                                      const char *name, Str text, Strs inputs)
{
    Err ignored = err_new(scratch);
    const char *words = guess_provides(scratch, text.ptr);
    if (!inputs.len && strstr(text.ptr, "extends:"))
        vec_push(scratch, &inputs,
                 str_fmt(scratch, "%s/%s/recipe.yaml",
                         recipe_bundled_repo(scratch, update->mixin_dir), name));
    vec_each (path, &inputs)
        if (file_read_at_most(scratch, *path, YAML_MAX_BYTES, &text, &ignored))
            words = str_fmt(scratch, "%s %s", words, guess_provides(scratch, text.ptr));
    return words;
}

static void compile(Arena *scratch, const SnapshotUpdate *update, const char *name, Stamp stamp,
                    Inputs *inputs, Snapshot *out)
{
    Err ignored = err_new(scratch); /* whoever asks for the recipe gets the error */
    const char *dir = path_join(scratch, update->dir, name), *provides = "";
    Str text, code = {0};
    Strs read = {0};
    Recipe *recipe;
    if (!file_read_at_most(scratch, path_join(scratch, dir, "recipe.yaml"), YAML_MAX_BYTES, &text,
                           &ignored)) {
        snapshot_add(out, name, STAMP_UNSURE, provides, code);
        return;
    }
    if (update->providers_only && !may_provide(text)) {
        stamp = STAMP_UNSURE;
    } else if (recipe_load_tracked(scratch, dir, text, update->mixin_dir, &read, &recipe,
                                   &ignored)) {
        provides = strs_join(scratch, recipe_virtuals(scratch, recipe), " ");
        code = recipe_pack(scratch, recipe);
    } else {
        provides = guess_all_provides(scratch, update, name, text, read);
        stamp = ignored.kind == ERR_USAGE ? stamp : STAMP_UNSURE;
    }
    vec_each (path, &read)
        if (!strs_contain(inputs->paths, *path))
            vec_push(inputs->arena, &inputs->paths, str_dup(inputs->arena, *path));
    snapshot_add(out, name, stamp, provides, code);
}

static void add_entry(Arena *scratch, const SnapshotUpdate *update, const char *name,
                      Inputs *inputs, Snapshot *out)
{
    const Snapshot *old = update->old;
    const SnapshotEntry *entry = snapshot_find(old, name);
    Stamp stamp =
        entry ? update->stamps[entry - old->entries.items] : stamp_of_recipe(update->dir_fd, name);
    Str code = {0};
    if (stamp == STAMP_ABSENT)
        snapshot_add(out, name, stamp, "", code);
    else if (entry && !inputs->have_changed && stamp_unchanged(entry->stamp, stamp) &&
             (!entry->size || snapshot_code(scratch, old, entry, &code)))
        snapshot_add(out, name, stamp, snapshot_word(old, entry->provides), code);
    else
        compile(scratch, update, name, stamp, inputs, out);
}

static Inputs old_inputs(Arena *arena, const Snapshot *old)
{
    Inputs inputs = {.arena = arena, .have_changed = !snapshot_inputs_are_unchanged(old)};
    vec_each (entry, &old->entries)
        if (!inputs.have_changed && *snapshot_word(old, entry->name) == INPUT_MARK)
            vec_push(arena, &inputs.paths, snapshot_word(old, entry->name) + 1);
    return inputs;
}

bool snapshot_update(Arena *arena, const SnapshotUpdate *update, Snapshot *out, Err *err)
{
    Strs names = {0};
    Moment start = stamp_now();
    Inputs inputs = old_inputs(arena, update->old);
    *out = snapshot_new(arena);
    out->dir_stamp = stamp_of(update->dir_fd, ".");
    if (!dir_list(arena, update->dir, &names, err))
        return false;
    vec_each (name, &names) {
        if (!spec_name_is_valid(*name))
            continue;
        Arena *scratch = arena_new();
        add_entry(scratch, update, *name, &inputs, out);
        arena_free(scratch);
    }
    strs_sort_unique(&inputs.paths);
    vec_each (path, &inputs.paths)
        snapshot_add(out, str_fmt(arena, "%c%s", INPUT_MARK, *path), stamp_as_of(*path, start), "",
                     (Str){0});
    return true;
}
