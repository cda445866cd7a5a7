#include "protocol/scene/light.h"

float lsw_light_falloff(const lsw_light *light, vec3s toward, float distance)
{
    float share = 1;
    if (light->type == LSW_LIGHT_SPOT) {
        float outer = cosf(light->outer_angle);
        float width = lsw_maxf(cosf(light->inner_angle) - outer, 0.001F);
        float inside = lsw_clampf((-glms_vec3_dot(toward, light->direction) - outer) / width, 0, 1);
        share = inside * inside;
    }
    if (light->range > 0) {
        float reach2 = distance * distance / (light->range * light->range);
        share *= lsw_maxf(1 - reach2 * reach2, 0);
    }
    return share;
}

lsw_arrival lsw_light_arrival(const lsw_light *light, vec3s point)
{
    if (light->type == LSW_LIGHT_SUN) {
        return (lsw_arrival){glms_vec3_negate(light->direction), INFINITY, light->intensity};
    }
    vec3s offset = glms_vec3_sub(lsw_light_position(light), point);
    /* A light that lies in a surface must not make it infinitely bright. */
    float distance2 = lsw_maxf(glms_vec3_norm2(offset), 1e-10F);
    float distance = sqrtf(distance2);
    vec3s toward = glms_vec3_scale(offset, 1 / distance);
    float scale = lsw_light_falloff(light, toward, distance) / distance2;
    return (lsw_arrival){toward, distance, glms_vec3_scale(light->intensity, scale)};
}
