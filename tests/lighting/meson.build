test_programs += {
  'lighting': files(
    'fixture.c', 'masks.c',
    'depth_map_test.c', 'layers_test.c', 'mapping_record_test.c', 'probe_test.c',
    'shadow_channel_test.c',
    'shadow_mask_test.c',
    'denoise_test.c', 'near_lamp_test.c',
  ),
}
