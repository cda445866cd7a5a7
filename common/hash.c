#include "common/hash.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* OpenSSL's digests fail only without memory or without their provider. */
static void require(bool succeeded)
{
    if (!succeeded) {
        fputs("lightswarm: OpenSSL cannot compute SHA-256\n", stderr);
        abort();
    }
}

lsw_hasher *lsw_hasher_start(void)
{
    EVP_MD_CTX *hasher = EVP_MD_CTX_new();
    require(hasher != NULL && EVP_DigestInit_ex(hasher, EVP_sha256(), NULL) == 1);
    return hasher;
}

void lsw_hasher_add(lsw_hasher *hasher, const void *bytes, size_t size)
{
    require(EVP_DigestUpdate(hasher, bytes, size) == 1);
}

lsw_hash lsw_hasher_finish(lsw_hasher *hasher)
{
    lsw_hash hash;
    require(EVP_DigestFinal_ex(hasher, hash.bytes, NULL) == 1);
    EVP_MD_CTX_free(hasher);
    return hash;
}

lsw_hash lsw_hash_of(const void *bytes, size_t size)
{
    lsw_hasher *hasher = lsw_hasher_start();
    lsw_hasher_add(hasher, bytes, size);
    return lsw_hasher_finish(hasher);
}

bool lsw_hash_equal(const lsw_hash *a, const lsw_hash *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

lsw_hash_text lsw_hash_format(const lsw_hash *hash)
{
    static const char digits[] = "0123456789abcdef";
    lsw_hash_text out = {{0}};
    for (size_t i = 0; i < sizeof hash->bytes; i++) {
        out.text[2 * i] = digits[hash->bytes[i] >> 4];
        out.text[2 * i + 1] = digits[hash->bytes[i] & 15];
    }
    return out;
}
