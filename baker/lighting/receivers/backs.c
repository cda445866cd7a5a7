/* Triangles that share vertices are judged together, as a patch. That takes far fewer rays than a
 * verdict for each, and gives a back whole charts. */

#include "baker/lighting/receivers/backs.h"

#include <stdlib.h>

#include "baker/lighting/receivers/viewpoints.h"
#include "baker/lighting/texels/hidden.h"
#include "baker/lighting/trace/sampling.h"
#include "common/bin.h"
#include "common/hash.h"
#include "common/parallel.h"

enum {
    /* From a patch: at a first look, at a closer one, and at most. */
    FEWEST_WALKS = 2,
    FEWEST_CLOSER_WALKS = 12,
    MOST_WALKS = 512,
    /* A walk gives up at its second hidden side. After a long run of visible ones it is in a room.
     */
    HIDDEN_SIDES = 2,
    VISIBLE_RUN = 8,
    MOST_CROSSINGS = 16, /* of a line that counts solids */
    /* A back that proves open may lead others out, which are then tried again. */
    ROUNDS = 4,
    BLOCKERS = 3,
    PATCHES_PER_CHUNK = 64,
};

/* The patches of one mesh. */
typedef struct mesh_patches {
    uint32_t count;
    uint32_t *patch_of; /* for each triangle; LSW_NONE if its back is not in doubt */
    uint32_t *starts, *triangles;
} mesh_patches;

typedef struct back_patch {
    uint32_t instance, index;    /* the index is among its mesh's patches */
    uint32_t blockers[BLOCKERS]; /* some other patches at whose backs its walks ended */
    lsw_back back, found;        /* before this round, and after */
} back_patch;

typedef struct back_search {
    const lsw_scene *scene;
    const lsw_occluders *occluders;
    lsw_viewpoints viewpoints;
    mesh_patches *meshes;
    uint32_t *first_patches; /* for each instance; LSW_NONE if it is not searched */
    /* From a leader through a few of its followers, to LSW_NONE. A back is open if it is in any of
     * them, since the leader itself may happen to be buried. */
    uint32_t *next_tried;
    LSW_LIST(back_patch) patches;
    int round;
} back_search;

typedef struct back_walk {
    const back_search *search;
    back_patch *patch;
    uint32_t instance;
    lsw_onlooker from;
    float clearance;
    uint64_t random;
    size_t blocker_count;
    bool closer;               /* the first look found nothing */
    uint32_t walks, own_backs; /* the second counts walks that began at a back of their instance */
} back_walk;

static uint32_t root_vertex(uint32_t *parents, uint32_t vertex)
{
    while (parents[vertex] != vertex) {
        vertex = parents[vertex] = parents[parents[vertex]];
    }
    return vertex;
}

static mesh_patches find_patches(const lsw_world *world, const lsw_mesh *mesh)
{
    uint32_t *parents = lsw_resize(NULL, mesh->vertex_count, sizeof *parents);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        parents[i] = i;
    }
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++) {
        uint32_t root = root_vertex(parents, mesh->indices[i]);
        parents[root] = root_vertex(parents, mesh->indices[i - i % 3]);
    }
    mesh_patches found = {.patch_of = lsw_resize(NULL, mesh->triangle_count, sizeof(uint32_t))};
    uint32_t *numbers = lsw_alloc(mesh->vertex_count, sizeof *numbers); /* one more than each */
    LSW_LIST(uint32_t) members = {0};
    LSW_LIST(uint32_t) places = {0};
    uint32_t triangle = 0;
    for (const lsw_mesh_part *part = mesh->parts; part < mesh->parts + mesh->part_count; part++) {
        for (uint32_t end = triangle + part->triangle_count; triangle < end; triangle++) {
            found.patch_of[triangle] = LSW_NONE;
            if (lsw_back_is_in_doubt(&world->materials[part->material])) {
                uint32_t *number =
                    &numbers[root_vertex(parents, mesh->indices[3 * (size_t)triangle])];
                *number = *number != 0 ? *number : ++found.count;
                found.patch_of[triangle] = *number - 1;
                LSW_PUSH(&members, triangle);
                LSW_PUSH(&places, *number - 1);
            }
        }
    }
    found.starts = lsw_bin(places.items, places.count, found.count);
    found.triangles = lsw_alloc(members.count, sizeof *found.triangles);
    for (size_t i = 0; i < members.count; i++) {
        found.triangles[places.items[i]] = members.items[i];
    }
    free(places.items);
    free(members.items);
    free(numbers);
    free(parents);
    return found;
}

