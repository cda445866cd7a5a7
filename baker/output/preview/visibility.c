#include "baker/output/preview/visibility.h"

#include <stdlib.h>

#include "baker/output/preview/copy_rays.h"
#include "baker/output/preview/rasteriser.h"
#include "common/hash_table.h"
#include "common/parallel.h"

#define SMOOTH_COSINE 0.9F /* between normals; a sharper crease is an edge */
#define SMOOTH_DEPTH 0.01F /* a larger step, as a share of the distance, is an edge */

enum {
    LONGEST_SPAN = 64 /* pixels */
};

/* Until the faces are listed, they are numbered through these three in turn. */
typedef struct viewed_scene {
    lsw_visibility *visibility;
    lsw_rasteriser flat;
    lsw_triangle_set opaque_copies, translucent_copies;
} viewed_scene;

static lsw_face face_of(const viewed_scene *scene, uint32_t number)
{
    if (number < scene->flat.faces.count) {
        return scene->flat.faces.items[number];
    }
    number -= (uint32_t)scene->flat.faces.count;
    uint32_t opaque = scene->opaque_copies.copies.end;
    return number < opaque ? lsw_triangle_set_face(&scene->opaque_copies, number)
                           : lsw_triangle_set_face(&scene->translucent_copies, number - opaque);
}

static bool is_opaque(const lsw_material *material)
{
    return !lsw_material_is_translucent(material);
}

static void mark_materials(const lsw_triangle_set *set, bool *used)
{
    for (size_t i = 0; i < set->copies.prototypes.count; i++) {
        const lsw_prototype *prototype = &set->copies.prototypes.items[i];
        for (size_t k = 0; k < prototype->count; k++) {
            used[prototype->triangles[k].material] = true;
        }
    }
}

/* Decoding is most of the cost of a textured scene's preview, so it is spared for the unseen. */
static void decode_textures_in_view(const viewed_scene *scene, unsigned threads)
{
    const lsw_world *world = scene->visibility->description->world;
    lsw_world seen = {.texture_count = world->texture_count,
                      .textures = lsw_alloc(world->texture_count, sizeof(lsw_texture))};
    bool *in_view = lsw_alloc(world->material_count, sizeof *in_view);
    for (size_t i = 0; i < scene->flat.faces.count; i++) {
        in_view[scene->flat.faces.items[i].triangle.material] = true;
    }
    mark_materials(&scene->opaque_copies, in_view);
    mark_materials(&scene->translucent_copies, in_view);
    for (uint32_t i = 0; i < world->material_count; i++) {
        const lsw_material *material = &world->materials[i];
        const uint32_t used[] = {material->color_texture.texture,
                                 material->emissive_texture.texture,
                                 material->transmission_texture.texture};
        for (size_t k = 0; k < LSW_COUNT(used); k++) {
            if (in_view[i] && used[k] != LSW_NONE) {
                seen.textures[used[k]] = world->textures[used[k]];
            }
        }
    }
    lsw_texts problems = {0}; /* The workers have warned of any that is damaged. */
    lsw_palette_decode(&seen, LSW_TEXTURE_MAX_SIDE, threads, &scene->visibility->palette,
                       &problems);
    lsw_texts_free(&problems);
    free(seen.textures);
    free(in_view);
}

/* True if two faces that lie side by side look like one surface. */
static bool join_smoothly(const viewed_scene *scene, uint32_t first, uint32_t second)
{
    const lsw_face faces[] = {face_of(scene, first), face_of(scene, second)};
    if (faces[0].triangle.instance != faces[1].triangle.instance ||
        faces[0].triangle.material != faces[1].triangle.material) {
        return false;
    }
    vec3s a = lsw_triangle_normal(&faces[0].triangle, faces[0].corners);
    vec3s b = lsw_triangle_normal(&faces[1].triangle, faces[1].corners);
    return glms_vec3_dot(a, b) > SMOOTH_COSINE * glms_vec3_norm(a) * glms_vec3_norm(b);
}

/* Whether the face at a pixel's first sample, `at`, can stand for the whole pixel. */
static bool fills_pixel(const viewed_scene *scene, const lsw_depth_buffer *buffer, size_t at)
{
    const uint32_t *faces = &buffer->faces[at];
    const float *nearness = &buffer->nearness[at];
    for (size_t i = buffer->stride; i < LSW_PIXEL_SAMPLES * buffer->stride; i += buffer->stride) {
        if (faces[i] != faces[0] && faces[i] != faces[i - buffer->stride] &&
            !(fabsf(nearness[i] - nearness[0]) < SMOOTH_DEPTH * nearness[0] &&
              join_smoothly(scene, faces[0], faces[i]))) {
            return false;
        }
    }
    return true;
}

/* `faces` are those of the pixel's samples, `stride` apart. */
static void add_sampled_pixel(lsw_pixel_spans *spans, const uint32_t *faces, size_t stride,
                              uint16_t column, uint16_t row)
{
    size_t start = spans->count;
    for (unsigned i = 0; i < LSW_PIXEL_SAMPLES; i++) {
        size_t same = start;
        while (same < spans->count && spans->items[same].face != faces[i * stride]) {
            same++;
        }
        if (same == spans->count) {
            LSW_PUSH(spans,
                     (lsw_pixel_span){faces[i * stride], row, column, column, 0, (uint8_t)i});
        }
        spans->items[same].samples++;
    }
}

