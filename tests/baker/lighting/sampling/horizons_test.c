/* Most texels take their horizons from a neighbour's, and those must still stop at every wall. */

#include "baker/lighting/gather/surroundings.h"
#include "baker/lighting/trace/sampling.h"
#include "tests/baker/lighting/sampling/lit_scene.h"

enum {
    SIDE = 8 /* of a cluster, in texels */
};

static const float TEXEL = 0.1F;
static const float HALF_ROOM = 1;

/* A square of texels on the floor, turned against the room's walls. */
static void lay_cluster(lsw_cluster *cluster, vec3s middle, float turn)
{
    vec2s along = glms_vec2_scale(lsw_circle(turn), TEXEL);
    cluster->count = SIDE * SIDE;
    cluster->texel_size = TEXEL;
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE;
        float x = (float)(i % SIDE) - 3.5F;
        float y = (float)row - 3.5F;
        vec3s offset = lsw_vec3(x * along.x - y * along.y, 1e-4F, x * along.y + y * along.x);
        cluster->sites[i] = lsw_flat_site(glms_vec3_add(middle, offset), V3(0, 1, 0));
        lsw_cluster_texel *member = &cluster->members[i];
        *member = (lsw_cluster_texel){.receiver = {.sites = &cluster->sites[i], .site_count = 1}};
        for (int k = 0; k < SIDE * SIDE; k++) {
            bool beside = abs(k % SIDE - i % SIDE) <= 1 && abs(k / SIDE - row) <= 1;
            member->neighbours |= (uint64_t)beside << k;
        }
    }
}

static float texels_to_wall(vec3s from, vec3s way)
{
    float across = (HALF_ROOM - from.x * copysignf(1, way.x)) / fabsf(way.x);
    float along = (HALF_ROOM - from.z * copysignf(1, way.z)) / fabsf(way.z);
    return fminf(fminf(across, along) / TEXEL, LSW_HORIZON_REACH);
}

START_TEST(horizons_never_pass_a_wall_and_lose_little_by_being_shared)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_room(&mesh, V3(-HALF_ROOM, -1, -HALF_ROOM), V3(HALF_ROOM, 1, HALF_ROOM));
    test_add_object(&scene, "Room", &mesh, test_add_matte(&scene, lsw_grey(0.5F)));
    test_lit_scene *lit = test_lit_scene_load(&scene, NULL);
    lsw_cluster *cluster = lsw_alloc(1, sizeof *cluster);
    lsw_frame frame = lsw_frame_around(V3(0, 1, 0));
    uint64_t random = 1;
    double found = 0;
    double there = 0;
    const int rounds = 200;
    for (int round = 0; round < rounds; round++) {
        vec2s place = lsw_random_square(&random);
        lay_cluster(cluster, V3(place.x - 0.5, -1, place.y - 0.5), lsw_random_unit(&random));
        lsw_texel_guide guides[SIDE * SIDE];
        lsw_measure_guides(&lit->rays, cluster, guides);
        for (int i = 0; i < SIDE * SIDE * LSW_HORIZONS; i++) {
            const lsw_texel_guide *guide = &guides[i / LSW_HORIZONS];
            vec2s around = lsw_circle((float)(i % LSW_HORIZONS) / LSW_HORIZONS);
            float truth =
                texels_to_wall(guide->position, lsw_frame_apply(&frame, V3(around.x, around.y, 0)));
            float horizon = (float)guide->horizons[i % LSW_HORIZONS] * LSW_HORIZON_REACH / 255;
            if (horizon > truth + 0.01F) {
                ck_abort_msg("a horizon is %g texels away, and the wall %g", horizon, truth);
            }
            found += horizon;
            there += truth;
        }
    }
    ck_assert_double_gt(found, 0.95 * there);
    ck_assert_uint_lt(lit->rays.count, rounds * SIDE * SIDE * LSW_HORIZONS / 4);
    free(cluster);
    test_lit_scene_free(lit);
}
END_TEST

TEST_SUITE(horizons_test, horizons_never_pass_a_wall_and_lose_little_by_being_shared)
