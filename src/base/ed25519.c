#include "base/ed25519.h"

#include "base/dynlib.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

// clang-format off
#define FUNCTIONS(X) \
    X(RAND_priv_bytes) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) \
    X(EVP_PKEY_new_raw_private_key) X(EVP_PKEY_new_raw_public_key) \
    X(EVP_PKEY_get_raw_public_key) X(EVP_PKEY_free) \
    X(EVP_DigestSignInit) X(EVP_DigestSign) X(EVP_DigestVerifyInit) X(EVP_DigestVerify)
// clang-format on

#ifdef OPENSSL_SHLIB_VERSION
#define SONAME "libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)
#else
#define SONAME "libcrypto.so." SHLIB_VERSION_NUMBER
#endif

static struct {
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
} crypto;

static bool load(Err *err)
{
#define SYMBOL(name) {#name, &crypto.name},
    static const DynSymbol symbols[] = {FUNCTIONS(SYMBOL)};
    static bool loaded;
    loaded = loaded || dynlib_load(SONAME, symbols, COUNT_OF(symbols), err);
    return loaded;
}

bool ed25519_generate(Ed25519Key *secret, Err *err)
{
    return load(err) && (crypto.RAND_priv_bytes(secret->bytes, ED25519_KEY_SIZE) == 1 ||
                         err_fail(err, "libcrypto has no random numbers"));
}

static EVP_PKEY *pair_of(const Ed25519Key *secret)
{
    return crypto.EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, secret->bytes,
                                               ED25519_KEY_SIZE);
}

bool ed25519_public(const Ed25519Key *secret, Ed25519Key *out, Err *err)
{
    if (!load(err))
        return false;
    EVP_PKEY *pair = pair_of(secret);
    size_t size = ED25519_KEY_SIZE;
    bool ok = pair && crypto.EVP_PKEY_get_raw_public_key(pair, out->bytes, &size) == 1;
    crypto.EVP_PKEY_free(pair);
    return ok || err_fail(err, "libcrypto cannot load an Ed25519 key");
}

bool ed25519_sign(const Ed25519Key *secret, Str message, Ed25519Signature *out, Err *err)
{
    if (!load(err))
        return false;
    EVP_PKEY *pair = pair_of(secret);
    EVP_MD_CTX *context = crypto.EVP_MD_CTX_new();
    size_t size = ED25519_SIGNATURE_SIZE;
    bool ok = pair && context && crypto.EVP_DigestSignInit(context, NULL, NULL, NULL, pair) == 1 &&
              crypto.EVP_DigestSign(context, out->bytes, &size, (const unsigned char *)message.ptr,
                                    message.len) == 1;
    crypto.EVP_MD_CTX_free(context);
    crypto.EVP_PKEY_free(pair);
    return ok || err_fail(err, "libcrypto cannot sign with Ed25519");
}

bool ed25519_verify(const Ed25519Key *key, Str message, const Ed25519Signature *signature, Err *err)
{
    if (!load(err))
        return false;
    EVP_PKEY *loaded =
        crypto.EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, key->bytes, ED25519_KEY_SIZE);
    EVP_MD_CTX *context = crypto.EVP_MD_CTX_new();
    bool ok = loaded && context &&
              crypto.EVP_DigestVerifyInit(context, NULL, NULL, NULL, loaded) == 1 &&
              crypto.EVP_DigestVerify(context, signature->bytes, ED25519_SIGNATURE_SIZE,
                                      (const unsigned char *)message.ptr, message.len) == 1;
    crypto.EVP_MD_CTX_free(context);
    crypto.EVP_PKEY_free(loaded);
    return ok || err_fail(err, "it does not match its signature");
}
