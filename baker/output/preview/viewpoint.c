/* Tries views from around the scene and from eye height above its floors, at a few rays each. The
 * best shows many different lit surfaces, none of them close up: a room's outside is a few plain
 * walls, so its inside wins, while a place that is not enclosed is shown from outside. */

#include "baker/output/preview/viewpoint.h"

#include <stdlib.h>

#include "baker/output/preview/lens.h"
#include "baker/output/preview/scenery.h"
#include "common/hash.h"

#define ASPECT_RATIO (16.0F / 9)
#define INSIDE_FOV 1.05F
#define OUTSIDE_FOV 0.65F
#define EYE_HEIGHT 1.6F
#define ELBOW_ROOM 2.5F  /* metres; a view whose things are nearer is of a nook */
#define GOOD_ENOUGH 0.8F /* of its score, for the view chosen without light to stand */

enum {
    COLUMNS = 24,
    ROWS = 12,
    SAMPLES = COLUMNS * ROWS,
    LOOKS = 256,
    HEADINGS = 8,
    OUTSIDE_VIEWS = HEADINGS + 4,
    STANDPOINTS = 20,
    /* Fibonacci numbers, so that however few points are picked, they are spread evenly. */
    FLOOR_POINTS = 610,
    FLOOR_STRIDE = 377,
};

typedef enum side_seen {
    SEEN_SKY,
    SEEN_FRONT,
    SEEN_BACK,        /* of a double-sided surface */
    SEEN_CULLED_BACK, /* so the view is from inside something, or behind it */
} side_seen;

/* What one ray of a view met. */
typedef struct view_sample {
    lsw_baked_triangle triangle;
    side_seen side;
    uint32_t look;    /* equal for surfaces in about one plane and of one material */
    float brightness; /* negative if unknown */
} view_sample;

typedef struct candidate {
    vec3s eye, forward;
    float fov;
    float enclosure; /* the share of the view's upper half that is not sky */
    float merit;     /* a factor on its score, for all that light cannot change */
    view_sample samples[SAMPLES];
} candidate;

struct lsw_viewpoints {
    double origin[3]; /* which all else is relative to */
    size_t view_count;
    size_t guess;
    candidate views[OUTSIDE_VIEWS + STANDPOINTS * HEADINGS];
};

/* The scene while views are tried. */
typedef struct scouted_scene {
    const lsw_world *world;
    lsw_scenery scenery; /* until it is moved into `solid` */
    lsw_triangle_set solid;
    lsw_box *instance_bounds;
    lsw_box subject; /* the bounds without a far wider ground */
    float size;      /* of the subject */
} scouted_scene;

static bool is_solid(const lsw_material *material)
{
    return material->transmission <= 0.5F &&
           (material->alpha_mode != LSW_ALPHA_BLEND || material->color.a >= 0.5F);
}

static void add_if_solid(void *context, const lsw_baked_triangle *triangle, const vec3s corners[3])
{
    scouted_scene *scene = context;
    for (size_t i = 0; i < 3; i++) {
        lsw_box_add(&scene->instance_bounds[triangle->instance], corners[i]);
    }
    if (is_solid(&scene->world->materials[triangle->material])) {
        lsw_scenery_add(&scene->scenery, triangle, corners);
    }
}

static lsw_box find_subject(const lsw_box *instance_bounds, size_t count)
{
    lsw_box all = lsw_box_empty();
    lsw_box upright = all;
    for (size_t i = 0; i < count; i++) {
        lsw_box box = instance_bounds[i];
        vec3s size = glms_vec3_sub(box.high, box.low);
        if (size.y >= 0) {
            lsw_box_add(&all, box.low);
            lsw_box_add(&all, box.high);
        }
        if (size.y >= 0 && size.y > 0.02F * lsw_minf(size.x, size.z)) {
            lsw_box_add(&upright, box.low);
            lsw_box_add(&upright, box.high);
        }
    }
    if (upright.low.y > upright.high.y) {
        return all;
    }
    float margin = glms_vec3_distance(upright.low, upright.high) * 0.4F;
    return (lsw_box){glms_vec3_maxv(glms_vec3_subs(upright.low, margin), all.low),
                     glms_vec3_minv(glms_vec3_adds(upright.high, margin), all.high)};
}

