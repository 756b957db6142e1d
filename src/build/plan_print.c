/* A plan as text and as JSON. */
#include "build/plan.h"

#include "base/process.h"
#include "base/redact.h"

static const char *const ROLE_NAMES[] = {
    [INPUT_SOURCE] = "source", [INPUT_RESOURCE] = "resource", [INPUT_PATCH] = "patch"};

static const char *gpu_kind_name(GpuKind kind)
{
    return kind == GPU_CUDA ? "cuda" : "amd";
}

static const char *origin_of(Arena *arena, const PlanInput *input)
{
    return input->source ? redact_urls(arena, input->source->url) : input->fetched.path;
}

static Strs shown_words(Arena *arena, const PlanStep *step)
{
    Strs words = {0};
    vec_each (word, &step->args)
        vec_push(arena, &words, redact_urls(arena, *word));
    return words;
}

const char *plan_step_text(Arena *arena, const PlanStep *step)
{
    const char *words = command_text(arena, shown_words(arena, step));
    return step->action == ACTION_RUN ? words
                                      : str_fmt(arena, "(%s) %s", action_name(step->action), words);
}

static void add_input_text(Buf *buf, const PlanInput *input)
{
    const Source *source = input->source;
    buf_fmt(buf, "  %s: %s\n", ROLE_NAMES[input->role], origin_of(buf->arena, input));
    if (source && source->sha256.len)
        buf_fmt(buf, "    sha256 %s\n", strs_join(buf->arena, source->sha256, " or "));
    if (source && source->sha2)
        buf_fmt(buf, "    %s\n", str_replace(buf->arena, source->sha2, ":", " "));
    if (source && source->tree)
        buf_fmt(buf, "    tree %s\n", source->tree);
    if (source && source->commit)
        buf_fmt(buf, "    commit %s\n", source->commit);
}

const char *plan_text(Arena *arena, const Plan *plan)
{
    Buf buf = {.arena = arena};
    buf_fmt(&buf, "  stage: %s\n", plan->stage);
    vec_each (input, &plan->inputs)
        add_input_text(&buf, input);
    buf_add(&buf, "  environment:\n");
    map_each (entry, &plan->env)
        buf_fmt(&buf, "    %s=%s\n", entry->key,
                str_shell_quote(arena, redact_urls(arena, entry->value)));
    const PlanStep *last = NULL;
    vec_each (step, &plan->steps) {
        if (!last || last->phase != step->phase)
            buf_fmt(&buf, "  %s:\n", phase_name(step->phase));
        if (!str_eq(step->dir, last ? last->dir : plan->source_dir))
            buf_fmt(&buf, "    cd %s\n", str_shell_quote(arena, step->dir));
        buf_fmt(&buf, "    %s\n", plan_step_text(arena, step));
        last = step;
    }
    vec_each (check, &plan->device.checks)
        buf_fmt(&buf, "  check %s device code for: %s\n", gpu_kind_name(check->kind),
                check->wanted.len ? strs_join(arena, check->wanted, ", ") : "any");
    return buf_text(&buf);
}

static void write_input(JsonWriter *json, const PlanInput *input)
{
    const Source *source = input->source;
    json_begin_map(json, NULL);
    json_string(json, "role", ROLE_NAMES[input->role]);
    json_string(json, "url", origin_of(json->buf.arena, input));
    if (source && source->sha256.len)
        json_strings(json, "sha256", source->sha256);
    if (source && source->sha2)
        json_string(json, "checksum", source->sha2);
    if (source && source->tree)
        json_string(json, "tree", source->tree);
    if (source && source->commit)
        json_string(json, "commit", source->commit);
    json_string(json, "destination", input->destination);
    json_end_map(json);
}

void plan_write_json(JsonWriter *json, const Plan *plan)
{
    json_string(json, "build_prefix", plan->prefix);
    json_string(json, "stage", plan->stage);
    json_begin_list(json, "sources");
    vec_each (input, &plan->inputs)
        write_input(json, input);
    json_end_list(json);
    json_begin_map(json, "environment");
    map_each (entry, &plan->env)
        json_string(json, entry->key, redact_urls(json->buf.arena, entry->value));
    json_end_map(json);
    json_begin_list(json, "steps");
    vec_each (step, &plan->steps) {
        json_begin_map(json, NULL);
        json_string(json, "phase", phase_name(step->phase));
        json_string(json, "action", action_name(step->action));
        json_strings(json, "argv", shown_words(json->buf.arena, step));
        json_string(json, "dir", step->dir);
        json_end_map(json);
    }
    json_end_list(json);
    json_begin_map(json, "device_code");
    vec_each (check, &plan->device.checks)
        json_strings(json, gpu_kind_name(check->kind), check->wanted);
    json_end_map(json);
}
