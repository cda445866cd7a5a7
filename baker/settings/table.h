/* One row for each key of a job file that is also a flag. The row makes its field in lsw_settings,
 * its flag, its help and its default. This file has no include guard: whoever includes it first
 * defines LSW_SETTING_ROW to pick the columns that they need.
 *
 *   LSW_SETTING(C type, name, kind of lsw_option, default, changes, help, more of lsw_option...)
 *
 * default  LSW_DEFAULT(value), LSW_BY_QUALITY(preview, medium, high, production) or LSW_UNSET, with
 *          values written as in a job file
 * changes  the passes whose results it can change, so whose tasks run again when it does; "*" is
 *          all. tests/baker/job/settings_table_test.c checks this against the task graph */

/* The passes of the bounce cache, those that read finished texels, all that carry light, and those
 * whose tasks follow the layout of the texels. */
#define LSW_CACHE_PASSES " survey link solve"
#define LSW_PAGE_PASSES " finish mipmap encode"
#define LSW_LIGHT_PASSES                                                                           \
    LSW_CACHE_PASSES " gather probes probe-join reflections prefilter filter" LSW_PAGE_PASSES
#define LSW_TILE_PASSES " gather shadow-edges shadow-field filter" LSW_PAGE_PASSES

#define LSW_SETTING(type, name, ...) LSW_SETTING_ROW(#name, type, name, __VA_ARGS__)

// clang-format off
LSW_SETTING(lsw_quality, quality, CHOICE, LSW_DEFAULT(medium), LSW_LIGHT_PASSES LSW_TILE_PASSES,
            "Picks the default of other settings",
            LSW_CHOICES("preview", "medium", "high", "production"))

LSW_SETTING(uint32_t, samples, U32, LSW_BY_QUALITY(16, 64, 1024, 4096),
            LSW_LIGHT_PASSES LSW_TILE_PASSES,
            "Effort for each texel", .low = 1, .high = 1 << 20)

LSW_SETTING(uint32_t, bounces, U32, LSW_DEFAULT(auto), LSW_LIGHT_PASSES,
            "Reflections between a light and a texel: 0 is direct light, auto is all",
            .high = 64, .automatic = true)

/* The same at every quality, so that a change of quality keeps every UV. */
LSW_SETTING(float, texels_per_meter, FLOAT, LSW_DEFAULT(16), LSW_CACHE_PASSES LSW_TILE_PASSES,
            "Lightmap density", .low = LSW_MIN_DENSITY, .high = LSW_MAX_DENSITY)

LSW_SETTING(lsw_denoise, denoise, CHOICE, LSW_DEFAULT(true),
            LSW_LIGHT_PASSES LSW_TILE_PASSES,
            "Filter noise away; oidn uses Open Image Denoise",
            LSW_CHOICES("false", "true", "oidn"))

LSW_SETTING(uint32_t, atlas_size, U32, LSW_DEFAULT(2048), LSW_CACHE_PASSES LSW_TILE_PASSES,
            "Largest side of a page, in texels", .low = 16, .high = 16384)

LSW_SETTING(uint32_t, padding, U32, LSW_DEFAULT(2), LSW_TILE_PASSES,
            "Texels around each chart", .high = 32)

LSW_SETTING(lsw_unwrap_mode, unwrap, CHOICE, LSW_DEFAULT(auto), "*",
            "Keep valid second UVs, always make new ones, or take them as one page",
            LSW_CHOICES("auto", "always", "atlas"))

LSW_SETTING(bool, keep_instances, BOOL, LSW_DEFAULT(false), LSW_TILE_PASSES,
            "Let copies of a mesh go on sharing it in scene.glb")

LSW_SETTING(lsw_mesh_compression, mesh_compression, CHOICE, LSW_DEFAULT(auto), "",
            "Compress scene.glb if the source was, never, or always",
            LSW_CHOICES("auto", "none", "meshopt"))

LSW_SETTING(float, unit_scale, FLOAT, LSW_DEFAULT(1), "*",
            "Metres in one unit of the scene", .low = 1e-9, .high = 1e9)

LSW_SETTING(float, light_scale, FLOAT, LSW_DEFAULT(1), "*",
            "Factor on the scene's lights", .high = 1e9)

LSW_SETTING(float, emissive_scale, FLOAT, LSW_DEFAULT(1), "*",
            "Factor on the scene's emissive materials", .high = 1e9)

LSW_SETTING(float, max_albedo, FLOAT, LSW_DEFAULT(0.9), "*",
            "Cap on the colour that a surface reflects", .high = 1)

LSW_SETTING(uint32_t, seed, U32, LSW_DEFAULT(0), LSW_LIGHT_PASSES,
            "Picks another noise pattern", .high = UINT32_MAX)

LSW_SETTING(uint32_t, max_texels, U32, LSW_DEFAULT(100000000), "",
            "Refuse a bake with more texels", .low = 1, .high = UINT32_MAX)

LSW_SETTING(float, ao_distance, FLOAT, LSW_DEFAULT(1), "gather filter" LSW_PAGE_PASSES,
            "Reach of ambient occlusion, in metres", .low = 1e-4, .high = 1e6)

LSW_SETTING(float, probe_spacing, FLOAT, LSW_DEFAULT(auto),
            LSW_CACHE_PASSES " probes probe-shadows probe-join",
            "Metres between light probes near surfaces", .low = 1e-3, .high = 1e6,
            .automatic = true)

LSW_SETTING(lsw_reflection_size, reflection_size, CHOICE, LSW_DEFAULT(128),
            LSW_CACHE_PASSES " reflections prefilter",
            "Texels along a face of a reflection probe",
            LSW_CHOICES("16", "32", "64", "128", "256"))

LSW_SETTING(float, depth_map_cell, FLOAT, LSW_DEFAULT(0.05), "depth-map depth-join",
            "Metres across a cell of a shadow depth map", .low = 1e-4, .high = 1e4)

LSW_SETTING(uint32_t, depth_map_max_size, U32, LSW_DEFAULT(2048), "depth-map depth-join",
            "Most cells along a shadow depth map", .low = 4, .high = 8192)

LSW_SETTING(lsw_texts, search_paths, PATHS, LSW_UNSET, "",
            "Another folder that the scene may read files from", .value_name = "DIR")

LSW_SETTING(bool, reproducible, BOOL, LSW_DEFAULT(false), "",
            "Use only agents that compute the same bits")

LSW_SETTING_ROW("task_timeout", uint64_t, task_timeout_ms, DURATION, LSW_DEFAULT(0), "",
                "Retry a task that runs longer; 0 never does")
// clang-format on

#undef LSW_SETTING
#undef LSW_SETTING_ROW