static vec3s normal_of(const scouted_scene *scene, size_t triangle)
{
    return lsw_triangle_normal(&scene->solid.triangles.items[triangle],
                               &scene->solid.corners.items[3 * triangle]);
}

static vec3s unit(vec3s normal)
{
    return glms_vec3_divs(normal, lsw_maxf(glms_vec3_norm(normal), FLT_MIN));
}

/* Of two faces back to back, a ray then meets the one that faces it. */
static void part_twins(scouted_scene *scene)
{
    for (size_t i = 0; i < scene->solid.triangles.count; i++) {
        vec3s shift = glms_vec3_scale(unit(normal_of(scene, i)), scene->size * 1e-5F);
        for (size_t k = 3 * i; k < 3 * i + 3; k++) {
            scene->solid.corners.items[k] = glms_vec3_add(scene->solid.corners.items[k], shift);
        }
    }
}

/* Embree refuses a ray that starts much farther out. False for NaN too. */
static bool is_in_reach(vec3s point)
{
    return glms_vec3_norm2(point) < 1e34F;
}

static lsw_camera camera_of(const candidate *view)
{
    vec3s right = glms_vec3_normalize(glms_vec3_cross(view->forward, lsw_vec3(0, 1, 0)));
    vec3s up = glms_vec3_cross(right, view->forward);
    lsw_camera camera = {.present = true, .vertical_fov = view->fov, .aspect_ratio = ASPECT_RATIO};
    for (size_t axis = 0; axis < 3; axis++) {
        double *row = camera.to_world.rows[axis];
        row[0] = right.raw[axis];
        row[1] = up.raw[axis];
        row[2] = -view->forward.raw[axis];
        row[3] = view->eye.raw[axis];
    }
    return camera;
}

static view_sample sample_of(const scouted_scene *scene, uint32_t index, vec3s direction)
{
    lsw_face face = lsw_triangle_set_face(&scene->solid, index);
    const lsw_baked_triangle *triangle = &face.triangle;
    vec3s normal = unit(lsw_triangle_normal(triangle, face.corners));
    float offset = glms_vec3_dot(normal, face.corners[0]);
    const float plane[] = {normal.x * 2, normal.y * 2, normal.z * 2, 30 * offset / scene->size};
    uint64_t look = triangle->material;
    for (size_t i = 0; i < LSW_COUNT(plane); i++) {
        look = lsw_mix(look + 1) + (uint64_t)lroundf(plane[i]);
    }
    side_seen back =
        scene->world->materials[triangle->material].double_sided ? SEEN_BACK : SEEN_CULLED_BACK;
    return (view_sample){*triangle, glms_vec3_dot(normal, direction) < 0 ? SEEN_FRONT : back,
                         (uint32_t)(lsw_mix(look) % LOOKS), -1};
}

static float elbow_room(const scouted_scene *scene)
{
    return lsw_minf(ELBOW_ROOM, scene->size / 6);
}

static void look(const scouted_scene *scene, candidate *view)
{
    lsw_camera camera = camera_of(view);
    lsw_lens lens = lsw_lens_of(&camera, COLUMNS, ROWS);
    float nearness = 0;
    for (size_t row = 0; row < ROWS && is_in_reach(view->eye); row++) {
        lsw_ray rays[COLUMNS];
        lsw_crossing crossings[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++) {
            vec2s place = lsw_vec2((float)i + 0.5F, (float)row + 0.5F);
            rays[i] = (lsw_ray){view->eye, 0, lsw_lens_ray(&lens, place), INFINITY};
        }
        lsw_triangle_set_cast(&scene->solid, rays, COLUMNS, crossings);
        for (size_t i = 0; i < COLUMNS; i++) {
            if (crossings[i].triangle != LSW_NONE) {
                view->samples[row * COLUMNS + i] =
                    sample_of(scene, crossings[i].triangle, rays[i].direction);
                view->enclosure += row < ROWS / 2 ? 2.0F / SAMPLES : 0;
                nearness += 1 / (crossings[i].distance * SAMPLES);
            }
        }
    }
    float cramped = lsw_maxf(nearness * elbow_room(scene), 1);
    view->merit = 1 / (powf(lsw_maxf(nearness * scene->size / 2, 1), 0.3F) * cramped * cramped);
}