static const mesh_patches *patches_of(const back_search *search, uint32_t instance)
{
    return &search->meshes[search->scene->world.instances[instance].mesh];
}

static bool is_hidden_back(back_walk *walk, lsw_occluder met)
{
    const back_search *search = walk->search;
    uint32_t first = search->first_patches[met.instance];
    uint32_t index =
        first != LSW_NONE ? patches_of(search, met.instance)->patch_of[met.triangle] : LSW_NONE;
    if (index == LSW_NONE) {
        return !search->scene->world.materials[met.material].open_back;
    }
    const back_patch *patch = &search->patches.items[first + index];
    if (patch->back == LSW_BACK_HIDDEN && patch != walk->patch) {
        walk->patch->blockers[walk->blocker_count++ % BLOCKERS] = first + index;
    }
    return patch->back == LSW_BACK_HIDDEN;
}

static bool sees_viewpoint(back_walk *walk, vec3s position, vec3s normal)
{
    const vec3s *viewpoint =
        lsw_viewpoints_draw(&walk->search->viewpoints, position, normal, &walk->random);
    if (viewpoint == NULL) {
        return false;
    }
    /* A little past it, since a lamp that lies in a solid's face lights nothing inside. */
    lsw_ray ray = {position, 0, glms_vec3_sub(*viewpoint, position), 1};
    ray.far += 2 * walk->clearance / glms_vec3_norm(ray.direction);
    return !lsw_tracer_blocked(&walk->from.tracer, &ray);
}

/* Where solids overlap, the fronts of some may wall off a pocket in another. A line from there
 * leaves more solids than it enters, unless it misses one of two faces that touch. */
static bool is_inside_solid(back_walk *walk, vec3s position)
{
    /* To the corners of a tetrahedron that stands askew. */
    static const vec3s WAYS[4] = {{{0.29F, 0.94F, 0.18F}},
                                  {{0.77F, -0.58F, 0.27F}},
                                  {{-0.75F, -0.21F, 0.63F}},
                                  {{-0.21F, -0.15F, -0.97F}}};
    for (size_t i = 0; i < LSW_COUNT(WAYS); i++) {
        lsw_ray ray = {position, 0, WAYS[i], INFINITY};
        lsw_crossing crossing;
        int left = 0;
        for (int k = 0; k < MOST_CROSSINGS && left < 1 &&
                        lsw_tracer_nearest(&walk->from.tracer, &ray, &crossing);
             k++) {
            lsw_occluder met = lsw_occluder_at(walk->search->occluders, crossing.triangle);
            if (is_hidden_back(walk, met)) {
                left += glms_vec3_dot(crossing.normal, WAYS[i]) > 0 ? 1 : -1;
            }
            ray.near = crossing.distance * (1 + 0x1p-20F) + walk->clearance;
        }
        if (left > 0) {
            return true;
        }
    }
    return false;
}

