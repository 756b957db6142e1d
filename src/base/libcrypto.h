/* libcrypto's functions, loaded on first use. Those for SHA-256 are linked: see sha256.c. */
#pragma once

#include "base/err.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

// clang-format off
#define LIBCRYPTO_FUNCTIONS(X) \
    X(RAND_priv_bytes) X(EVP_EncodeBlock) X(EVP_MD_CTX_new) X(EVP_MD_CTX_free) \
    X(EVP_PKEY_new_raw_private_key) X(EVP_PKEY_new_raw_public_key) \
    X(EVP_PKEY_get_raw_public_key) X(EVP_PKEY_free) X(EVP_sha256) X(HMAC) \
    X(EVP_DigestSignInit) X(EVP_DigestSign) X(EVP_DigestVerifyInit) X(EVP_DigestVerify) \
    X(EVP_Digest) X(EVP_get_digestbyname)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(name) *(name);
    LIBCRYPTO_FUNCTIONS(DECLARE)
#undef DECLARE
} Libcrypto;

extern Libcrypto libcrypto;

bool libcrypto_load(Err *err);
