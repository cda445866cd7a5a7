#ifndef LSW_BAKER_ATLAS_UNWRAP_RECORD_H
#define LSW_BAKER_ATLAS_UNWRAP_RECORD_H

/* An unwrap's request and its result as bytes, so that it can be cached, or run on a farm. */

#include "baker/atlas/sheets.h"
#include "baker/scene/derive.h"

/** From a request's record to its result's. */
extern const lsw_derivation lsw_unwrap_derivation;

void lsw_unwrap_request_put(lsw_buffer *out, const lsw_unwrap_request *request);

/** False, with nothing to free, unless the bytes are a result that could answer `request`. */
bool lsw_unwrapped_read(const uint8_t *bytes, size_t size, const lsw_unwrap_request *request,
                        lsw_unwrapped *unwrapped);

#endif
