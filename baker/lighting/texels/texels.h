#ifndef LSW_BAKER_LIGHTING_TEXELS_TEXELS_H
#define LSW_BAKER_LIGHTING_TEXELS_TEXELS_H

/* `texels`: what a tile found, as one sheet for each mapping in it. A texel on the border between
 * two tiles is in both, each with its own part of the coverage; likewise one that a wall divides
 * is there once for each side. */

#include "baker/records/debug_texel.h"
#include "baker/records/planes.h"

enum {
    LSW_TEXEL_BURIED = 1, /* wholly hidden, inside a solid or under a cover */
    LSW_TEXEL_BEHIND =
        2, /* open, but hardly in sight: behind a wall's hidden side, or in a crevice */
    LSW_TEXEL_COVERED = 4,   /* wholly or in part, as by a decal */
    LSW_TEXEL_LOW_WALLS = 8, /* all of its walls are mere ridges, such as mouldings */
    LSW_AROUND = 8,
    LSW_HORIZONS = 8,
};

/** To the texels around one: the four nearest first, and each next to its opposite. */
static const int32_t LSW_STEPS[LSW_AROUND][2] = {{1, 0}, {-1, 0},  {0, 1},  {0, -1},
                                                 {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};

/** The flag for a wall between a texel and the centre of its neighbour. */
static inline uint16_t lsw_texel_wall(size_t step)
{
    return (uint16_t)(0x100 << step);
}

/** The flags for the halves of a texel that hold a point this far from its centre. A texel near a
 * wall has those of its surface. */
static inline uint16_t lsw_texel_halves(float x, float y)
{
    return (uint16_t)((x > 0) << 4 | (x < 0) << 5 | (y > 0) << 6 | (y < 0) << 7);
}

typedef struct lsw_texel {
    uint16_t x, y;
    uint16_t coverage; /* of 65535, never 0 */
    uint16_t flags;
} lsw_texel;

typedef enum lsw_signal {
    LSW_SIGNAL_DIRECT, /* soft shadows and pooled lights */
    LSW_SIGNAL_GATHERED,
    LSW_SIGNAL_COUNT,
} lsw_signal;

/** One layer of one texel before denoising. Its value is `exact` plus the signals, whose noise is
 * of different kinds and is filtered apart. */
typedef struct lsw_texel_estimate {
    vec3s exact;
    vec3s signals[LSW_SIGNAL_COUNT];
    float variances[LSW_SIGNAL_COUNT]; /* of their luminance; for a layer that is filtered alone */
} lsw_texel_estimate;

static inline vec3s lsw_estimate_total(const lsw_texel_estimate *estimate)
{
    return glms_vec3_add(estimate->exact,
                         glms_vec3_add(estimate->signals[0], estimate->signals[1]));
}

/** What the filter needs to know of a texel's surroundings. */
typedef struct lsw_texel_guide {
    vec3s position, normal;
    float nearness; /* how close what it sees is, from 0 to 1 */
    /* How far the surface runs free at each eighth of a turn round lsw_frame_around, in
     * 255ths of LSW_HORIZON_REACH texels. */
    uint8_t horizons[LSW_HORIZONS];
} lsw_texel_guide;

#define LSW_HORIZON_REACH 8.0F

/** A normal as the record keeps it. Horizons must be measured around this one, since the frame of
 * a normal that differs in its last digit may be turned. */
vec3s lsw_guide_normal(vec3s normal);

/** A point on a chart's border where the surface goes on. */
typedef struct lsw_seam_point {
    vec2s texel;
    vec3s position, normal;
} lsw_seam_point;

/** A sheet that awaits the filter has guides and estimates. Any other has values in its planes. */
typedef struct lsw_sheet {
    lsw_guid mapping;
    float texel_size;
    uint32_t coarse_lod; /* see lsw_coarse_lod; sheets that differ in it share no light */
    LSW_LIST(lsw_texel) texels;
    lsw_planes planes;
    LSW_LIST(lsw_texel_guide) guides;
    LSW_LIST(lsw_texel_estimate) estimates; /* for each texel in turn, one for each plane */
    /* For Open Image Denoise: each texel's noisy irradiance, for each group in turn. Or empty. */
    LSW_LIST(vec3s) unfiltered;
    LSW_LIST(lsw_seam_point) seams;
    lsw_planes seam_targets; /* what both sides should read at each point; the filter finds it */
    LSW_LIST(lsw_guid) lights;
    lsw_debug_texel *debug;
} lsw_sheet;

typedef LSW_LIST(lsw_sheet) lsw_sheets;

/** A sheet without texels. */
lsw_sheet lsw_sheet_make(lsw_guid mapping, float texel_size, lsw_layer_set layers);

/** Adds a texel, with LSW_LAYER_COUNT estimates for each light group in turn. `guide` is NULL in a
 * sheet that will not be filtered. */
void lsw_sheet_add(lsw_sheet *sheet, lsw_texel texel, const lsw_texel_guide *guide,
                   const lsw_texel_estimate *estimates);

/** Turns one texel's sums of estimates into the values of their layers. */
void lsw_planes_resolve(lsw_planes *planes, size_t index);

static inline lsw_layer_set lsw_sheets_layers(const lsw_sheets *sheets)
{
    return sheets->count > 0 ? lsw_planes_layers(&sheets->items[0].planes)
                             : lsw_layer_bit(LSW_LAYER_IRRADIANCE);
}

/** Rounds light to a few parts in 10,000, and places to a thousandth of a texel. */
void lsw_sheets_put(lsw_buffer *out, const lsw_sheets *sheets);

/** Appends the record's sheets, which must have the layers of those before them. */
void lsw_sheets_get(lsw_reader *reader, lsw_sheets *sheets);
void lsw_sheet_free(lsw_sheet *sheet);
void lsw_sheets_free(lsw_sheets *sheets);

#endif
