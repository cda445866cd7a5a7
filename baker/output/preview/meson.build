baker_sources += files(
  'copy_rays.c',
  'depth_buffer.c',
  'film.c',
  'lens.c',
  'preview.c',
  'rasteriser.c',
  'render.c',
  'scenery.c',
  'shade.c',
  'triangles.c',
  'viewpoint.c',
  'visibility.c',
)
