#ifndef LSW_BAKER_SCENE_TEXTURE_REDUCTION_H
#define LSW_BAKER_SCENE_TEXTURE_REDUCTION_H

/* Light needs few of a large texture's pixels. Reducing it once, before the lighting job, spares
 * every worker and the preview its bytes and its decoding. */

#include "baker/scene/derive.h"
#include "baker/scene/world.h"
#include "common/text.h"

/** From an image file to a TGA with no side longer than the option. */
extern const lsw_derivation lsw_texture_derivation;

/** Replaces each texture that is larger than its uses need with a small uncompressed image. One
 * that cannot be decoded becomes white, with a warning. `deriver` may be NULL. */
void lsw_world_reduce_textures(lsw_world *world, const lsw_deriver *deriver, lsw_texts *warnings);

#endif
