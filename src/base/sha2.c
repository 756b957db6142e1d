#include "base/sha2.h"

#include "base/file.h"
#include "base/libcrypto.h"

bool sha2_file(Arena *arena, const char *algorithm, const char *path, const char **hex, Err *err)
{
    Str content;
    if (!libcrypto_load(err) || !file_map(path, &content, err))
        return false;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    const EVP_MD *kind = libcrypto.EVP_get_digestbyname(algorithm);
    bool ok = kind && libcrypto.EVP_Digest(content.ptr, content.len, digest, &size, kind, NULL);
    file_unmap(content);
    *hex = ok ? str_hex(arena, digest, size) : NULL;
    return ok || err_fail(err, "libcrypto cannot compute %s", algorithm);
}
