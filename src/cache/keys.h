/* Signing keys, and the public keys that are trusted. Each is one line of text: KIND HEX NAME. */
#pragma once

#include "base/ed25519.h"
#include "config/layout.h"

/* Holds a secret key, or the path of one, for jobs that have no keyring. */
#define KEY_VARIABLE "HPCPKG_SIGNING_KEY"

typedef struct {
    const char *name;
    Ed25519Key public_key, secret;
    bool has_secret;
    const char *path;
} Key;
typedef VEC(Key) Keys;

bool key_name_is_valid(const char *name);
/* "site (3f9a0c1d22e4b7a8)" */
const char *key_label(Arena *arena, const Key *key);
const char *key_text(Arena *arena, const Key *key, bool as_secret);

/* The keys that can sign here: the user's own, and that of KEY_VARIABLE. */
bool keys_own(Arena *arena, const Layout *layout, Keys *out, Err *err);
/* Those, and the public keys that the user or the site trusts. */
bool keys_trusted(Arena *arena, const Layout *layout, Keys *out, Err *err);
/* The one with the same public key, or NULL. */
const Key *keys_find(Keys keys, const Key *key);
/* The secret key with this name or in this file; with NULL, that of KEY_VARIABLE or the only one.
 */
bool keys_choose(Arena *arena, const Layout *layout, const char *wanted, Key *out, Err *err);

bool key_create(Arena *arena, const Layout *layout, const char *name, Key *out, Err *err);
/* Trusts the public key in a file. */
bool key_trust(Arena *arena, const Layout *layout, const char *path, Key *out, Err *err);
