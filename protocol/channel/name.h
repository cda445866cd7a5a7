#ifndef LSW_PROTOCOL_CHANNEL_NAME_H
#define LSW_PROTOCOL_CHANNEL_NAME_H

#include "common/error.h"
#include "protocol/lightswarm.h"

/** `extension` is that of an lsw_channel_name, and need not be terminated. */
bool lsw_extension_is_valid(const char extension[16]);

/** Fails with LSW_E_INPUT unless the extension is valid. */
lsw_status lsw_channel_check(lsw_channel_name name, lsw_error *error);

/** Orders two lsw_channel_name, or structs that begin with one, for qsort and bsearch. */
int lsw_channel_name_compare(const void *a, const void *b);

/** The same for lsw_channel_ref. */
int lsw_channel_ref_compare(const void *a, const void *b);

#endif