/* A surface with less brightness than `darkness` shows nothing. */
static float score_of(const candidate *view, float darkness)
{
    float looks[LOOKS] = {0};
    float shown = 0;
    float spoiled = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const view_sample *sample = &view->samples[i];
        if (sample->side == SEEN_SKY) {
            continue;
        }
        if (sample->side == SEEN_CULLED_BACK ||
            (sample->brightness >= 0 && sample->brightness < darkness)) {
            spoiled++;
        } else {
            looks[sample->look]++;
            shown++;
            spoiled += sample->side == SEEN_BACK ? 0.7F : 0; /* It shows its other side's light. */
        }
    }
    float entropy = 0;
    for (size_t i = 0; i < LOOKS; i++) {
        entropy -= looks[i] > 0 ? looks[i] / shown * log2f(looks[i] / shown) : 0;
    }
    float clear = lsw_maxf(1 - spoiled / SAMPLES, 0.01F);
    return (entropy + 0.3F) * sqrtf(shown / SAMPLES) * clear * clear * view->merit;
}

static vec3s heading(float turn, float pitch)
{
    return lsw_vec3(-sinf(turn) * cosf(pitch), sinf(pitch), -cosf(turn) * cosf(pitch));
}

/* From above in each heading, then level along each axis, as near as shows the whole subject. */
static candidate view_from_outside(const scouted_scene *scene, size_t index)
{
    bool level = index >= HEADINGS;
    lsw_box box = scene->subject;
    candidate view = {
        .forward = level ? heading((float)(index - HEADINGS) * LSW_PI / 2, 0)
                         : heading(((float)index + 0.6F) * 2 * LSW_PI / HEADINGS, -0.55F),
        .fov = OUTSIDE_FOV,
    };
    vec3s right = glms_vec3_normalize(glms_vec3_cross(view.forward, lsw_vec3(0, 1, 0)));
    vec3s up = glms_vec3_cross(right, view.forward);
    vec3s half = glms_vec3_scale(glms_vec3_sub(box.high, box.low), 0.5F);
    float slope = tanf(view.fov / 2);
    float distance = 0;
    for (unsigned corner = 0; corner < 8; corner++) {
        vec3s offset = glms_vec3_mul(
            half, lsw_vec3(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1));
        float reach = lsw_maxf(fabsf(glms_vec3_dot(offset, up)),
                               fabsf(glms_vec3_dot(offset, right)) / ASPECT_RATIO);
        distance = lsw_maxf(reach / slope - glms_vec3_dot(offset, view.forward), distance);
    }
    view.eye = lsw_add_scaled(glms_vec3_add(box.low, half), view.forward, -distance);
    look(scene, &view);
    return view;
}

static float headroom(const scouted_scene *scene, vec3s floor)
{
    if (!is_in_reach(floor)) {
        return 0;
    }
    lsw_crossing ceiling;
    lsw_ray up = {floor, scene->size / 500, lsw_vec3(0, 1, 0), INFINITY};
    lsw_triangle_set_cast(&scene->solid, &up, 1, &ceiling);
    return ceiling.distance;
}

/* A few level rays tell, before any view is tried, that an eye is in a wall or out in the open. */
static bool stands_in_room(const scouted_scene *scene, vec3s eye)
{
    lsw_ray rays[HEADINGS];
    lsw_crossing crossings[HEADINGS];
    for (size_t i = 0; i < HEADINGS; i++) {
        rays[i] =
            (lsw_ray){eye, 0, heading(((float)i + 0.4F) * 2 * LSW_PI / HEADINGS, 0), INFINITY};
    }
    lsw_triangle_set_cast(&scene->solid, rays, HEADINGS, crossings);
    float nearness = 0;
    size_t walls = 0;
    for (size_t i = 0; i < HEADINGS; i++) {
        if (crossings[i].triangle != LSW_NONE) {
            nearness += 1 / (crossings[i].distance * HEADINGS);
            view_sample met = sample_of(scene, crossings[i].triangle, rays[i].direction);
            walls +=
                met.side == SEEN_FRONT ||
                (met.side == SEEN_BACK && scene->world->materials[met.triangle.material].open_back);
        }
    }
    return 2 * walls >= HEADINGS && nearness * elbow_room(scene) < 4;
}

