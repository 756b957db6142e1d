/* libcurl's functions, loaded on first use. */
#pragma once

#include "base/err.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

// clang-format off
#define LIBCURL_FUNCTIONS(X) \
    X(global_init) X(slist_append) X(slist_free_all) \
    X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) X(easy_strerror) \
    X(multi_init) X(multi_cleanup) X(multi_add_handle) X(multi_remove_handle) \
    X(multi_perform) X(multi_wait) X(multi_info_read) X(multi_strerror)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(DECLARE)
#undef DECLARE
} Libcurl;

extern Libcurl libcurl;

bool libcurl_load(Err *err);
