#ifndef LSW_TESTS_COORDINATOR_DISK_H
#define LSW_TESTS_COORDINATOR_DISK_H

/* Stands between this process, SQLite included, and the files under one folder. It fails writes,
 * syncs and renames on cue, and knows what a power cut would leave: each file and each folder as it
 * was when last synced. */

#include <stdbool.h>
#include <stdint.h>

typedef struct disk_plan {
    uint32_t fails_at; /* counting operations from 1; 0 for never */
    bool stays_broken; /* so the disk is full, or has lost power, from then on */
} disk_plan;

typedef struct disk_counts {
    uint32_t writes, syncs, renames;
} disk_counts;

/** Makes `folder`, and watches it. */
void disk_watch(const char *folder, disk_plan plan);

/** Stops watching, and leaves in the new folder `remains` what a power cut would have left. */
disk_counts disk_cut_power(const char *remains);

#endif
