#include "baker/lighting/denoise/cloud.h"

#include "baker/lighting/denoise/denoise.h"
#include "baker/lighting/trace/sampling.h"

static const float INSIDE_OCTAGON = 0.92F; /* its inner radius over its outer */

/* The gather gives a speck of a texel this share of a whole one's samples. */
static const float LEAST_TRUST = 0.3F;

/* A texel whose normal is this far from all of the own ones, about 67 degrees, could matter only
 * through a chain of three faint weights. */
static const float TURN_REACH = 1.1F;

/* The gather lists texels patch by patch, so a run of them is compact and is judged as a whole. */
enum {
    OWN_RUN = 64,
    OTHER_RUN = 32,
};

typedef struct texel_run {
    lsw_box positions, normals;
    size_t end;
} texel_run;

typedef struct own_run {
    texel_run run;
    float reach;
} own_run;

typedef LSW_LIST(own_run) own_runs;

lsw_filter_point lsw_filter_point_make(const lsw_texel_guide *guide, float texel_size)
{
    lsw_frame frame = lsw_frame_around(guide->normal);
    lsw_filter_point point = {.position = guide->position,
                              .normal = guide->normal,
                              .tangent = frame.x,
                              .bitangent = frame.y,
                              .size = texel_size,
                              .nearness = guide->nearness,
                              .clear = INFINITY};
    for (size_t k = 0; k < LSW_HORIZONS; k++) {
        point.horizons[k] =
            ((float)guide->horizons[k] + 0.01F) * (LSW_HORIZON_REACH / UINT8_MAX) * texel_size;
        point.clear = lsw_minf(point.clear, INSIDE_OCTAGON * point.horizons[k]);
    }
    return point;
}

static void add_texel(lsw_cloud *cloud, const lsw_sheet *sheet, size_t index)
{
    const lsw_texel *texel = &sheet->texels.items[index];
    lsw_filter_point point = lsw_filter_point_make(&sheet->guides.items[index], sheet->texel_size);
    point.buried = (texel->flags & LSW_TEXEL_BURIED) != 0;
    point.trust = LEAST_TRUST + (1 - LEAST_TRUST) * (float)texel->coverage / UINT16_MAX;
    LSW_PUSH(&cloud->points, point);
    for (size_t p = 0; p < cloud->plane_count; p++) {
        LSW_PUSH(&cloud->estimates, sheet->estimates.items[index * cloud->plane_count + p]);
    }
    cloud->largest_size = lsw_maxf(cloud->largest_size, sheet->texel_size);
}

static texel_run run_from(const lsw_sheet *sheet, size_t first, size_t length)
{
    texel_run run = {lsw_box_empty(), lsw_box_empty(),
                     LSW_MIN(first + length, sheet->guides.count)};
    for (size_t i = first; i < run.end; i++) {
        lsw_box_add(&run.positions, sheet->guides.items[i].position);
        lsw_box_add(&run.normals, sheet->guides.items[i].normal);
    }
    return run;
}

static float gap2(const lsw_box *a, const lsw_box *b)
{
    vec3s gap = glms_vec3_maxv(glms_vec3_sub(a->low, b->high), glms_vec3_sub(b->low, a->high));
    return glms_vec3_norm2(glms_vec3_maxv(gap, lsw_grey(0)));
}

static bool reaches(const own_run *own, const texel_run *other)
{
    return gap2(&own->run.positions, &other->positions) < own->reach * own->reach &&
           gap2(&own->run.normals, &other->normals) < TURN_REACH * TURN_REACH;
}

static void add_own(lsw_cloud *cloud, const lsw_sheet *sheet, own_runs *runs)
{
    for (size_t i = 0; i < sheet->guides.count; i++) {
        add_texel(cloud, sheet, i);
    }
    for (size_t first = 0; first < sheet->guides.count; first += OWN_RUN) {
        LSW_PUSH(runs,
                 (own_run){run_from(sheet, first, OWN_RUN), LSW_FILTER_REACH * sheet->texel_size});
    }
}

static void add_reached(lsw_cloud *cloud, const lsw_sheet *sheet, const own_runs *runs)
{
    texel_run whole = run_from(sheet, 0, sheet->guides.count);
    own_runs near = {0};
    for (size_t k = 0; k < runs->count; k++) {
        if (reaches(&runs->items[k], &whole)) {
            LSW_PUSH(&near, runs->items[k]);
        }
    }
    for (size_t first = 0; first < whole.end && near.count > 0; first += OTHER_RUN) {
        texel_run run = run_from(sheet, first, OTHER_RUN);
        bool reached = false;
        for (size_t k = 0; k < near.count && !reached; k++) {
            reached = reaches(&near.items[k], &run);
        }
        for (size_t i = first; reached && i < run.end; i++) {
            add_texel(cloud, sheet, i);
        }
    }
    free(near.items);
}

void lsw_cloud_make(const lsw_sheets *sheets, size_t own_count, uint32_t coarse_lod,
                    lsw_cloud *cloud)
{
    *cloud = (lsw_cloud){.plane_count = sheets->items[0].planes.count};
    size_t most = 0;
    for (size_t i = 0; i < sheets->count; i++) {
        most += sheets->items[i].guides.count + sheets->items[i].guides.count / 4;
    }
    LSW_RESERVE(&cloud->points, most);
    LSW_RESERVE(&cloud->estimates, most * cloud->plane_count);
    own_runs runs = {0};
    size_t *starts = lsw_alloc(sheets->count + 1, sizeof *starts);
    for (size_t i = 0; i < sheets->count; i++) {
        const lsw_sheet *sheet = &sheets->items[i];
        if (sheet->coarse_lod == coarse_lod && i < own_count) {
            add_own(cloud, sheet, &runs);
            cloud->own_count = cloud->points.count;
        } else if (sheet->coarse_lod == coarse_lod) {
            add_reached(cloud, sheet, &runs);
        }
        starts[i + 1] = cloud->texel_count = cloud->points.count;
    }
    for (size_t i = 0; i < sheets->count; i++) {
        lsw_cloud_add_pools(cloud, starts[i], starts[i + 1]);
    }
    cloud->texels = lsw_point_tree_make(cloud->points.items, 0, cloud->texel_count);
    cloud->pools =
        lsw_point_tree_make(cloud->points.items, cloud->texel_count, cloud->points.count);
    free(starts);
    free(runs.items);
}

void lsw_cloud_free(lsw_cloud *cloud)
{
    free(cloud->points.items);
    free(cloud->estimates.items);
    lsw_point_tree_free(&cloud->texels);
    lsw_point_tree_free(&cloud->pools);
}
