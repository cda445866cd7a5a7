#include "baker/output/export/scene_glb.h"
#include "common/file.h"
#include "tests/baker/atlas/fixture.h"

/* Two squares of 2 m at a right angle, with their second UVs in these rectangles. */
static test_mesh two_walls(const float uvs[8])
{
    test_mesh mesh = {0};
    test_mesh_quad(&mesh, V3(0, 0, 0), V3(2, 0, 0), V3(0, 2, 0));
    test_mesh_place_uv2(&mesh, 0, lsw_vec2(uvs[0], uvs[1]), lsw_vec2(uvs[2], uvs[3]));
    test_mesh_quad(&mesh, V3(2, 0, 0), V3(0, 0, 2), V3(0, 2, 0));
    test_mesh_place_uv2(&mesh, 4, lsw_vec2(uvs[4], uvs[5]), lsw_vec2(uvs[6], uvs[7]));
    return mesh;
}

static void write_walls(const float uvs[8])
{
    test_mesh mesh = two_walls(uvs);
    write_thing(&mesh);
}

static void check_scale_offset(const laid_out *out, float tolerance)
{
    for (size_t i = 0; i < out->layout.mappings.count; i++) {
        const lsw_mapping *mapping = &out->layout.mappings.items[i];
        uint32_t mesh = out->scene.world.instances[mapping->instance].mesh;
        lsw_page page = out->layout.pages.items[mapping->page];
        const float *map = mapping->scale_offset;
        ck_assert(mapping->keeps_source_uvs);
        for (size_t k = 0; k < 3 * (size_t)mapping->triangle_count; k++) {
            vec2s uv = out->scene.second_uvs[mesh][out->scene.world.meshes[mesh].indices[k]];
            vec2s texel = lsw_vec2((uv.x * map[0] + map[2]) * (float)page.width,
                                   (uv.y * map[1] + map[3]) * (float)page.height);
            vec2s corner =
                glms_vec2_add(mapping->corners[k], lsw_vec2((float)mapping->x, (float)mapping->y));
            ck_assert_float_le(glms_vec2_distance(texel, corner), tolerance);
        }
    }
}

START_TEST(valid_uvs_are_kept_with_a_scale_and_offset_for_each_instance)
{
    /* Up to exactly 1; mirrored; and in a corner of an oblong page. */
    const float layouts[][8] = {{0, 0, 0.45F, 1, 0.55F, 0, 1, 1},
                                {0, 0, 0.4F, 0.4F, 1, 0.6F, 0.6F, 1},
                                {0.9F, 0.5F, 0.91F, 0.54F, 0.912F, 0.5F, 0.922F, 0.54F}};
    for (size_t i = 0; i < LSW_COUNT(layouts); i++) {
        test_scene scene = test_scene_new();
        test_mesh mesh = two_walls(layouts[i]);
        test_id walls = test_add_mesh(&scene, &mesh, 0);
        test_add_node(&scene, (test_node){.mesh = walls});
        test_add_node(&scene, (test_node){.mesh = walls, .scale = V3(-3, 2, 3)});
        test_scene_write(&scene, "scene.glb");
        laid_out out = lay_out("");
        check_scale_offset(&out, 0.01F);
        ck_assert_double_ge(out.survey.on_density, 0.999);
        ck_assert_ptr_null(warning_with(&out, "UV"));
        laid_out_free(&out);
        out = lay_out("unwrap: always");
        ck_assert(!out.layout.mappings.items[0].keeps_source_uvs);
        laid_out_free(&out);
    }
}
END_TEST

START_TEST(invalid_uvs_are_replaced_with_a_warning_that_names_the_cause)
{
    const struct {
        float uvs[8];
        const char *cause;
    } cases[] = {
        {{0, 0, 1, 1, 0, 0, 1, 1}, "overlap"},
        {{0, 0, 0.52F, 0.52F, 0.48F, 0.48F, 1, 1}, "overlap"},
        {{0, 0, 0, 0, 0, 0, 0, 0}, "no area"},
        {{0, 0, 0.4F, 1, 0.6F, 0, 0.6F, 1}, "no area"},
        {{-0.5F, 0, -0.1F, 1, 0.6F, 0, 1, 1}, "negative"},
        {{0, 0, 0.4F, 1, 0.6F, 0, 1, 3}, "above 1"},
        {{0, 0, 0.5F, 1, 1, 0, 0.501F, 1}, "share texels"},
        {{0, 0, 0.001F, 0.001F, 0.999F, 0.999F, 1, 1}, "more than one page"},
    };
    for (size_t i = 0; i < LSW_COUNT(cases); i++) {
        write_walls(cases[i].uvs);
        laid_out out = lay_out("");
        const char *warning = warning_with(&out, "'Thing' was unwrapped again");
        ck_assert_msg(warning != NULL, "case %zu was kept", i);
        ASSERT_CONTAINS(warning, cases[i].cause);
        ck_assert(!out.layout.mappings.items[0].keeps_source_uvs);
        ck_assert_uint_eq(out.survey.charts, 2);
        laid_out_free(&out);
    }
}
END_TEST

START_TEST(a_doubled_face_is_no_overlap_but_a_deep_stack_is)
{
    for (int copies = 2; copies <= 50; copies += 48) {
        test_mesh mesh = {.has_uv2 = true};
        for (int i = 0; i < copies; i++) {
            test_mesh_floor(&mesh, V3(0, 0, 0), 2, 2);
        }
        write_thing(&mesh);
        laid_out out = lay_out("");
        ck_assert(out.layout.mappings.items[0].keeps_source_uvs == (copies == 2));
        laid_out_free(&out);
    }
}
END_TEST

