/* Where a filtered gather spends its rays. */

#include "baker/lighting/gather/budget.h"
#include "tests/baker/lighting/fixture.h"

/* For a texel that sees everything at one distance, both in metres. */
static uint32_t rays_at(float distance, float texel_size)
{
    float nearness = 4 * texel_size / (4 * texel_size + distance);
    return lsw_budget_gather_rays((lsw_budget){.samples = 64, .filtered = true},
                                  (lsw_gather_outlook){0.5F, 1, nearness, 1, texel_size});
}

START_TEST(a_crack_gets_few_rays_but_a_room_with_coarse_texels_is_no_crack)
{
    for (int halvings = 0; halvings < 8; halvings++) {
        float texel_size = ldexpf(4, -halvings);
        uint32_t in_the_open = rays_at(INFINITY, texel_size);
        ck_assert_uint_gt(rays_at(2, texel_size), in_the_open);
        ck_assert_uint_le(rays_at(0.005F, texel_size), in_the_open / 2 + 1);
    }
}
END_TEST

TEST_SUITE(budget_test, a_crack_gets_few_rays_but_a_room_with_coarse_texels_is_no_crack)
