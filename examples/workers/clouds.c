/* A worker linked to liblightswarm. It makes a tiling volume of cloud noise, a slice to a task,
 * and stacks the slices into one image that an engine can load as a 3D texture.
 *
 *   cc -O2 -o clouds clouds.c $(pkg-config --cflags --libs lightswarm)
 *
 * A task's arguments are `slice SIZE Z` or `stack SIZE`; clouds.yaml lists them. */

#include <lightswarm.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SIZE = 1024,
    OCTAVES = 3,
};

static float random_unit(uint32_t seed)
{
    seed = (seed ^ seed >> 16) * 0x9E3779B1U;
    seed = (seed ^ seed >> 15) * 0x85EBCA77U;
    return (float)((seed ^ seed >> 13) >> 8) * 0x1p-24F;
}

/* Worley noise: 1 at the one random point of each cell, falling off until the next. */
static float puffs(const float at[3], int cells)
{
    float nearest = 1;
    for (int neighbour = 0; neighbour < 27; neighbour++) {
        int cell[3], number = 1;
        for (int axis = 0, step = neighbour; axis < 3; axis++, step /= 3) {
            cell[axis] = (int)(at[axis] * (float)cells) + step % 3 - 1;
            number = number * cells + (cell[axis] + cells) % cells;
        }
        float squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            float point = (float)cell[axis] + random_unit((uint32_t)(3 * number + axis));
            squared += (point - at[axis] * (float)cells) * (point - at[axis] * (float)cells);
        }
        nearest = squared < nearest ? squared : nearest;
    }
    return 1 - nearest;
}

static uint8_t density(int x, int y, int z, int size)
{
    const float at[3] = {(float)x / (float)size, (float)y / (float)size, (float)z / (float)size};
    float sum = 0, weights = 0;
    for (int octave = 0; octave < OCTAVES; octave++) {
        float weight = 1 / (float)(1 << octave);
        sum += weight * puffs(at, 4 << octave);
        weights += weight;
    }
    return (uint8_t)(255 * sum / weights);
}

static void write_slice(lsw_task *task, int size, int z)
{
    uint8_t row[MAX_SIZE];
    /* Progress also says whether the result is still wanted. */
    for (int y = 0; y < size && lsw_task_progress(task, (double)y / size); y++) {
        for (int x = 0; x < size; x++) {
            row[x] = density(x, y, z, size);
        }
        lsw_stack_write(lsw_task_stack(task), row, (size_t)size);
    }
    lsw_task_count(task, "voxels", (uint64_t)size * (uint64_t)size);
}

static lsw_status write_stack(lsw_task *task, int size, lsw_error *error)
{
    lsw_stack *stack = lsw_task_stack(task);
    char header[32];
    int length = snprintf(header, sizeof header, "P5 %d %d 255\n", size, size * size);
    lsw_stack_write(stack, header, (size_t)length);
    for (size_t z = 0; z < (size_t)size; z++) {
        lsw_channel_ref input;
        void *slice = NULL;
        size_t bytes = 0;
        if (lsw_task_input(task, z, &input) == NULL) {
            return lsw_error_set(error, LSW_E_INPUT, "only %zu of %d slices are inputs", z, size);
        }
        /* This opens and closes the input on top of the output, which stays open beneath it. */
        if (lsw_stack_load(stack, input, &slice, &bytes, error) != LSW_OK) {
            return error->status;
        }
        lsw_stack_write(stack, slice, bytes);
        free(slice);
    }
    lsw_task_message(task, LSW_LEVEL_INFO, "stacked %d slices", size);
    return LSW_OK;
}

/* -1 unless `word` is a number up to MAX_SIZE. */
static int number_in(const char *word)
{
    char *end = NULL;
    long number = word != NULL ? strtol(word, &end, 10) : -1;
    return number >= 0 && number <= MAX_SIZE && end != word && *end == '\0' ? (int)number : -1;
}

static lsw_status run(lsw_task *task, lsw_error *error)
{
    const char *const *words = lsw_task_arguments(task);
    int size = words != NULL && words[0] != NULL ? number_in(words[1]) : -1;
    bool is_slice = size > 0 && strcmp(words[0], "slice") == 0 && number_in(words[2]) >= 0;
    bool is_stack = size > 0 && strcmp(words[0], "stack") == 0;
    lsw_channel_name output;
    if (!(is_slice || is_stack) || lsw_task_output(task, 0, &output) == NULL) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "a task is 'slice SIZE Z' or 'stack SIZE', with one output");
    }
    lsw_stack *stack = lsw_task_stack(task);
    unsigned flags = LSW_CHANNEL_JOB | LSW_CHANNEL_WRITE | LSW_CHANNEL_COMPRESS;
    if (lsw_stack_open(stack, output, flags, error) != LSW_OK) {
        return error->status;
    }
    if (is_slice) {
        write_slice(task, size, number_in(words[2]));
    } else if (write_stack(task, size, error) != LSW_OK) {
        return error->status; /* what is left open is never seen */
    }
    return lsw_stack_close(stack, error);
}

static void *serve(void *worker)
{
    for (lsw_task *task = NULL; (task = lsw_worker_take(worker)) != NULL;) {
        lsw_error error;
        if (run(task, &error) == LSW_OK) {
            lsw_task_complete(task);
        } else {
            lsw_task_fail(task, error.message);
        }
    }
    return NULL;
}

int main(void)
{
    lsw_worker *worker = NULL;
    lsw_error error;
    if (lsw_worker_open(&worker, &error) != LSW_OK) {
        fprintf(stderr, "clouds: %s\n", error.message);
        return 2;
    }
    unsigned count = lsw_worker_threads(worker);
    pthread_t threads[count];
    for (unsigned i = 0; i < count; i++) {
        if (pthread_create(&threads[i], NULL, serve, worker) != 0) {
            fprintf(stderr, "clouds: cannot start %u threads\n", count);
            return 1;
        }
    }
    for (unsigned i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    lsw_worker_close(worker);
    return 0;
}
