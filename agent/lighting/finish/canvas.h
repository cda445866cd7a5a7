#ifndef LSW_AGENT_LIGHTING_FINISH_CANVAS_H
#define LSW_AGENT_LIGHTING_FINISH_CANVAS_H

/* A whole mapping, put together from its tiles' sheets. */

#include "agent/lighting/texels/grid.h"
#include "agent/lighting/texels/texels.h"
#include "protocol/records/tmap.h"

/** The layers of one texel, which are all blended alike. */
typedef struct lsw_paint {
    vec3s irradiance;
    vec3s direction;
    float occlusion;
} lsw_paint;

typedef struct lsw_canvas_texel {
    uint16_t x, y;
    uint16_t flags;
    float coverage; /* 0 for padding */
    float weight;   /* of what was blended into it */
    lsw_paint paint;
} lsw_canvas_texel;

typedef struct lsw_canvas {
    lsw_grid grid;
    LSW_LIST(lsw_canvas_texel) texels;
    LSW_LIST(lsw_seam_point) seams;
} lsw_canvas;

/** Takes the sheet's unfiltered light if `unfiltered` is set and it has any. */
void lsw_canvas_add(lsw_canvas *canvas, const lsw_sheet *sheet, bool unfiltered);

/** Gives the buried texels that bilinear lookups can reach the light beside them. */
void lsw_canvas_fill_buried(lsw_canvas *canvas);

/** Surrounds the charts with rings of texels that continue them. */
void lsw_canvas_pad(lsw_canvas *canvas, uint32_t rings);

void lsw_canvas_to_lightmap(const lsw_canvas *canvas, bool direction, bool occlusion,
                            lsw_lightmap *lightmap);
void lsw_canvas_free(lsw_canvas *canvas);

#endif
