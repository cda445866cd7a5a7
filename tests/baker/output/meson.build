test_programs += {'output': files(
  'fixture.c', 'folder_test.c', 'instances_test.c', 'only_test.c', 'pages_test.c', 'large_images_test.c', 'pieces_test.c',
  'astc_decoder.cc', 'preview_test.c', 'small_files_test.c', 'through_farm_test.c',
)}
# A program of its own, since the simulated disk takes over the system's functions.
test_programs += {'power_cut': files('../../coordinator/disk.c', 'fixture.c', 'power_cut_test.c')}
