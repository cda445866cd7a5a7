#include "baker/lighting/bounce/cells.h"

#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "baker/scene/fields.h"
#include "common/cpu.h"

enum {
    BLOCK_NODES = 7,
    BLOCK_EXITS = 8,
};

static bool is_leaf(lsw_kd_node node)
{
    return node.next % 4 == LSW_KD_LEAF;
}

void lsw_cells_index(lsw_cells *cells)
{
    const lsw_kd_node *nodes = cells->nodes.items;
    LSW_LIST(uint32_t) tops = {0}; /* the first node of each block */
    LSW_LIST(lsw_kd_block) blocks = {0};
    for (uint32_t facing = 0; facing < LSW_FACINGS; facing++) {
        LSW_PUSH(&tops, facing);
    }
    while (blocks.count < tops.count) {
        lsw_kd_block block = {.axes = 0};
        uint32_t heap[BLOCK_NODES + BLOCK_EXITS] = {tops.items[blocks.count]};
        for (uint32_t i = 0; i < BLOCK_NODES; i++) {
            /* A leaf fills all the places below it. */
            lsw_kd_node node = nodes[heap[i]];
            block.planes[i] = node.plane;
            block.axes |= (is_leaf(node) ? 0 : node.next % 4) << 2 * i;
            heap[2 * i + 1] = is_leaf(node) ? heap[i] : node.next / 4;
            heap[2 * i + 2] = is_leaf(node) ? heap[i] : node.next / 4 + 1;
        }
        for (uint32_t i = 0; i < BLOCK_EXITS; i++) {
            lsw_kd_node node = nodes[heap[BLOCK_NODES + i]];
            block.next[i] = is_leaf(node) ? node.next / 4 * 2 + 1 : 2 * (uint32_t)tops.count;
            if (!is_leaf(node)) {
                LSW_PUSH(&tops, heap[BLOCK_NODES + i]);
            }
        }
        LSW_PUSH(&blocks, block);
    }
    cells->blocks = memcpy(lsw_alloc_table(blocks.count, sizeof *blocks.items), blocks.items,
                           blocks.count * sizeof *blocks.items);
    free(blocks.items);
    free(tops.items);
}

/* Gives a bit for each node of a block: whether the point belongs to its second child. */
typedef uint32_t side_test(const lsw_kd_block *block, const float point[4]);

LSW_KERNEL uint32_t sides_plain(const lsw_kd_block *block, const float point[4])
{
    uint32_t sides = 0;
    for (uint32_t i = 0; i < BLOCK_NODES; i++) {
        sides |= (uint32_t)(point[block->axes >> 2 * i & 3] >= block->planes[i]) << i;
    }
    return sides;
}

/* All rays go down one block at a time, so that their reads of memory overlap. */
LSW_KERNEL void find(const lsw_kd_block *blocks, const lsw_ray *batch, const lsw_hit *hits,
                     size_t count, uint32_t *found, side_test *test)
{
    float points[LSW_RAY_BATCH][4];
    uint8_t descending[LSW_RAY_BATCH];
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        found[i] = LSW_NO_CELL;
        if (hits[i].shines && !hits[i].span->coarse) {
            vec3s point = lsw_hit_point(&batch[i], &hits[i]);
            memcpy(points[i], (float[4]){point.x, point.y, point.z, 0}, sizeof *points);
            found[i] = lsw_facing(hits[i].normal);
            descending[left++] = (uint8_t)i;
        }
    }
    while (left > 0) {
        size_t still = 0;
        for (size_t k = 0; k < left; k++) {
            size_t i = descending[k];
            const lsw_kd_block *block = &blocks[found[i]];
            uint32_t sides = test(block, points[i]);
            uint32_t way = sides & 1;
            way = 2 * way + (sides >> 1 >> way & 1);
            uint32_t next = block->next[2 * way + (sides >> 3 >> way & 1)];
            found[i] = next / 2;
            descending[still] = (uint8_t)i;
            still += 1 - next % 2;
        }
        left = still;
    }
}

#if defined(__x86_64__)
LSW_AVX2 LSW_KERNEL uint32_t sides_avx2(const lsw_kd_block *block, const float point[4])
{
    __m256i axes = _mm256_srlv_epi32(_mm256_set1_epi32((int32_t)block->axes),
                                     _mm256_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14));
    __m256 along = _mm256_permutevar_ps(_mm256_loadu2_m128(point, point), axes);
    __m256 planes = _mm256_loadu_ps((const float *)block); /* and the axes, which nobody asks of */
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(along, planes, _CMP_GE_OQ));
}
#else
#define sides_avx2 sides_plain
#endif

LSW_AVX2 static void find_cells_avx2(const lsw_kd_block *blocks, const lsw_ray *batch,
                                     const lsw_hit *hits, size_t count, uint32_t *found)
{
    find(blocks, batch, hits, count, found, sides_avx2);
}

void lsw_cells_find(const lsw_cells *cells, const lsw_ray *batch, const lsw_hit *hits, size_t count,
                    uint32_t *found)
{
    if (lsw_cpu_has_avx2()) {
        find_cells_avx2(cells->blocks, batch, hits, count, found);
    } else {
        find(cells->blocks, batch, hits, count, found, sides_plain);
    }
}

/* No node has two parents, or there could be far more blocks than nodes. */
static bool are_trees(const lsw_cells *cells)
{
    bool sound = cells->nodes.count >= LSW_FACINGS;
    bool *taken = lsw_alloc(cells->nodes.count, sizeof *taken);
    for (size_t i = 0; sound && i < cells->nodes.count; i++) {
        lsw_kd_node node = cells->nodes.items[i];
        size_t next = node.next / 4;
        if (is_leaf(node)) {
            sound = next < cells->cells.count;
        } else if ((sound = next > i && next + 1 < cells->nodes.count)) {
            sound = !taken[next] && !taken[next + 1];
            taken[next] = taken[next + 1] = true;
        }
    }
    free(taken);
    return sound;
}

void lsw_cells_put(lsw_buffer *out, const lsw_cells *cells)
{
    LSW_PUT_LIST(out, &cells->nodes);
    LSW_PUT_LIST(out, &cells->cells);
    LSW_PUT_LIST(out, &cells->sites);
}

void lsw_cells_get(lsw_reader *reader, size_t pool_count, lsw_cells *cells)
{
    LSW_GET_LIST(reader, &cells->nodes, "nodes");
    LSW_GET_LIST(reader, &cells->cells, "cells");
    LSW_GET_LIST(reader, &cells->sites, "sites");
    lsw_reader_require(reader, are_trees(cells), "nodes", "are not a tree");
    bool sound = true;
    for (size_t i = 0; i < cells->cells.count; i++) {
        const lsw_cell *cell = &cells->cells.items[i];
        sound &= cell->site_count <= LSW_MAX_CELL_SITES &&
                 (uint64_t)cell->first_site + cell->site_count <= cells->sites.count &&
                 cell->family <= i && (cell->pool == LSW_NONE || cell->pool < pool_count);
    }
    lsw_reader_require(reader, sound, "cells", "name what is not there");
}

void lsw_cells_free(lsw_cells *cells)
{
    free(cells->nodes.items);
    free(cells->cells.items);
    free(cells->sites.items);
    free(cells->blocks);
    *cells = (lsw_cells){0};
}
