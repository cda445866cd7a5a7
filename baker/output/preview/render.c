#include "baker/output/preview/render.h"

#include <string.h>

#include "common/parallel.h"

enum {
    SAMPLES = LSW_PIXEL_SAMPLES,
    SHADERS = 64,
    LONGEST_RUN = 32, /* pixels, over which perspective bends nothing visibly */
};

typedef struct rendering {
    const lsw_shading *shading;
    const lsw_film *film;
    bool is_last_page;
} rendering;

/* One thread's work on a strip, with shaders for the faces that it met last. */
typedef struct painter {
    rendering work;
    uint32_t faces[SHADERS]; /* LSW_NONE in an empty slot */
    bool skipped[SHADERS];   /* the face is for another page */
    lsw_shader shaders[SHADERS];
} painter;

/* NULL for a face that another page lights. */
static lsw_shader *shader_of(painter *self, uint32_t face)
{
    size_t slot = face % SHADERS;
    if (self->faces[slot] != face) {
        const lsw_shading *shading = self->work.shading;
        const lsw_face *seen = &shading->visibility->faces.items[face];
        uint32_t mapping = seen->triangle.mapping;
        self->faces[slot] = face;
        self->skipped[slot] =
            mapping == LSW_NONE ? !self->work.is_last_page
                                : shading->visibility->description->mappings.items[mapping].page !=
                                      shading->atlas->index;
        if (!self->skipped[slot]) {
            lsw_shader_start(shading, seen, &self->shaders[slot]);
        }
    }
    return self->skipped[slot] ? NULL : &self->shaders[slot];
}

static void add_fragment(painter *self, uint32_t face, vec2s place, unsigned samples,
                         lsw_film_pixel *pixel)
{
    const rendering *work = &self->work;
    float share = (float)samples / SAMPLES;
    lsw_shader *shader = face != LSW_NONE ? shader_of(self, face) : NULL;
    if (shader != NULL) {
        vec3s radiance = lsw_shade(work->shading, shader, place, samples == SAMPLES);
        lsw_film_add(work->film, pixel, radiance, share,
                     !lsw_material_emits(shader->point.material));
    } else if (face == LSW_NONE && work->is_last_page) {
        lsw_film_add(work->film, pixel, lsw_shade_sky(work->shading->visibility, place), share,
                     false);
    }
}

/* Pixels `first` to `last` of a row, which one face fills. A texel usually spans many pixels, and
 * then only every few are shaded. That is done at the first sample, which is sure to be on the
 * face.
 */
static void paint_run(painter *self, uint32_t face, uint32_t first, uint32_t last, uint32_t row,
                      lsw_film_pixel *pixels)
{
    const lsw_shader *shader = face != LSW_NONE ? shader_of(self, face) : NULL;
    if (shader == NULL && !(face == LSW_NONE && self->work.is_last_page)) {
        return;
    }
    vec2s start = lsw_sample_place(first, row, 0);
    float even = shader != NULL ? lsw_shader_even_pixels(self->work.shading, shader, start,
                                                         lsw_sample_place(last, row, 0))
                 : self->work.shading->visibility->description->world->sky.image.pixels == NULL
                     ? LONGEST_RUN
                     : 1;
    uint32_t stride = (uint32_t)lsw_clampf(even, 1, LONGEST_RUN);
    add_fragment(self, face, start, SAMPLES, &pixels[first]);
    for (uint32_t from = first; from < last;) {
        uint32_t to = LSW_MIN(from + stride, last);
        add_fragment(self, face, lsw_sample_place(to, row, 0), SAMPLES, &pixels[to]);
        lsw_film_pixel pixel = pixels[from];
        vec3s step =
            glms_vec3_scale(glms_vec3_sub(pixels[to].sum, pixel.sum), 1 / (float)(to - from));
        while (++from < to) {
            pixel.sum = glms_vec3_add(pixel.sum, step);
            pixels[from] = pixel;
        }
    }
}

static void render_strip(void *context, size_t index)
{
    painter self = {.work = *(const rendering *)context};
    memset(self.faces, 0xFF, sizeof self.faces);
    const lsw_pixel_spans *spans = &self.work.shading->visibility->strips[index];
    for (size_t i = 0; i < spans->count; i++) {
        lsw_pixel_span span = spans->items[i];
        lsw_film_pixel *pixels = &self.work.film->pixels[(size_t)span.row * self.work.film->width];
        if (span.samples == SAMPLES) {
            paint_run(&self, span.face, span.first, span.last, span.row, pixels);
        } else {
            /* At one of the face's own samples, so as not to leave its chart. */
            vec2s place = lsw_sample_place(span.first, span.row, span.first_sample);
            add_fragment(&self, span.face, place, span.samples, &pixels[span.first]);
        }
    }
}

void lsw_render_page(const lsw_shading *shading, const lsw_film *film, unsigned threads)
{
    const lsw_visibility *visibility = shading->visibility;
    rendering work = {shading, film,
                      shading->atlas->index + 1 == visibility->description->pages.count};
    if (visibility->page_is_seen[shading->atlas->index] || work.is_last_page) {
        lsw_parallel_for(threads, visibility->strip_count, render_strip, &work);
    }
}