static void view_from_inside(const scouted_scene *scene, vec3s eye, candidate views[HEADINGS])
{
    float enclosure = 0;
    for (size_t i = 0; i < HEADINGS; i++) {
        views[i] = (candidate){eye, heading(((float)i + 0.4F) * 2 * LSW_PI / HEADINGS, -0.1F),
                               .fov = INSIDE_FOV};
        look(scene, &views[i]);
        enclosure += views[i].enclosure / HEADINGS;
    }
    /* Being inside is worth something: the outside of a building may have detail too. */
    float inside = lsw_clampf((enclosure - 0.4F) / 0.5F, 0, 1);
    for (size_t i = 0; i < HEADINGS; i++) {
        views[i].merit *= 1.3F * inside * inside;
    }
}

/* Capped, or an endless ground would take every standpoint. */
static float floor_area(const scouted_scene *scene, size_t triangle)
{
    vec3s normal = normal_of(scene, triangle);
    float length = glms_vec3_norm(normal);
    bool double_sided =
        scene->world->materials[scene->solid.triangles.items[triangle].material].double_sided;
    bool level = (double_sided ? fabsf(normal.y) : normal.y) > 0.8F * length;
    return level ? lsw_minf(length / 2, scene->size * scene->size / 20) : 0;
}

/* Spreads up to FLOOR_POINTS over the floors, by area. */
static size_t scatter_over_floors(const scouted_scene *scene, vec3s *points)
{
    double total = 0;
    for (size_t i = 0; i < scene->solid.triangles.count; i++) {
        total += floor_area(scene, i);
    }
    size_t count = 0;
    uint64_t random = 1;
    double passed = 0;
    for (size_t i = 0; i < scene->solid.triangles.count; i++) {
        const vec3s *corners = &scene->solid.corners.items[3 * i];
        passed += floor_area(scene, i);
        while (count < FLOOR_POINTS && ((double)count + 0.5) * total < passed * FLOOR_POINTS) {
            vec2s at = {.x = lsw_random_unit(&random)};
            at.y = lsw_random_unit(&random);
            at = at.x + at.y > 1 ? lsw_vec2(1 - at.x, 1 - at.y) : at;
            points[count++] = lsw_blend3(corners[0], corners[1], corners[2], at);
        }
    }
    return count;
}

/* Places for an eye. Those with something overhead come first. */
static size_t find_standpoints(const scouted_scene *scene, vec3s standpoints[STANDPOINTS])
{
    vec3s points[FLOOR_POINTS];
    size_t point_count = scatter_over_floors(scene, points);
    vec3s open[FLOOR_POINTS];
    size_t open_count = 0;
    size_t count = 0;
    for (size_t i = 0; i < FLOOR_POINTS && count < STANDPOINTS * 3 / 4; i++) {
        size_t pick = i * FLOOR_STRIDE % FLOOR_POINTS;
        float room = pick < point_count ? headroom(scene, points[pick]) : 0;
        if (room <= lsw_minf(EYE_HEIGHT, scene->size / 8)) {
            continue;
        }
        vec3s eye = points[pick];
        eye.y += lsw_minf(lsw_maxf(EYE_HEIGHT, scene->size / 25),
                          lsw_minf(0.55F * room, scene->size / 4));
        if (is_in_reach(eye) && stands_in_room(scene, eye)) {
            *(isinf(room) ? &open[open_count++] : &standpoints[count++]) = eye;
        }
    }
    for (size_t i = 0; i < open_count && count < STANDPOINTS; i++) {
        standpoints[count++] = open[i];
    }
    return count;
}

/* Gives the samples on this page their brightness. Returns that below which one counts as dark. */
static float light_samples(lsw_viewpoints *work, const lsw_description *description,
                           const lsw_atlas *atlas)
{
    double light = 0;
    double count = 0;
    for (size_t i = 0; i < work->view_count * SAMPLES; i++) {
        view_sample *sample = &work->views[i / SAMPLES].samples[i % SAMPLES];
        if (sample->side != SEEN_SKY) {
            sample->brightness = lsw_triangle_brightness(description, atlas, &sample->triangle);
            light += lsw_maxf(sample->brightness, 0);
            count += sample->brightness >= 0;
        }
    }
    return (float)(light / fmax(count, 1) / 1000);
}

