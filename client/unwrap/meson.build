program_sources += files(
  'atlas.c', 'cache.c', 'debug_texel.c', 'instances.c', 'keys.c', 'layout.c', 'raster.c', 'shape.c',
  'sheets.c', 'source_uvs.c',
  'charts/charts.c', 'charts/fit.c', 'charts/links.c',
  'packing/packer.c', 'packing/stencil.c',
)
