/* Ed25519 signatures, through libcrypto, which is loaded on first use. */
#pragma once

#include "base/err.h"

enum { ED25519_KEY_SIZE = 32, ED25519_SIGNATURE_SIZE = 64 };

typedef struct {
    unsigned char bytes[ED25519_KEY_SIZE];
} Ed25519Key;

typedef struct {
    unsigned char bytes[ED25519_SIGNATURE_SIZE];
} Ed25519Signature;

bool ed25519_generate(Ed25519Key *secret, Err *err);
bool ed25519_public(const Ed25519Key *secret, Ed25519Key *out, Err *err);
bool ed25519_sign(const Ed25519Key *secret, Str message, Ed25519Signature *out, Err *err);
bool ed25519_verify(const Ed25519Key *key, Str message, const Ed25519Signature *signature,
                    Err *err);