lsw_camera lsw_scene_camera(const lsw_description *description)
{
    lsw_camera camera = description->camera;
    camera.present &= camera.vertical_fov > 0.001F && camera.vertical_fov < 3.1F &&
                      lsw_transform_determinant(&camera.to_world) != 0;
    camera.aspect_ratio =
        camera.aspect_ratio > 0 ? lsw_clampf(camera.aspect_ratio, 0.5F, 4) : ASPECT_RATIO;
    /* A scale that overflows leaves the camera without directions. */
    lsw_lens lens = lsw_lens_of(&camera, 1, 1);
    camera.present &= is_in_reach(lens.top_left) && glms_vec3_norm2(lens.down) > 0;
    return camera;
}

static size_t best_view(const lsw_viewpoints *work, float darkness)
{
    size_t best = 0;
    float best_score = -1;
    for (size_t i = 0; i < work->view_count; i++) {
        /* Among near equals the first stands, which is the customary view from the front. */
        float score = score_of(&work->views[i], darkness);
        if (is_in_reach(work->views[i].eye) && score > best_score * 1.02F) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static lsw_camera camera_in_world(const lsw_viewpoints *work, size_t index)
{
    const candidate *view = &work->views[index];
    const candidate plain = {.forward = lsw_vec3(0, 0, -1), .fov = OUTSIDE_FOV};
    bool usable = index < work->view_count && is_in_reach(view->eye);
    lsw_camera camera = camera_of(usable ? view : &plain);
    for (size_t axis = 0; axis < 3; axis++) {
        camera.to_world.rows[axis][3] += work->origin[axis];
    }
    return camera;
}

static void try_views(const scouted_scene *scene, lsw_viewpoints *work)
{
    for (; work->view_count < OUTSIDE_VIEWS; work->view_count++) {
        work->views[work->view_count] = view_from_outside(scene, work->view_count);
    }
    vec3s standpoints[STANDPOINTS];
    size_t count = find_standpoints(scene, standpoints);
    for (size_t i = 0; i < count; i++, work->view_count += HEADINGS) {
        view_from_inside(scene, standpoints[i], &work->views[work->view_count]);
    }
}

lsw_viewpoints *lsw_viewpoints_survey(const lsw_description *description, unsigned threads,
                                      lsw_camera *camera)
{
    const lsw_world *world = description->world;
    lsw_viewpoints *work = lsw_alloc(1, sizeof *work);
    for (size_t axis = 0; axis < 3 && world->instance_count > 0; axis++) {
        work->origin[axis] = world->instances[0].to_world.rows[axis][3];
    }
    scouted_scene scene = {world,
                           .instance_bounds = lsw_alloc(world->instance_count, sizeof(lsw_box))};
    for (size_t i = 0; i < world->instance_count; i++) {
        scene.instance_bounds[i] = lsw_box_empty();
    }
    bool *copied = lsw_preview_copies(description);
    lsw_walk_triangles(description, copied, work->origin, add_if_solid, &scene);
    lsw_scenery_finish(&scene.scenery, &scene.solid);
    lsw_triangle_set_add_copies(&scene.solid, world, copied, is_solid, work->origin);
    lsw_copies_add_bounds(&scene.solid.copies, scene.instance_bounds);
    free(copied);
    scene.subject = find_subject(scene.instance_bounds, world->instance_count);
    scene.size = glms_vec3_distance(scene.subject.low, scene.subject.high);
    if (scene.size > 0 && isfinite(scene.size)) {
        part_twins(&scene);
        lsw_triangle_set_index(&scene.solid, threads);
        try_views(&scene, work);
    }
    lsw_triangle_set_free(&scene.solid);
    free(scene.instance_bounds);
    work->guess = best_view(work, 0);
    *camera = camera_in_world(work, work->guess);
    return work;
}

bool lsw_viewpoints_revise(lsw_viewpoints *work, const lsw_description *description,
                           const lsw_atlas *atlas, lsw_camera *camera)
{
    float darkness = light_samples(work, description, atlas);
    const candidate *guess = &work->views[work->guess];
    float score = score_of(guess, darkness);
    if (score >= GOOD_ENOUGH * score_of(guess, 0)) {
        return false;
    }
    size_t best = best_view(work, darkness);
    *camera = camera_in_world(work, best);
    return best != work->guess;
}

void lsw_viewpoints_free(lsw_viewpoints *work)
{
    free(work);
}
