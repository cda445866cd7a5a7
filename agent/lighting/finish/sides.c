#include "agent/lighting/finish/sides.h"

/* Up to this ratio a leak passes for the usual change of light in a corner. */
static const float VISIBLE_RATIO = 1.5F;

static bool beats(const lsw_side *a, const lsw_side *b)
{
    if (((a->flags ^ b->flags) & LSW_TEXEL_BEHIND) != 0) {
        return (b->flags & LSW_TEXEL_BEHIND) != 0;
    }
    if (((a->flags ^ b->flags) & LSW_TEXEL_COVERED) != 0) {
        return (b->flags & LSW_TEXEL_COVERED) != 0;
    }
    /* Of two crevices, the one that light gets into is the one that shows. */
    float lead = lsw_luminance(a->paint.irradiance) - lsw_luminance(b->paint.irradiance);
    return (a->flags & LSW_TEXEL_COVERED) != 0 ? lead > 0 : lead < 0;
}

static bool differ(const lsw_paint *a, const lsw_paint *b)
{
    float left = lsw_luminance(a->irradiance);
    float right = lsw_luminance(b->irradiance);
    return lsw_maxf(left, right) > VISIBLE_RATIO * lsw_minf(left, right);
}

void lsw_canvas_offer_side(lsw_canvas *canvas, lsw_canvas_texel *texel, lsw_side side)
{
    texel->backed |= (side.flags & (LSW_TEXEL_BEHIND | LSW_TEXEL_COVERED)) != 0;
    if (texel->side == 0) {
        LSW_PUSH(&canvas->sides, side);
        texel->side = (uint32_t)canvas->sides.count;
        return;
    }
    lsw_side *held = &canvas->sides.items[texel->side - 1];
    texel->divided |= differ(&side.paint, &held->paint);
    *held = beats(&side, held) ? side : *held;
}

/* The neighbour one step away, if lookups on its side of a wall read `texel`. */
static lsw_canvas_texel *reader_beyond(lsw_canvas *canvas, const lsw_canvas_texel *texel,
                                       const lsw_side *own, size_t step)
{
    uint32_t index = lsw_canvas_neighbour(canvas, texel, step);
    lsw_canvas_texel *other = index != LSW_NONE ? &canvas->texels.items[index] : NULL;
    /* A wall that only the neighbour sees has both on one side, and hides just a buried centre. The
     * exception is a corner's tip, which divides its texel and may block no other's view. */
    if (other == NULL || other->side == 0 ||
        !(other->divided || (own->flags & lsw_texel_wall(step)) != 0)) {
        return NULL;
    }
    uint16_t wanted = lsw_texel_wall(step ^ 1) |
                      lsw_texel_halves((float)-LSW_STEPS[step][0], (float)-LSW_STEPS[step][1]);
    return (canvas->sides.items[other->side - 1].flags & wanted) == wanted ? other : NULL;
}

static void take_side(lsw_canvas *canvas, lsw_canvas_texel *texel)
{
    lsw_side own =
        texel->side != 0 ? canvas->sides.items[texel->side - 1] : (lsw_side){0, texel->paint};
    const lsw_side *best = &own;
    lsw_canvas_texel *giver = NULL;
    for (size_t step = 0; step < LSW_AROUND; step++) {
        lsw_canvas_texel *other = reader_beyond(canvas, texel, &own, step);
        /* What sees no wall itself is on the neighbour's other side. */
        if (other != NULL && other->backed && texel->side == 0) {
            own.flags = LSW_TEXEL_BEHIND;
        }
        if (other != NULL && beats(&canvas->sides.items[other->side - 1], best)) {
            best = &canvas->sides.items[other->side - 1];
            giver = other;
        }
    }
    if (giver != NULL && differ(&best->paint, &own.paint)) {
        texel->paint = best->paint;
        texel->guarded = giver->guarded = true;
    } else if (texel->divided) {
        texel->paint = own.paint;
        texel->guarded = true;
    }
}

void lsw_canvas_take_sides(lsw_canvas *canvas)
{
    for (size_t i = 0; canvas->sides.count > 0 && i < canvas->texels.count; i++) {
        if (!canvas->texels.items[i].buried) {
            take_side(canvas, &canvas->texels.items[i]);
        }
    }
}
