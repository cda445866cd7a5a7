#include "coordinator/http/download.h"

#include <stdlib.h>
#include <zlib.h>

#include "coordinator/store/bodies.h"

struct lsw_download {
    lsw_body body;
    uint64_t bytes_left;
    lsw_outgoing file;
    lsw_buffer stored;
    bool stored_ended; /* and matched its hash */
    z_stream stream;   /* its cursors serve a plain body too */
};

static void report_damage(const lsw_download *download, lsw_db *db)
{
    lsw_db_fail(db, LSW_E_CORRUPT, "the body %s is missing or damaged",
                lsw_hash_format(&download->body.hash).text);
}

static void read_stored(lsw_download *download, lsw_db *db)
{
    lsw_buffer *stored = &download->stored;
    stored->size = 0;
    if (lsw_body_is_small(&download->body)) {
        if (!lsw_body_read_small(db, &download->body.hash, stored)) {
            report_damage(download, db);
        }
        download->stored_ended = true;
    } else {
        uint8_t *bytes = lsw_buffer_extend(stored, LSW_DOWNLOAD_CHUNK_BYTES);
        lsw_error error;
        download->file.folder = db->folder;
        if (lsw_outgoing_read(&download->file, bytes, LSW_DOWNLOAD_CHUNK_BYTES, &stored->size,
                              &error) != LSW_OK) {
            lsw_db_fail(db, error.status, "%s", error.message);
        }
        download->stored_ended = stored->size < LSW_DOWNLOAD_CHUNK_BYTES;
    }
    download->stream.next_in = stored->bytes;
    download->stream.avail_in = (uInt)stored->size;
}

/** False if no progress was possible. */
static bool decode(lsw_download *download)
{
    z_stream *stream = &download->stream;
    if (download->body.compressed) {
        int result = inflate(stream, Z_NO_FLUSH);
        return result == Z_OK || (result == Z_STREAM_END && stream->avail_out == 0);
    }
    uInt size = LSW_MIN(stream->avail_in, stream->avail_out);
    if (size > 0) {
        stream->next_out = mempcpy(stream->next_out, stream->next_in, size);
        stream->next_in += size;
        stream->avail_in -= size;
        stream->avail_out -= size;
    }
    return size > 0;
}

lsw_download *lsw_download_open(lsw_db *db, const lsw_body *body)
{
    lsw_download *download = lsw_alloc(1, sizeof *download);
    download->body = *body;
    download->bytes_left = body->size;
    download->file.hash = body->hash;
    if (body->compressed && inflateInit(&download->stream) != Z_OK) {
        lsw_db_fail(db, LSW_E_IO, "zlib would not start");
    }
    return download;
}

uint64_t lsw_download_size(const lsw_download *download)
{
    return download->body.size;
}

void lsw_download_next(lsw_download *download, lsw_db *db, lsw_buffer *chunk)
{
    z_stream *stream = &download->stream;
    chunk->size = 0;
    stream->avail_out = (uInt)LSW_MIN(download->bytes_left, LSW_DOWNLOAD_CHUNK_BYTES);
    stream->next_out = lsw_buffer_extend(chunk, stream->avail_out);
    download->bytes_left -= chunk->size;
    while (lsw_db_is_sound(db) && stream->avail_out > 0) {
        if (stream->avail_in == 0 && !download->stored_ended) {
            read_stored(download, db);
        } else if (!decode(download)) {
            report_damage(download, db);
        }
    }
    while (lsw_db_is_sound(db) && download->bytes_left == 0 && !download->stored_ended) {
        read_stored(download, db);
    }
}

void lsw_download_free(lsw_download *download)
{
    if (download != NULL) {
        inflateEnd(&download->stream);
        lsw_outgoing_free(&download->file);
        lsw_buffer_free(&download->stored);
        free(download);
    }
}
