#ifndef LSW_PROTOCOL_SCENE_LIGHT_H
#define LSW_PROTOCOL_SCENE_LIGHT_H

/* The falloff of suns, points and spots, as KHR_lights_punctual gives it. */

#include "protocol/scene/world.h"

/** What reaches a point if nothing is in the way. */
typedef struct lsw_arrival {
    vec3s toward;     /* unit, from the point to the light */
    float distance;   /* INFINITY for a sun */
    vec3s irradiance; /* on a surface that faces the light */
} lsw_arrival;

/** The share of a point's or spot's intensity that its cone and range let through. */
float lsw_light_falloff(const lsw_light *light, vec3s toward, float distance);

/** Treats the light as having no size. `point` is relative to the origin of `light->position`. */
lsw_arrival lsw_light_arrival(const lsw_light *light, vec3s point);

static inline vec3s lsw_light_position(const lsw_light *light)
{
    return lsw_vec3((float)light->position[0], (float)light->position[1],
                    (float)light->position[2]);
}

#endif
