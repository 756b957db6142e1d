#include "fetch/libcurl.h"

#include "base/dynlib.h"

Libcurl libcurl;

bool libcurl_load(Err *err)
{
#define SYMBOL(name) {"curl_" #name, &libcurl.name},
    static const DynSymbol symbols[] = {LIBCURL_FUNCTIONS(SYMBOL)};
    static bool loaded;
    if (loaded)
        return true;
    if (!dynlib_load("libcurl.so.4", symbols, COUNT_OF(symbols), err))
        return false;
    CURLcode code = libcurl.global_init(CURL_GLOBAL_DEFAULT);
    loaded = code == CURLE_OK;
    return loaded || err_fail(err, "cannot start libcurl: %s", libcurl.easy_strerror(code));
}
