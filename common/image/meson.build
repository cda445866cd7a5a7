program_sources += files('deflate.c', 'exr_write.c', 'png_write.c')
program_sources += files('exr_read.c', 'image_read.c')
program_dependencies += [
  dependency('OpenEXR', include_type: 'system'), dependency('stb', include_type: 'system'),
]
