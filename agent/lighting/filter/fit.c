#include "agent/lighting/filter/fit.h"

enum {
    N = LSW_FIT_FEATURES
};

/* Gaussian elimination; the ridge keeps the matrix positive definite, so it needs no pivoting. */
static void solve(float matrix[N][N], float vector[N])
{
    for (size_t pivot = 0; pivot < N; pivot++) {
        for (size_t row = pivot + 1; row < N; row++) {
            float factor = matrix[row][pivot] / matrix[pivot][pivot];
            for (size_t column = pivot; column < N; column++) {
                matrix[row][column] -= factor * matrix[pivot][column];
            }
            vector[row] -= factor * vector[pivot];
        }
    }
    for (size_t row = N; row-- > 0;) {
        for (size_t column = row + 1; column < N; column++) {
            vector[row] -= matrix[row][column] * vector[column];
        }
        vector[row] /= matrix[row][row];
    }
}

bool lsw_fit_shares(lsw_fit_sample *samples, size_t count, const float ridge[LSW_FIT_FEATURES])
{
    float total = 0;
    float mean[N] = {0};
    for (size_t i = 0; i < count; i++) {
        total += samples[i].weight;
        for (size_t k = 0; k < N; k++) {
            mean[k] += samples[i].weight * samples[i].features[k];
        }
    }
    if (!(total > 1e-20F)) {
        return false;
    }
    float covariance[N][N] = {{0}};
    float slope[N];
    for (size_t k = 0; k < N; k++) {
        slope[k] = mean[k] /= total;
        covariance[k][k] = ridge[k];
    }
    for (size_t i = 0; i < count; i++) {
        samples[i].weight /= total;
        for (size_t row = 0; row < N; row++) {
            float scaled = samples[i].weight * (samples[i].features[row] - mean[row]);
            for (size_t column = 0; column < N; column++) {
                covariance[row][column] += scaled * (samples[i].features[column] - mean[column]);
            }
        }
    }
    solve(covariance, slope);
    for (size_t i = 0; i < count; i++) {
        float factor = 1;
        for (size_t k = 0; k < N; k++) {
            factor -= slope[k] * (samples[i].features[k] - mean[k]);
        }
        samples[i].weight *= factor;
    }
    return true;
}
