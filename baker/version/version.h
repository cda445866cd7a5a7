#ifndef LSW_BAKER_VERSION_VERSION_H
#define LSW_BAKER_VERSION_VERSION_H

/* Hashes of the sources that can change a cached result, made at build time by hash_sources.py.
 * Each is part of its cache's keys, so a result is reused only by the code that made it. */

/** The lighting worker's version. */
extern const char lsw_lighting_version[];

/** That of unwraps and reduced textures, in the client's cache and on a farm. */
extern const char lsw_unwrap_version[];

#endif