static bool reaches_open_space(back_walk *walk, vec3s position, vec3s normal)
{
    walk->walks++;
    for (int run = 0, hidden = 0; hidden < HIDDEN_SIDES;) {
        /* The first look has shown that no lamp is in here, so a way must lead out first. */
        if ((run > 0 || !walk->closer) && sees_viewpoint(walk, position, normal)) {
            return true;
        }
        if (run == VISIBLE_RUN) {
            return !is_inside_solid(walk, position);
        }
        lsw_frame frame = lsw_frame_around(normal);
        vec2s square;
        square.x = lsw_random_unit(&walk->random);
        square.y = lsw_random_unit(&walk->random);
        lsw_ray ray = {position, 0, lsw_frame_apply(&frame, lsw_in_hemisphere(square)), INFINITY};
        lsw_crossing crossing;
        if (!lsw_tracer_nearest(&walk->from.tracer, &ray, &crossing)) {
            return true;
        }
        bool back = glms_vec3_dot(crossing.normal, ray.direction) > 0;
        lsw_occluder met = lsw_occluder_at(walk->search->occluders, crossing.triangle);
        bool blind = back && is_hidden_back(walk, met);
        walk->own_backs += blind && run + hidden == 0 && met.instance == walk->instance;
        run = blind ? 0 : run + 1;
        hidden += blind;
        normal = lsw_direction_of(glms_vec3_scale(crossing.normal, back ? -1 : 1), normal);
        /* Back along the ray, which is known to be free, and so never through a corner. */
        float retreat = walk->clearance / lsw_maxf(-glms_vec3_dot(normal, ray.direction), 1e-6F);
        position =
            lsw_add_scaled(position, ray.direction, lsw_maxf(crossing.distance - retreat, 0));
    }
    return false;
}

typedef struct twin_query {
    const back_walk *walk;
    vec3s point, normal;
    bool found;
} twin_query;

static void check_for_twin(void *context, uint32_t triangle)
{
    twin_query *query = context;
    vec3s corners[3];
    lsw_occluder_corners(query->walk->search->occluders, triangle, corners);
    vec3s normal =
        lsw_direction_of(lsw_area_normal(corners[0], corners[1], corners[2]), lsw_grey(0));
    bool twin = glms_vec3_dot(normal, query->normal) > 0.999F &&
                fabsf(glms_vec3_dot(normal, glms_vec3_sub(query->point, corners[0]))) <=
                    query->walk->clearance;
    for (size_t k = 0; twin && k < 3; k++) {
        twin = glms_vec3_dot(normal,
                             lsw_area_normal(corners[k], corners[(k + 1) % 3], query->point)) >= 0;
    }
    query->found |= twin;
}

/* `normal` is that of the back. */
static lsw_back try_point(back_walk *walk, vec3s point, vec3s normal, float texel_size)
{
    vec3s start = lsw_add_scaled(point, normal, walk->clearance);
    lsw_ray cover = lsw_cover_ray(start, normal, texel_size);
    /* The short ray is cheaper, but a first look must learn where its walks end. */
    if ((walk->closer && lsw_tracer_blocked(&walk->from.tracer, &cover)) ||
        !reaches_open_space(walk, start, normal) ||
        (!walk->closer && lsw_tracer_blocked(&walk->from.tracer, &cover))) {
        return LSW_BACK_HIDDEN;
    }
    twin_query query = {walk, point, normal, false};
    lsw_tracer_near(&walk->from.tracer, point, walk->clearance, check_for_twin, &query);
    return query.found ? LSW_BACK_TWINNED : LSW_BACK_OPEN;
}

/* True if the normals lie along the triangles, or point to their backs already. */
static bool shades_both_sides(const lsw_mesh *mesh, const uint32_t *triangles, uint32_t count)
{
    double lean = 0;
    double area = 0;
    for (size_t i = 0; mesh->normals != NULL && i < 3 * (size_t)count; i++) {
        const uint32_t *at = &mesh->indices[3 * (size_t)triangles[i / 3]];
        vec3s face =
            lsw_area_normal(mesh->positions[at[0]], mesh->positions[at[1]], mesh->positions[at[2]]);
        vec3s normal = mesh->normals[at[i % 3]];
        lean += glms_vec3_dot(normal, face);
        area += glms_vec3_norm(face) * glms_vec3_norm2(normal);
    }
    return lean < LSW_FOLIAGE_LEAN * area;
}

