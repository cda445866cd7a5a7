#ifndef LSW_BAKER_OUTPUT_EXPORT_CONTAINER_H
#define LSW_BAKER_OUTPUT_EXPORT_CONTAINER_H

/* Lays a document's views into the one buffer of a GLB file. */

#include "baker/scene/import/gltf/document.h"
#include "common/bytes.h"

/** A GLB file in parts, so that an edit of the JSON alone uploads no geometry, and its largest
 * parts are never copied. */
typedef struct lsw_glb {
    lsw_buffer head;           /* all before the binary chunk's content */
    lsw_buffer body;           /* that content, up to the large images */
    LSW_LIST(lsw_view) images; /* the rest of the file, borrowed from the document's views */
} lsw_glb;

/** Fills an empty `glb`. `compress` asks for EXT_meshopt_compression, without loss. A failure
 * becomes the document's fault. */
void lsw_glb_write(lsw_document *document, bool compress, lsw_glb *glb);

/** The whole file. */
lsw_buffer lsw_glb_join(const lsw_glb *glb);

void lsw_glb_free(lsw_glb *glb);

#endif
