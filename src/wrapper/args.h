/* Lists of arguments, and the little else that the wrapper's files share. Nothing is ever freed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char **items;
    size_t len, cap;
} Args;

_Noreturn void die(const char *subject, const char *problem);
/* Zeroed memory. */
void *allocate(size_t count, size_t size);
char *joined(const char *head, const char *tail, size_t tail_len);
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool starts(const char *text, const char *prefix);
/* Whether `word` is among `words`, which are separated by spaces. */
bool is_one_of(const char *word, const char *words);
/* The variable whose name is `name` followed by `language`, or "". */
const char *setting(const char *name, const char *language);

void args_add(Args *args, const char *arg);
void args_extend(Args *args, Args more);
/* Empty pieces are kept, but an empty text has none. */
Args args_split(const char *text, char separator);
char *args_join(Args args, char separator);
void args_sort(Args args);
/* Replaces this process with the command, whose first word is a path. */
_Noreturn void args_execute(Args args);