static void add_row(const viewed_scene *scene, const lsw_depth_buffer *buffer, uint16_t row,
                    lsw_pixel_spans *spans)
{
    size_t start = lsw_depth_buffer_line(buffer, (uint32_t)row * LSW_PIXEL_SAMPLES);
    const uint32_t *faces = &buffer->faces[start];
    uint32_t width = scene->visibility->width;
    for (uint32_t first = 0, end = 0; first < width; first = end) {
        while (end < LSW_MIN(width, first + LONGEST_SPAN) && faces[end] == faces[first] &&
               fills_pixel(scene, buffer, start + end)) {
            end++;
        }
        if (end > first) {
            LSW_PUSH(spans, (lsw_pixel_span){faces[first], row, (uint16_t)first,
                                             (uint16_t)(end - 1), LSW_PIXEL_SAMPLES, 0});
        } else {
            add_sampled_pixel(spans, &faces[first], buffer->stride, (uint16_t)end++, row);
        }
    }
}

static void find_spans(void *context, size_t strip)
{
    const viewed_scene *scene = context;
    const lsw_visibility *visibility = scene->visibility;
    lsw_depth_buffer buffer = lsw_depth_buffer_make(visibility, strip);
    lsw_rasteriser_draw(&scene->flat, strip, &buffer);
    uint32_t first_copy = (uint32_t)scene->flat.faces.count;
    lsw_cast_at_copies(visibility, &scene->opaque_copies, first_copy, &buffer);
    lsw_cast_at_copies(visibility, &scene->translucent_copies,
                       first_copy + scene->opaque_copies.copies.end, &buffer);
    lsw_pixel_spans spans = {0};
    for (uint32_t line = buffer.first_line; line < buffer.end_line; line += LSW_PIXEL_SAMPLES) {
        add_row(scene, &buffer, (uint16_t)(line / LSW_PIXEL_SAMPLES), &spans);
    }
    visibility->strips[strip] = spans;
    lsw_depth_buffer_free(&buffer);
}

/* Copies out the triangles that some span shows, and numbers the spans' faces by that list. */
static void list_faces(const viewed_scene *scene)
{
    lsw_visibility *visibility = scene->visibility;
    lsw_hash_table numbers = {0};
    for (size_t strip = 0; strip < visibility->strip_count; strip++) {
        for (size_t i = 0; i < visibility->strips[strip].count; i++) {
            uint32_t *face = &visibility->strips[strip].items[i].face;
            uint32_t number = *face != LSW_NONE ? lsw_hash_table_number(&numbers, *face) : LSW_NONE;
            if (number == visibility->faces.count) {
                LSW_PUSH(&visibility->faces, face_of(scene, *face));
            }
            *face = number;
        }
    }
    lsw_hash_table_free(&numbers);
    for (size_t i = 0; i < visibility->faces.count; i++) {
        uint32_t mapping = visibility->faces.items[i].triangle.mapping;
        if (mapping != LSW_NONE) {
            visibility->page_is_seen[visibility->description->mappings.items[mapping].page] = true;
        }
    }
}

void lsw_visibility_find(const lsw_description *description, const lsw_camera *camera,
                         uint32_t longer_side, unsigned threads, lsw_visibility *visibility)
{
    uint32_t width = (uint32_t)lroundf((float)longer_side * lsw_minf(camera->aspect_ratio, 1));
    uint32_t height = (uint32_t)lroundf((float)width / camera->aspect_ratio);
    size_t strip_count = (height + LSW_STRIP_ROWS - 1) / LSW_STRIP_ROWS;
    *visibility = (lsw_visibility){
        .description = description,
        .camera = *camera,
        .width = width,
        .height = height,
        .lens = lsw_lens_of(camera, width, height),
        .strip_count = strip_count,
        .strips = lsw_alloc(strip_count, sizeof(lsw_pixel_spans)),
        .page_is_seen = lsw_alloc(description->pages.count, sizeof(bool)),
    };
    viewed_scene scene = {visibility, .flat = lsw_rasteriser_make(visibility)};
    const double(*pose)[4] = camera->to_world.rows;
    const double eye[] = {pose[0][3], pose[1][3], pose[2][3]};
    bool *copied = lsw_preview_copies(description);
    lsw_walk_triangles(description, copied, eye, lsw_rasteriser_add, &scene.flat);
    lsw_triangle_set_add_copies(&scene.opaque_copies, description->world, copied, is_opaque, eye);
    lsw_triangle_set_add_copies(&scene.translucent_copies, description->world, copied,
                                lsw_material_is_translucent, eye);
    free(copied);
    lsw_triangle_set_index(&scene.opaque_copies, threads);
    lsw_triangle_set_index(&scene.translucent_copies, threads);
    decode_textures_in_view(&scene, threads);
    lsw_parallel_for(threads, strip_count, find_spans, &scene);
    list_faces(&scene);
    lsw_rasteriser_free(&scene.flat);
    lsw_triangle_set_free(&scene.opaque_copies);
    lsw_triangle_set_free(&scene.translucent_copies);
}

void lsw_visibility_free(lsw_visibility *visibility)
{
    for (size_t i = 0; i < visibility->strip_count; i++) {
        free(visibility->strips[i].items);
    }
    free(visibility->strips);
    free(visibility->faces.items);
    free(visibility->page_is_seen);
    lsw_palette_free(&visibility->palette);
}
