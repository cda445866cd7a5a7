#include "client/collect/preview/preview.h"

#include <stdlib.h>

#include "client/collect/preview/film.h"
#include "client/collect/preview/shade.h"
#include "client/collect/preview/viewpoint.h"
#include "common/parallel.h"

enum {
    DEFAULT_WIDTH = 960,
    LEAST_WIDTH = 16,
    MAX_WIDTH = 4096,
    TEXTURE_SIDE = 1024,
    SAMPLES = 4,     /* for each pixel, one above the other as rows of the raster */
    STRIP_ROWS = 16, /* of samples, so that a strip stays in the cache */
    SHADERS = 64,
};

struct lsw_preview {
    lsw_shading shading;
    unsigned threads;
    uint32_t longer_side;
    lsw_film film;
    LSW_LIST(lsw_face) faces;
    bool *page_is_seen;
    bool is_last_page; /* which also adds the sky, and what has no lightmap */
    size_t strip_count;
    struct {
        LSW_LIST(uint32_t) faces;
    } * strips;
};

lsw_preview *lsw_preview_start(const lsw_description *description, uint32_t width, unsigned threads)
{
    lsw_preview *preview = lsw_alloc(1, sizeof *preview);
    preview->shading.description = description;
    preview->threads = threads;
    preview->longer_side =
        width > 0 ? LSW_MAX(LSW_MIN(width, MAX_WIDTH), LEAST_WIDTH) : DEFAULT_WIDTH;
    preview->page_is_seen = lsw_alloc(description->pages.count, sizeof(bool));
    return preview;
}

static void add_face(void *context, const lsw_baked_triangle *triangle, const vec3s corners[3],
                     bool mirrored)
{
    lsw_preview *preview = context;
    const lsw_description *description = preview->shading.description;
    bool double_sided = description->world->materials[triangle->material].double_sided;
    lsw_face face;
    lsw_facing facing =
        lsw_outline_make(&preview->shading.lens, corners, double_sided || mirrored, &face.outline);
    if (facing == LSW_FACING_UNSEEN || (!double_sided && mirrored && facing == LSW_FACING_FRONT)) {
        return;
    }
    face.triangle = *triangle;
    for (size_t i = face.outline.first_row / STRIP_ROWS; i * STRIP_ROWS < face.outline.end_row;
         i++) {
        LSW_PUSH(&preview->strips[i].faces, (uint32_t)preview->faces.count);
    }
    LSW_PUSH(&preview->faces, face);
    if (triangle->mapping != LSW_NONE) {
        preview->page_is_seen[description->mappings.items[triangle->mapping].page] = true;
    }
}

/* The geometric mean of the page's irradiance on the faces in view, or else anywhere. */
static float typical_irradiance(const lsw_preview *preview, const lsw_atlas *atlas)
{
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < preview->faces.count; i += preview->faces.count / 1000 + 1) {
        float brightness = lsw_triangle_brightness(preview->shading.description, atlas,
                                                   &preview->faces.items[i].triangle);
        sum += brightness > 0 ? logf(brightness) : 0;
        count += brightness > 0;
    }
    size_t texels = count == 0 ? (size_t)atlas->lightmap.width * atlas->lightmap.height : 0;
    for (size_t i = 0; i < texels; i += texels / 1000 + 1) {
        float brightness = lsw_luminance(((const vec3s *)atlas->lightmap.pixels)[i]);
        sum += brightness > 0 ? logf(brightness) : 0;
        count += brightness > 0;
    }
    return count > 0 ? lsw_clampf((float)exp(sum / count), 1e-20F, 1e20F) : 1;
}

