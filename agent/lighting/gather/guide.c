#include "agent/lighting/gather/guide.h"

#include "agent/lighting/scene/sampling.h"
#include "agent/lighting/tune.h"
#include "common/cpu.h"
#include "common/memory.h"

enum {
    RINGS = LSW_GUIDE_RINGS,
    SECTORS = LSW_GUIDE_SECTORS,
};

void lsw_guide_fade(lsw_guide *guide, float kept)
{
    for (size_t ring = 0; ring < RINGS; ring++) {
        for (size_t sector = 0; sector < SECTORS; sector++) {
            guide->squares[ring][sector] = kept > 0 ? guide->squares[ring][sector] * kept : 0;
            guide->counts[ring][sector] = kept > 0 ? guide->counts[ring][sector] * kept : 0;
        }
    }
    lsw_guide_update(guide);
}

static float blurred(const float bins[RINGS][SECTORS], size_t ring, size_t sector)
{
    float around = bins[ring > 0 ? ring - 1 : ring][sector] +
                   bins[ring + 1 < RINGS ? ring + 1 : ring][sector] +
                   bins[ring][(sector + 1) % SECTORS] +
                   bins[ring][(sector + SECTORS - 1) % SECTORS];
    return bins[ring][sector] + TUNE(BLUR, 0.15) * around;
}

void lsw_guide_update(lsw_guide *guide)
{
    float squares = 0;
    float count = 0;
    for (size_t ring = 0; ring < RINGS; ring++) {
        for (size_t sector = 0; sector < SECTORS; sector++) {
            squares += guide->squares[ring][sector];
            count += guide->counts[ring][sector];
        }
    }
    /* The best density is the root of the mean square. A bin with few samples leans on the whole.
     */
    float per_mean_square = squares > FLT_MIN && squares < INFINITY ? count / squares : 0;
    const float prior = TUNE(PRIOR, 0.5);
    float densities[RINGS][SECTORS];
    float total = 0;
    for (size_t ring = 0; ring < RINGS; ring++) {
        for (size_t sector = 0; sector < SECTORS; sector++) {
            float seen =
                per_mean_square > 0 ? blurred(guide->squares, ring, sector) * per_mean_square : 0;
            densities[ring][sector] =
                sqrtf((seen + prior) / (blurred(guide->counts, ring, sector) + prior));
            total += densities[ring][sector];
        }
    }
    /* The even share bounds every weight, so nothing that the guide missed becomes a firefly. */
    const float even = TUNE(EVENSHARE, 0.25);
    guide->sector_sums[0] = 0;
    for (size_t sector = 0; sector < SECTORS; sector++) {
        float *sums = guide->ring_sums[sector];
        sums[0] = 0;
        for (size_t ring = 0; ring < RINGS; ring++) {
            sums[ring + 1] = sums[ring] + (1 - even) * densities[ring][sector] / total +
                             even / (RINGS * SECTORS);
        }
        guide->sector_sums[sector + 1] = guide->sector_sums[sector] + sums[RINGS];
    }
}

/* Eight lanes at a time, in loops that the compiler turns into vector instructions. */
LSW_KERNEL void aim(const lsw_guide *restrict guide, uint32_t first, uint32_t count, uint64_t shift,
                    lsw_guided_rays *restrict rays)
{
    float whole = guide->sector_sums[SECTORS];
    for (uint32_t start = 0; start < LSW_MIN(count - first, LSW_GUIDE_BATCH); start += 8) {
        float turns[8];
        float heights[8];
        for (uint32_t lane = 0; lane < 8; lane++) {
            vec2s square = lsw_lattice(first + start + lane, count, shift);
            float target = square.x * whole;
            int32_t sector = 0;
            for (int32_t k = 1; k < SECTORS; k++) {
                sector += guide->sector_sums[k] <= target;
            }
            const float *sums = guide->ring_sums[sector];
            turns[lane] =
                ((float)sector + (target - guide->sector_sums[sector]) / sums[RINGS]) / SECTORS;
            target = square.y * sums[RINGS];
            int32_t ring = 0;
            for (int32_t k = 1; k < RINGS; k++) {
                ring += sums[k] <= target;
            }
            float share = sums[ring + 1] - sums[ring];
            heights[lane] = ((float)ring + (target - sums[ring]) / share) / RINGS;
            rays->weights[start + lane] = whole / (share * RINGS * SECTORS);
            rays->bins[start + lane] = ring * SECTORS + sector;
        }
        for (uint32_t lane = 0; lane < 8; lane++) {
            vec3s local =
                lsw_in_hemisphere(lsw_vec2(lsw_minf(heights[lane], 1 - 0x1p-24F), turns[lane]));
            rays->x[start + lane] = local.x;
            rays->y[start + lane] = local.y;
            rays->z[start + lane] = local.z;
        }
    }
}

LSW_AVX2 static void aim_avx2(const lsw_guide *guide, uint32_t first, uint32_t count,
                              uint64_t shift, lsw_guided_rays *rays)
{
    aim(guide, first, count, shift, rays);
}

void lsw_guide_aim(const lsw_guide *guide, uint32_t first, uint32_t count, uint64_t shift,
                   lsw_guided_rays *rays)
{
    if (lsw_cpu_has_avx2()) {
        aim_avx2(guide, first, count, shift, rays);
    } else {
        aim(guide, first, count, shift, rays);
    }
}
