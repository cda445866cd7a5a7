test_programs += {
  'lighting': files(
    'fixture.c', 'masks.c',
    'shadow_mask_test.c',
  ),
}
