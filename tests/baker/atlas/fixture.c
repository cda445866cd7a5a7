#include "tests/baker/atlas/fixture.h"

#include "baker/job/job_file.h"

#include <stdlib.h>

void write_thing(test_mesh *mesh)
{
    test_scene scene = test_scene_new();
    test_add_object(&scene, "Thing", mesh, 0);
    test_scene_write(&scene, "scene.glb");
}

lsw_status try_lay_out(const char *keys, const char *cache_folder, laid_out *out, lsw_error *error)
{
    *out = (laid_out){0};
    char *job = lsw_format("scene: scene.glb\nsky: {color: [1, 1, 1]}\n%s\n", keys);
    test_write("job.yaml", job);
    free(job);
    ck_assert_msg(lsw_settings_load("job.yaml", NULL, 0, &out->settings, error) == LSW_OK &&
                      lsw_scene_import(&out->settings, &out->scene, error) == LSW_OK,
                  "%s", error->message);
    return lsw_layout_make(&out->scene, &out->settings,
                           &(lsw_deriver){.cache_folder = cache_folder}, &out->layout, error);
}

static void check_each_triangle_is_mapped_once(const laid_out *out, uint32_t instance)
{
    const lsw_world *world = &out->scene.world;
    uint32_t count = world->meshes[world->instances[instance].mesh].triangle_count;
    bool *seen = lsw_alloc(count, sizeof *seen);
    uint32_t mapped = 0;
    bool sound = true;
    for (size_t i = 0; i < out->layout.mappings.count; i++) {
        const lsw_mapping *mapping = &out->layout.mappings.items[i];
        for (uint32_t k = 0; mapping->instance == instance && k < mapping->triangle_count; k++) {
            uint32_t triangle = mapping->triangles[k];
            sound = sound && !seen[triangle] && (k == 0 || triangle > mapping->triangles[k - 1]);
            seen[triangle] = true;
            mapped++;
        }
    }
    ck_assert(sound && (mapped == count || mapped == 0));
    free(seen);
}

laid_out lay_out(const char *keys)
{
    laid_out out;
    lsw_error error;
    ASSERT_OK(try_lay_out(keys, NULL, &out, &error));
    out.survey = test_survey_layout(&out.scene, &out.layout, out.settings.padding,
                                    getenv("LIGHTSWARM_TEST_PICTURES"));
    ck_assert_uint_eq(out.survey.flattened, 0);
    ck_assert_uint_eq(out.survey.strays, 0);
    ck_assert_uint_eq(out.survey.clashes, 0);
    bool kept = false;
    for (size_t i = 0; i < out.layout.mappings.count; i++) {
        kept |= out.layout.mappings.items[i].keeps_source_uvs;
    }
    /* Kept islands need only be a filter's width apart. */
    ck_assert_msg(kept || out.survey.crowded == 0, "%u crowded texels", out.survey.crowded);
    for (size_t i = 0; i < out.layout.pages.count; i++) {
        lsw_page page = out.layout.pages.items[i];
        ck_assert(page.width % 4 == 0 && page.height % 4 == 0);
        ck_assert_uint_le(LSW_MAX(page.width, page.height), out.settings.atlas_size);
    }
    for (uint32_t i = 0; i < out.scene.world.instance_count; i++) {
        check_each_triangle_is_mapped_once(&out, i);
    }
    return out;
}

void laid_out_free(laid_out *out)
{
    lsw_layout_free(&out->layout);
    lsw_scene_free(&out->scene);
    lsw_settings_free(&out->settings);
}

bool same_texels(const lsw_mapping *a, const lsw_mapping *b)
{
    bool same =
        a->width == b->width && a->height == b->height && a->triangle_count == b->triangle_count;
    for (size_t i = 0; same && i < 3 * (size_t)a->triangle_count; i++) {
        same = a->triangles[i / 3] == b->triangles[i / 3] &&
               glms_vec2_eqv(a->corners[i], b->corners[i]);
    }
    return same;
}

const char *warning_with(const laid_out *out, const char *words)
{
    for (size_t i = 0; i < out->scene.warnings.count; i++) {
        if (strstr(out->scene.warnings.items[i], words) != NULL) {
            return out->scene.warnings.items[i];
        }
    }
    return NULL;
}
