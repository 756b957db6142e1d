#include "recipe/filter.h"

#include "base/regex.h"

typedef enum { SUB, EACH, JOIN, KEEP, UPTO, INT, FIRST, LAST, FILTER_COUNT } Filter;

static const struct {
    const char *name;
    size_t arg_count;
    const char *example;
} FILTERS[FILTER_COUNT] = {
    [SUB] = {"sub", 2, "sub '-.*' ''"}, [EACH] = {"each", 1, "each 'sm_{}'"},
    [JOIN] = {"join", 1, "join ';'"},   [KEEP] = {"keep", 1, "keep '^gfx9'"},
    [UPTO] = {"upto", 1, "upto 2"},     [INT] = {"int", 0, "int"},
    [FIRST] = {"first", 0, "first"},    [LAST] = {"last", 0, "last"},
};

bool filter_check_size(size_t size, Err *err)
{
    enum { MOST_MIB = 1 };
    return size <= (size_t)MOST_MIB << 20 ||
           err_usage(err, "this expands to more than the limit of %d MiB", MOST_MIB);
}

size_t filter_list_size(Strs list, size_t gap)
{
    size_t size = 0;
    vec_each (item, &list)
        size += strlen(*item) + gap;
    return size;
}

static size_t count_slots(const char *pattern)
{
    size_t count = 0;
    for (const char *at = pattern; (at = strstr(at, "{}")); at++)
        count++;
    return count;
}

static Filter filter_named(const char *name)
{
    Filter filter = 0;
    while (filter < FILTER_COUNT && !str_eq(FILTERS[filter].name, name))
        filter++;
    return filter;
}

bool filter_check(const char *name, Strs args, Err *err)
{
    Filter filter = filter_named(name);
    if (filter == FILTER_COUNT) {
        Strs known = {0};
        for (size_t i = 0; i < FILTER_COUNT; i++)
            vec_push(err->arena, &known, FILTERS[i].name);
        (void)err_usage(err, "unknown filter '%s'", name);
        return err_suggest(err, name, known);
    }
    size_t wanted = FILTERS[filter].arg_count;
    if (args.len != wanted) {
        (void)err_usage(err, "the filter '%s' takes %zu argument%s, not %zu", name, wanted,
                        wanted == 1 ? "" : "s", args.len);
        return err_hint(err, "write it like this: %s", FILTERS[filter].example);
    }
    long count;
    if (filter == UPTO && (!str_to_long(args.items[0], &count) || count < 1))
        return err_usage(err, "'upto' takes a positive number, not '%s'", args.items[0]);
    return (filter != SUB && filter != KEEP) || regex_check(args.items[0], err);
}

static const char *first_components(Arena *arena, const char *version, long count)
{
    size_t end = strcspn(version, ".-_");
    while (--count > 0 && version[end])
        end += 1 + strcspn(version + end + 1, ".-_");
    return str_slice(arena, version, end);
}

static bool leading_number(Arena *arena, const char **item, Err *err)
{
    const char *text = *item;
    size_t digits = strspn(text, "0123456789");
    if (!digits)
        return err_usage(err, "'int' needs text that starts with a digit, not '%s'", text);
    for (; digits > 1 && *text == '0'; digits--)
        text++;
    *item = str_slice(arena, text, digits);
    return true;
}

/* Sets `*item` to NULL to drop it. */
static bool map_item(Arena *arena, Filter filter, Strs args, const char **item, Err *err)
{
    Strs match = {0};
    switch (filter) {
    case SUB:
        return regex_replace(arena, args.items[0], *item, args.items[1], item, err);
    case EACH:
        if (!filter_check_size(count_slots(args.items[0]) * strlen(*item), err))
            return false;
        *item = str_replace(arena, args.items[0], "{}", *item);
        return true;
    case KEEP:
        if (!regex_search(arena, args.items[0], *item, &match, err))
            return false;
        *item = match.len ? *item : NULL;
        return true;
    case UPTO:
        *item = first_components(arena, *item, strtol(args.items[0], NULL, 10));
        return true;
    default:
        return leading_number(arena, item, err);
    }
}

bool filter_apply(Arena *arena, const char *name, Strs args, Strs *list, Err *err)
{
    Filter filter = filter_named(name);
    Strs result = {0};
    if (!list->len)
        return true;
    if (filter == JOIN) {
        if (!filter_check_size(filter_list_size(*list, strlen(args.items[0])), err))
            return false;
        vec_push(arena, &result, strs_join(arena, *list, args.items[0]));
    } else if (filter == FIRST || filter == LAST) {
        vec_push(arena, &result, list->items[filter == FIRST ? 0 : list->len - 1]);
    } else {
        size_t size = 0;
        vec_each (it, list) {
            const char *item = *it;
            if (!map_item(arena, filter, args, &item, err))
                return false;
            size += item ? strlen(item) : 0;
            if (!filter_check_size(size, err))
                return false;
            if (item)
                vec_push(arena, &result, item);
        }
    }
    *list = result;
    return true;
}
