test_programs += {
  'lighting': files(
    'fixture.c', 'pose.c',
    'lightmap/content_test.c', 'lightmap/leak_test.c', 'lightmap/physics_test.c',
    'lightmap/rebake_test.c', 'lightmap/seam_test.c',
    'lightmap/denoise_test.c', 'lightmap/near_lamp_test.c', 'lightmap/worker_version_test.c',
    'lightmap/dim_places_test.c', 'lightmap/sides_test.c', 'lightmap/walls_test.c',
    '../output/fixture.c', 'lightmap/regions_test.c',
    'reference/level.c', 'reference/path_tracer.c',
    'reference/path_tracer_test.c', 'reference/random_levels_test.c',
    'sampling/lit_scene.c', 'sampling/budget_test.c',
    'sampling/cells_test.c', 'sampling/emitters_test.c', 'sampling/light_tree_test.c',
    'sampling/horizons_test.c', 'sampling/photons_test.c', 'sampling/samplers_test.c',
    'results/masks.c',
    'results/light_groups_test.c',
    'results/depth_map_test.c', 'results/layers_test.c', 'results/mapping_record_test.c',
    'results/probe_test.c', 'results/reflection_test.c',
    'results/shadow_channel_test.c', 'results/shadow_mask_test.c',
  ),
}
test_helpers += shared_module('fake_oidn', 'fake_oidn.c', build_by_default: false)
