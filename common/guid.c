#include "common/guid.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/hash.h"

static lsw_guid first_half(lsw_hash hash)
{
    lsw_guid guid;
    memcpy(guid.words, hash.bytes, sizeof guid.words);
    return guid;
}

lsw_guid lsw_guid_of(const void *bytes, size_t size)
{
    return first_half(lsw_hash_of(bytes, size));
}

lsw_guid lsw_guid_derive(lsw_guid parent, const char *kind, uint64_t index)
{
    lsw_hasher *hasher = lsw_hasher_start();
    lsw_hasher_add(hasher, parent.words, sizeof parent.words);
    lsw_hasher_add(hasher, &index, sizeof index);
    lsw_hasher_add(hasher, kind, strlen(kind));
    return first_half(lsw_hasher_finish(hasher));
}

int lsw_guid_compare(const void *a, const void *b)
{
    const lsw_guid *left = a;
    const lsw_guid *right = b;
    for (size_t i = 0; i < 4; i++) {
        if (left->words[i] != right->words[i]) {
            return left->words[i] < right->words[i] ? -1 : 1;
        }
    }
    return 0;
}

lsw_guid_text lsw_guid_format(lsw_guid guid)
{
    lsw_guid_text out;
    for (size_t i = 0; i < 4; i++) {
        snprintf(out.text + 8 * i, 9, "%08" PRIX32, guid.words[i]);
    }
    return out;
}

bool lsw_guid_parse(const char *text, lsw_guid *guid)
{
    if (strspn(text, "0123456789ABCDEF") < 32) {
        return false;
    }
    *guid = (lsw_guid){{0}};
    for (size_t i = 0; i < 32; i++) {
        int digit = text[i] <= '9' ? text[i] - '0' : text[i] - 'A' + 10;
        guid->words[i / 8] = guid->words[i / 8] << 4 | (uint32_t)digit;
    }
    return true;
}