/* Spreads walks evenly over the `area` of some triangles, until one finds the back open. */
static lsw_back try_triangles(back_walk *walk, const uint32_t *triangles, const float *areas,
                              uint32_t count, double area, double walks)
{
    float texel_size = 1 / walk->search->scene->nodes[walk->instance].texels_per_meter;
    lsw_back back = LSW_BACK_HIDDEN;
    double due = 0.5;
    double per_area = floor(fmin(walks, MOST_WALKS)) / area;
    for (uint32_t i = 0; i < count && back < LSW_BACK_OPEN; i++) {
        due += areas[i] * per_area;
        if (due < 1) {
            continue;
        }
        vec3s corners[3];
        vec3s front = lsw_onlooker_triangle(&walk->from, triangles[i], corners);
        vec3s normal = lsw_direction_of(glms_vec3_negate(front), lsw_vec3(0, 1, 0));
        uint64_t shift = lsw_random(&walk->random);
        for (uint32_t k = 0; due >= 1 && back < LSW_BACK_OPEN; due--, k++) {
            /* Away from the edges, where the start of a ray could lie beyond the next face. */
            vec2s at = lsw_in_triangle(lsw_sobol(k, shift));
            at = glms_vec2_adds(glms_vec2_scale(at, 0.97F), 0.01F);
            lsw_back found = try_point(walk, lsw_blend3(corners[0], corners[1], corners[2], at),
                                       normal, texel_size);
            back = LSW_MAX(back, found);
        }
    }
    return back;
}

static lsw_back judge_patch(const back_search *search, back_patch *patch, uint32_t instance)
{
    const lsw_scene_node *node = &search->scene->nodes[instance];
    const mesh_patches *all = patches_of(search, patch->instance);
    const uint32_t *triangles = &all->triangles[all->starts[patch->index]];
    uint32_t count = all->starts[patch->index + 1] - all->starts[patch->index];
    /* The job's seed and the other nodes play no part, so the layout is as steady as can be. */
    back_walk walk = {search, patch, instance,
                      .clearance = lsw_occluders_clearance(search->occluders),
                      .random = lsw_mix((uint64_t)node->guid.words[0] << 32 | triangles[0])};
    lsw_onlooker_start(search->occluders, instance, &walk.from);
    float *areas = lsw_resize(NULL, count, sizeof *areas);
    double area = 0;
    for (uint32_t i = 0; i < count; i++) {
        vec3s corners[3];
        areas[i] = glms_vec3_norm(lsw_onlooker_triangle(&walk.from, triangles[i], corners)) / 2;
        area += areas[i];
    }
    lsw_back back = LSW_BACK_HIDDEN;
    double texels = area * node->texels_per_meter * node->texels_per_meter;
    if (area > 0 && area < FLT_MAX) {
        back = try_triangles(&walk, triangles, areas, count, area, FEWEST_WALKS + sqrt(texels));
    }
    /* Most backs look at other backs of their own solid. Any other may just peep out somewhere. */
    if (back == LSW_BACK_HIDDEN && 3 * walk.own_backs < 2 * walk.walks) {
        walk.closer = true;
        back = try_triangles(&walk, triangles, areas, count, area, FEWEST_CLOSER_WALKS + texels);
    }
    free(areas);
    return back == LSW_BACK_OPEN && shades_both_sides(walk.from.mesh, triangles, count)
               ? LSW_BACK_FOLIAGE
               : back;
}

static void judge_chunk(void *context, size_t chunk)
{
    back_search *search = context;
    size_t end = LSW_MIN((chunk + 1) * PATCHES_PER_CHUNK, search->patches.count);
    for (size_t i = chunk * PATCHES_PER_CHUNK; i < end; i++) {
        back_patch *patch = &search->patches.items[i];
        bool promising = search->round == 0;
        for (size_t k = 0; k < BLOCKERS; k++) {
            promising |= search->patches.items[patch->blockers[k]].back != LSW_BACK_HIDDEN;
            patch->blockers[k] = promising ? (uint32_t)i : patch->blockers[k];
        }
        for (uint32_t tried = patch->instance;
             promising && patch->found == LSW_BACK_HIDDEN && tried != LSW_NONE;
             tried = search->next_tried[tried]) {
            patch->found = judge_patch(search, patch, tried);
        }
    }
}