START_TEST(narrow_gutters_get_more_texels)
{
    write_walls((const float[]){0, 0, 0.48F, 1, 0.52F, 0, 1, 1});
    laid_out out = lay_out("texels_per_meter: 2\npadding: 1");
    check_scale_offset(&out, 0.01F);
    /* The last column that filtering reads for the one wall, and the first for the other. */
    const vec2s *corners = out.layout.mappings.items[0].corners;
    ck_assert_float_lt(floorf(corners[1].x + 0.5F), floorf(corners[6].x - 0.5F));
    ck_assert(!out.layout.mappings.items[0].wide_gutters);
    laid_out_free(&out);
    out = lay_out("texels_per_meter: 64");
    ck_assert(out.layout.mappings.items[0].wide_gutters);
    laid_out_free(&out);
}
END_TEST

static void export_as_scene(const laid_out *out)
{
    lsw_error error;
    lsw_scene_glb glb = {0};
    ASSERT_OK(lsw_scene_glb_make(&out->settings, &out->scene, &out->layout, &glb, &error));
    lsw_buffer file = lsw_glb_join(&glb.file);
    ASSERT_OK(lsw_file_write("scene.glb", file.bytes, file.size, &error));
    lsw_buffer_free(&file);
    lsw_scene_glb_free(&glb);
}

START_TEST(baking_the_output_again_keeps_every_texel_unless_the_density_changes)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {.smooth = true};
    test_mesh_sphere(&mesh, V3(0, 0, 0), 1, 24);
    test_mesh_column(&mesh, V3(3, 0, 0), 0.002F, 2, 12);
    test_mesh_box(&mesh, V3(5, 0, 0), V3(5.01, 0.4, 0.7));
    test_add_object(&scene, "Props", &mesh, 0);
    test_mesh_floor(&mesh, V3(0, -1, 0), 40, 2);
    test_add_object(&scene, "Path", &mesh, 0);
    test_scene_write(&scene, "scene.glb");
    laid_out first = lay_out("");
    export_as_scene(&first);
    laid_out second = lay_out("");
    check_scale_offset(&second, 0.01F);
    for (size_t i = 0; i < first.layout.mappings.count; i++) {
        const lsw_mapping *before = &first.layout.mappings.items[i];
        const lsw_mapping *after = &second.layout.mappings.items[i];
        ck_assert(before->width == after->width && before->height == after->height);
        for (size_t k = 0; k < 3 * (size_t)before->triangle_count; k++) {
            ck_assert_float_lt(glms_vec2_distance(before->corners[k], after->corners[k]), 0.01F);
        }
    }
    laid_out denser = lay_out("texels_per_meter: 24");
    check_scale_offset(&denser, 0.01F);
    ck_assert_double_ge(denser.survey.on_density, 0.97);
    laid_out_free(&first);
    laid_out_free(&second);
    laid_out_free(&denser);
}
END_TEST

START_TEST(baking_the_output_again_keeps_the_texels_that_specks_share)
{
    test_mesh mesh = {0};
    for (int i = 0; i < 5; i++) {
        test_mesh_floor(&mesh, V3(0.004 * i, 0.005 * i, 0), 0.01F, 0.01F);
    }
    write_thing(&mesh);
    laid_out first = lay_out("");
    ck_assert_uint_eq(first.survey.charts, 1);
    export_as_scene(&first);
    laid_out second = lay_out("");
    check_scale_offset(&second, 0.01F);
    ck_assert_uint_eq(second.survey.charts, 1);
    laid_out_free(&first);
    laid_out_free(&second);
}
END_TEST

START_TEST(an_atlas_is_taken_exactly_and_overlaps_only_warn)
{
    const float layouts[][8] = {{0.25F, 0.125F, 0.5F, 0.3F, 0.5F, 0.125F, 1, 0.3F},
                                {0, 0, 0.5F, 0.5F, 0.25F, 0.25F, 0.75F, 0.75F}};
    laid_out out;
    lsw_error error;
    for (size_t overlapping = 0; overlapping < 2; overlapping++) {
        write_walls(layouts[overlapping]);
        ASSERT_OK(try_lay_out("unwrap: atlas\natlas_size: 64", NULL, &out, &error));
        ck_assert_uint_eq(out.layout.pages.count, 1);
        ck_assert(out.layout.pages.items[0].width == 64 && out.layout.pages.items[0].height == 64);
        const float *map = out.layout.mappings.items[0].scale_offset;
        ck_assert(map[0] == 1 && map[1] == 1 && map[2] == 0 && map[3] == 0);
        check_scale_offset(&out, 0);
        ck_assert((warning_with(&out, overlapping ? "overlap on about 256 texels" : "overlap") !=
                   NULL) == overlapping);
        laid_out_free(&out);
    }
    write_walls((const float[]){0, 0, 0.4F, 1, 0.6F, 0, 1.5F, 1});
    ASSERT_FAILS(try_lay_out("unwrap: atlas", NULL, &out, &error), LSW_E_INPUT,
                 "'Thing' has the second UV (1.5, ");
    laid_out_free(&out);
}
END_TEST

TEST_SUITE(source_uvs_test, baking_the_output_again_keeps_the_texels_that_specks_share,
           valid_uvs_are_kept_with_a_scale_and_offset_for_each_instance,
           invalid_uvs_are_replaced_with_a_warning_that_names_the_cause,
           a_doubled_face_is_no_overlap_but_a_deep_stack_is, narrow_gutters_get_more_texels,
           baking_the_output_again_keeps_every_texel_unless_the_density_changes,
           an_atlas_is_taken_exactly_and_overlaps_only_warn)
