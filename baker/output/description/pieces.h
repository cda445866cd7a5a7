#ifndef LSW_BAKER_OUTPUT_DESCRIPTION_PIECES_H
#define LSW_BAKER_OUTPUT_DESCRIPTION_PIECES_H

/* A large file as persistent `piece` channels, named by their content. The content also decides
 * where they end, so after an edit the farm has all but those around it, though the rest moved. */

#include "baker/scene/import/source/files.h"
#include "common/bytes.h"
#include "common/hash.h"
#include "common/hash_table.h"
#include "common/memory.h"
#include "protocol/lightswarm.h"

typedef LSW_LIST(lsw_guid) lsw_pieces;

/** Pieces that are to be uploaded, each only once. Empty when zeroed. */
typedef struct lsw_piece_uploads {
    LSW_LIST(lsw_upload) uploads;
    LSW_LIST(lsw_hash) hashes; /* beside those */
    lsw_hash_table known;
} lsw_piece_uploads;

static inline lsw_channel_ref lsw_piece_channel(lsw_guid content)
{
    return (lsw_channel_ref){{content, 1, "piece"}, LSW_CHANNEL_PERSISTENT};
}

/** Adds a few hundred pieces at most to both lists. The uploads borrow from `bytes`. */
void lsw_pieces_cut(const lsw_buffer *bytes, lsw_pieces *pieces, lsw_piece_uploads *uploads);

/** The same, with one piece for each of `parts`. */
void lsw_pieces_add_whole(const lsw_view *parts, size_t count, lsw_pieces *pieces,
                          lsw_piece_uploads *uploads);

void lsw_piece_uploads_free(lsw_piece_uploads *uploads);

#endif
