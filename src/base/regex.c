#include "base/regex.h"

#include <time.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_STEP_LIMIT = 5000000, MATCH_HEAP_LIMIT_KIB = 64 * 1024, MATCH_SECONDS = 2 };
/* What a replacement may add to a text, beyond doubling it. */
enum { MOST_GROWTH_MIB = 4 };

typedef struct {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    unsigned steps;
    double deadline; /* in CPU time; 0 until the clock is first read */
} Regex;

/* PCRE2 counts steps anew at each starting place, so its own limit does not bound a search. */
static int check_time(pcre2_callout_block *block, void *context)
{
    enum { STEPS_PER_CHECK = 128 };
    (void)block;
    Regex *regex = context;
    if (++regex->steps % STEPS_PER_CHECK)
        return 0;
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    double now = (double)used.tv_sec + (double)used.tv_nsec / 1e9;
    if (regex->deadline == 0)
        regex->deadline = now + MATCH_SECONDS;
    return now < regex->deadline ? 0 : PCRE2_ERROR_CALLOUT;
}

static bool fail(const char *pattern, int code, Err *err)
{
    if (code == PCRE2_ERROR_CALLOUT || code == PCRE2_ERROR_MATCHLIMIT ||
        code == PCRE2_ERROR_HEAPLIMIT) {
        err_record(err, ERR_USAGE, (Loc){0},
                   "the regular expression '%s' backtracks past the limit of %d steps, %d MiB or "
                   "%d seconds",
                   pattern, MATCH_STEP_LIMIT, MATCH_HEAP_LIMIT_KIB >> 10, MATCH_SECONDS);
        return err_hint(err, "anchor it with '^', and put no repetition inside another");
    }
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof reason);
    return err_usage(err, "cannot use the regular expression '%s': %s", pattern, (char *)reason);
}

static void regex_close(Regex *regex)
{
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->match);
    pcre2_code_free(regex->code);
}

static bool regex_open(const char *pattern, Regex *out, Err *err)
{
    int code;
    PCRE2_SIZE offset;
    *out =
        (Regex){.code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                      PCRE2_MULTILINE | PCRE2_AUTO_CALLOUT, &code, &offset, NULL)};
    if (!out->code) {
        fail(pattern, code, err);
        err_point(err, str_of(pattern), offset);
        return false;
    }
    out->match = pcre2_match_data_create_from_pattern(out->code, NULL);
    out->limits = pcre2_match_context_create(NULL);
    if (!out->match || !out->limits) {
        regex_close(out);
        return fail(pattern, PCRE2_ERROR_NOMEMORY, err);
    }
    pcre2_set_match_limit(out->limits, MATCH_STEP_LIMIT);
    pcre2_set_callout(out->limits, check_time, out);
    pcre2_set_heap_limit(out->limits, MATCH_HEAP_LIMIT_KIB);
    return true;
}

bool regex_check(const char *pattern, Err *err)
{
    Regex regex;
    if (!regex_open(pattern, &regex, err))
        return false;
    regex_close(&regex);
    return true;
}

bool regex_search(Arena *arena, const char *pattern, const char *text, Strs *groups, Err *err)
{
    Regex regex;
    *groups = (Strs){0};
    if (!regex_open(pattern, &regex, err))
        return false;
    int count =
        pcre2_match(regex.code, (PCRE2_SPTR)text, strlen(text), 0, 0, regex.match, regex.limits);
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(regex.match);
    for (size_t i = 0; count > 0 && i < pcre2_get_ovector_count(regex.match); i++) {
        bool is_set = i < (size_t)count && ends[2 * i] < ends[2 * i + 1];
        vec_push(arena, groups,
                 is_set ? str_slice(arena, text + ends[2 * i], ends[2 * i + 1] - ends[2 * i]) : "");
    }
    regex_close(&regex);
    return count > 0 || count == PCRE2_ERROR_NOMATCH || fail(pattern, count, err);
}

bool regex_replace(Arena *arena, const char *pattern, const char *text, const char *replacement,
                   const char **out, Err *err)
{
    Regex regex;
    if (!regex_open(pattern, &regex, err))
        return false;
    uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    size_t len = strlen(text), most = 2 * len + ((size_t)MOST_GROWTH_MIB << 20), room = 0;
    int result = PCRE2_ERROR_NOMEMORY;
    while (result == PCRE2_ERROR_NOMEMORY && room < most) {
        room = room ? 4 * room : len + len / 8 + 64;
        PCRE2_SIZE size = room = room < most ? room : most;
        char *buffer = arena_alloc(arena, size);
        result = pcre2_substitute(regex.code, (PCRE2_SPTR)text, len, 0, options, regex.match,
                                  regex.limits, (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED,
                                  (PCRE2_UCHAR *)buffer, &size);
        if (result >= 0)
            *out = buffer;
    }
    regex_close(&regex);
    if (result == PCRE2_ERROR_NOMEMORY)
        return err_usage(
            err, "replacing '%s' makes the text grow past the limit of twice its size and %d MiB",
            pattern, MOST_GROWTH_MIB);
    return result >= 0 || fail(pattern, result, err);
}
