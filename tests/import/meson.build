test_programs += {'import': files(
  'controls_test.c', 'fixture.c', 'foreign_test.c', 'gltf_test.c', 'image_test.c',
  'scene_glb_test.c', 'settings_test.c',
)}