static void list_patches(back_search *search, const uint32_t *leaders)
{
    const lsw_world *world = &search->scene->world;
    uint32_t *follower_counts = lsw_alloc(world->instance_count, sizeof *follower_counts);
    for (uint32_t i = 0; i < world->instance_count; i++) {
        uint32_t leader = leaders[i];
        search->first_patches[i] = search->next_tried[i] = LSW_NONE;
        if (leader == i) {
            search->first_patches[i] = (uint32_t)search->patches.count;
            mesh_patches *patches = &search->meshes[world->instances[i].mesh];
            if (patches->patch_of == NULL) {
                *patches = find_patches(world, &world->meshes[world->instances[i].mesh]);
            }
            for (uint32_t k = 0; k < patches->count; k++) {
                LSW_PUSH(&search->patches, (back_patch){.instance = i, .index = k});
            }
        } else if (leader != LSW_NONE) {
            search->first_patches[i] = search->first_patches[leader];
            uint32_t rank = ++follower_counts[leader];
            if ((rank & (rank - 1)) == 0) {
                search->next_tried[i] = search->next_tried[leader];
                search->next_tried[leader] = i;
            }
        }
    }
    free(follower_counts);
}

static uint8_t **backs_by_triangle(const back_search *search)
{
    const lsw_world *world = &search->scene->world;
    uint8_t **backs = lsw_alloc(world->instance_count, sizeof *backs);
    for (size_t i = 0; i < search->patches.count; i++) {
        const back_patch *patch = &search->patches.items[i];
        const mesh_patches *all = patches_of(search, patch->instance);
        uint8_t **own = &backs[patch->instance];
        if (patch->back == LSW_BACK_HIDDEN) {
            continue;
        }
        if (*own == NULL) {
            *own =
                lsw_alloc(world->meshes[world->instances[patch->instance].mesh].triangle_count, 1);
        }
        for (uint32_t k = all->starts[patch->index]; k < all->starts[patch->index + 1]; k++) {
            (*own)[all->triangles[k]] = (uint8_t)patch->back;
        }
    }
    return backs;
}

uint8_t **lsw_find_backs(const lsw_scene *scene, const lsw_occluders *occluders,
                         const uint32_t *leaders)
{
    const lsw_world *world = &scene->world;
    back_search search = {.scene = scene,
                          .occluders = occluders,
                          .meshes = lsw_alloc(world->mesh_count, sizeof(mesh_patches)),
                          .first_patches = lsw_alloc(world->instance_count, sizeof(uint32_t)),
                          .next_tried = lsw_alloc(world->instance_count, sizeof(uint32_t))};
    list_patches(&search, leaders);
    if (search.patches.count > 0) {
        search.viewpoints = lsw_viewpoints_of(scene, occluders);
    }
    for (; search.round < ROUNDS && search.patches.count > 0; search.round++) {
        lsw_parallel_for(0, search.patches.count / PATCHES_PER_CHUNK + 1, judge_chunk, &search);
        for (size_t i = 0; i < search.patches.count; i++) {
            search.patches.items[i].back = search.patches.items[i].found;
        }
    }
    uint8_t **backs = backs_by_triangle(&search);
    for (uint32_t i = 0; i < world->mesh_count; i++) {
        free(search.meshes[i].patch_of);
        free(search.meshes[i].starts);
        free(search.meshes[i].triangles);
    }
    free(search.meshes);
    free(search.first_patches);
    free(search.next_tried);
    free(search.patches.items);
    free(search.viewpoints.items);
    return backs;
}