/* Decoding is most of the cost of a textured scene's preview, so it is spared for the unseen. */
static void decode_seen_textures(lsw_preview *preview)
{
    const lsw_world *world = preview->shading.description->world;
    lsw_world seen = {.texture_count = world->texture_count,
                      .textures = lsw_alloc(world->texture_count, sizeof(lsw_texture))};
    for (size_t i = 0; i < preview->faces.count && world->texture_count > 0; i++) {
        const lsw_material *material = &world->materials[preview->faces.items[i].triangle.material];
        const uint32_t used[] = {material->color_texture.texture,
                                 material->emissive_texture.texture,
                                 material->transmission_texture.texture};
        for (size_t k = 0; k < LSW_COUNT(used); k++) {
            if (used[k] != LSW_NONE) {
                seen.textures[used[k]] = world->textures[used[k]];
            }
        }
    }
    lsw_texts problems = {0}; /* The workers have warned of any that is damaged. */
    lsw_palette_decode(&seen, TEXTURE_SIDE, preview->threads, &preview->shading.palette, &problems);
    lsw_texts_free(&problems);
    free(seen.textures);
}

static void set_up(lsw_preview *preview, const lsw_atlas *atlas)
{
    lsw_shading *shading = &preview->shading;
    lsw_film *film = &preview->film;
    shading->camera = lsw_choose_camera(shading->description, atlas, preview->threads);
    float aspect = shading->camera.aspect_ratio;
    film->width = (uint32_t)lroundf((float)preview->longer_side * lsw_minf(aspect, 1));
    film->height = (uint32_t)lroundf((float)film->width / aspect);
    film->grains = lsw_alloc((size_t)film->width * film->height, sizeof *film->grains);
    shading->lens = lsw_lens_of(&shading->camera, film->width, film->height * SAMPLES);
    preview->strip_count = (shading->lens.rows + STRIP_ROWS - 1) / STRIP_ROWS;
    preview->strips = lsw_alloc(preview->strip_count, sizeof *preview->strips);
    lsw_walk_triangles(shading->description, &shading->lens.project, add_face, preview);
    shading->ambient = typical_irradiance(preview, atlas);
    film->rough_exposure = 1 / shading->ambient;
    decode_seen_textures(preview);
}

/* A partly transparent face keeps as many of a pixel's samples as it is opaque. */
static bool is_solid(const void *context, uint32_t mark, uint32_t column, uint32_t row)
{
    const lsw_preview *preview = context;
    float opacity = lsw_face_opacity(&preview->shading, &preview->faces.items[mark - 1],
                                     (float)column + lsw_sample_shift(row), (float)row + 0.5F);
    return opacity * SAMPLES > (float)(row % SAMPLES) + 0.5F;
}

/* Shaders for the faces that were met last, by their marks. */
typedef struct shader_cache {
    uint32_t marks[SHADERS];
    bool skipped[SHADERS]; /* the face is for another page */
    lsw_shader shaders[SHADERS];
} shader_cache;

static void add_fragment(const lsw_preview *preview, shader_cache *cache, uint32_t mark,
                         vec2s place, unsigned samples, lsw_grain *grain)
{
    const lsw_shading *shading = &preview->shading;
    float share = (float)samples / SAMPLES;
    if (mark == 0) {
        if (preview->is_last_page) {
            lsw_film_add(&preview->film, grain, lsw_shade_sky(shading, place.x, place.y), share,
                         false);
        }
        return;
    }
    size_t slot = mark % SHADERS;
    lsw_shader *shader = &cache->shaders[slot];
    if (cache->marks[slot] != mark) {
        const lsw_face *face = &preview->faces.items[mark - 1];
        uint32_t mapping = face->triangle.mapping;
        cache->marks[slot] = mark;
        cache->skipped[slot] =
            mapping == LSW_NONE
                ? !preview->is_last_page
                : shading->description->mappings.items[mapping].page != shading->atlas->index;
        if (!cache->skipped[slot]) {
            lsw_shader_start(shading, face, shader);
        }
    }
    if (!cache->skipped[slot]) {
        vec3s radiance = lsw_shade(shading, shader, place.x, place.y, samples == SAMPLES);
        lsw_film_add(&preview->film, grain, radiance, share,
                     !lsw_material_emits(shader->point.material));
    }
}

