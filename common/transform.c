#include "common/transform.h"

lsw_transform lsw_transform_compose(const lsw_transform *outer, const lsw_transform *inner)
{
    lsw_transform out = {{{0}}};
    for (int row = 0; row < 3; row++) {
        out.rows[row][3] = outer->rows[row][3];
        for (int column = 0; column < 4; column++) {
            for (int k = 0; k < 3; k++) {
                out.rows[row][column] += outer->rows[row][k] * inner->rows[k][column];
            }
        }
    }
    return out;
}

static double cofactor(const lsw_transform *transform, int row, int column)
{
    const double *a = transform->rows[(row + 1) % 3];
    const double *b = transform->rows[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
}

double lsw_transform_determinant(const lsw_transform *transform)
{
    double sum = 0;
    for (int column = 0; column < 3; column++) {
        sum += transform->rows[0][column] * cofactor(transform, 0, column);
    }
    return sum;
}

/* Cofactors, unlike the inverse, exist for a mesh that is scaled flat. */
lsw_transform lsw_transform_for_normals(const lsw_transform *transform)
{
    double largest = 1e-300;
    for (int i = 0; i < 9; i++) {
        largest = fmax(largest, fabs(cofactor(transform, i / 3, i % 3)));
    }
    double divisor = lsw_transform_determinant(transform) < 0 ? -largest : largest;
    lsw_transform out = {{{0}}};
    for (int i = 0; i < 9; i++) {
        out.rows[i / 3][i % 3] = cofactor(transform, i / 3, i % 3) / divisor;
    }
    return out;
}

static float apply_row(const double row[4], vec3s v, double w)
{
    return (float)(row[0] * v.x + row[1] * v.y + row[2] * v.z + row[3] * w);
}

/* Not a loop, whose result would go through memory and stall the processor. */
static inline vec3s apply(const lsw_transform *transform, vec3s v, double w)
{
    return lsw_vec3(apply_row(transform->rows[0], v, w), apply_row(transform->rows[1], v, w),
                    apply_row(transform->rows[2], v, w));
}

vec3s lsw_transform_point(const lsw_transform *transform, vec3s point)
{
    return apply(transform, point, 1);
}

vec3s lsw_transform_vector(const lsw_transform *transform, vec3s vector)
{
    return apply(transform, vector, 0);
}
