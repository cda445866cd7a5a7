#ifndef LSW_COMMON_GUID_H
#define LSW_COMMON_GUID_H

#include "common/public.h"

static inline bool lsw_guid_equal(lsw_guid a, lsw_guid b)
{
    return a.words[0] == b.words[0] && a.words[1] == b.words[1] && a.words[2] == b.words[2] &&
           a.words[3] == b.words[3];
}

/** Orders two lsw_guid, or structs that begin with one, for qsort and bsearch. */
int lsw_guid_compare(const void *a, const void *b);

/** The GUID of the `index`th thing of some `kind` that belongs to `parent`. */
lsw_guid lsw_guid_derive(lsw_guid parent, const char *kind, uint64_t index);

/** Reads 32 upper-case hex digits from the start of `text`. */
bool lsw_guid_parse(const char *text, lsw_guid *guid);

#endif