/* Shades each face of a pixel once, at one of its own samples so as not to leave its chart. */
static void shade_pixel(const lsw_preview *preview, shader_cache *cache, const lsw_strip *strip,
                        uint32_t column, uint32_t row)
{
    lsw_grain *grain = &preview->film.grains[(size_t)(row / SAMPLES) * strip->columns + column];
    uint32_t marks[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        marks[i] = strip->marks[(row - strip->first_row + i) * strip->columns + column];
    }
    if (((marks[0] ^ marks[1]) | (marks[0] ^ marks[2]) | (marks[0] ^ marks[3])) == 0) {
        add_fragment(preview, cache, marks[0],
                     lsw_vec2((float)column + 0.5F, (float)row + SAMPLES / 2.0F), SAMPLES, grain);
        return;
    }
    for (uint32_t i = 0; i < SAMPLES; i++) {
        unsigned earlier = 0;
        unsigned samples = 0;
        for (size_t k = 0; k < SAMPLES; k++) {
            samples += marks[k] == marks[i];
            earlier += marks[k] == marks[i] && k < i;
        }
        if (earlier == 0) {
            vec2s place = lsw_vec2((float)column + lsw_sample_shift(i), (float)(row + i) + 0.5F);
            add_fragment(preview, cache, marks[i], place, samples, grain);
        }
    }
}

static void render_strip(void *context, size_t index)
{
    const lsw_preview *preview = context;
    const lsw_lens *lens = &preview->shading.lens;
    const lsw_material *materials = preview->shading.description->world->materials;
    uint32_t first_row = (uint32_t)index * STRIP_ROWS;
    lsw_strip strip;
    lsw_strip_start(&strip, lens->columns, first_row, LSW_MIN(first_row + STRIP_ROWS, lens->rows));
    for (size_t i = 0; i < preview->strips[index].faces.count; i++) {
        uint32_t number = preview->strips[index].faces.items[i];
        const lsw_face *face = &preview->faces.items[number];
        bool translucent = lsw_material_is_translucent(&materials[face->triangle.material]);
        lsw_strip_draw(&strip, &face->outline, number + 1, translucent ? is_solid : NULL, preview);
    }
    shader_cache cache = {0};
    for (uint32_t column = 0; column < strip.columns; column++) {
        for (uint32_t row = first_row; row < strip.end_row; row += SAMPLES) {
            shade_pixel(preview, &cache, &strip, column, row);
        }
    }
    lsw_strip_free(&strip);
}

void lsw_preview_add_page(lsw_preview *preview, const lsw_atlas *atlas,
                          const lsw_mapping_facts *facts)
{
    if (atlas->index == 0) {
        set_up(preview, atlas);
    }
    preview->shading.atlas = atlas;
    preview->shading.facts = facts;
    preview->is_last_page = atlas->index + 1 == preview->shading.description->pages.count;
    if (preview->page_is_seen[atlas->index] || preview->is_last_page) {
        lsw_parallel_for(preview->threads, preview->strip_count, render_strip, preview);
    }
}

lsw_preview_picture lsw_preview_finish(const lsw_preview *preview)
{
    float exposure = lsw_film_meter(&preview->film);
    return (lsw_preview_picture){lsw_film_develop(&preview->film, exposure, preview->threads),
                                 preview->shading.camera, exposure, preview->shading.ambient};
}

void lsw_preview_free(lsw_preview *preview)
{
    for (size_t i = 0; i < preview->strip_count; i++) {
        free(preview->strips[i].faces.items);
    }
    free(preview->strips);
    free(preview->faces.items);
    free(preview->page_is_seen);
    free(preview->film.grains);
    lsw_palette_free(&preview->shading.palette);
    free(preview);
}
