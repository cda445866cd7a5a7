program_sources += files(
  'atlas.c', 'cache.c', 'clash.c', 'debug_texel.c', 'instances.c', 'keys.c', 'layout.c', 'raster.c',
  'shape.c', 'sheets.c', 'source_uvs.c',
  'charts/align.c', 'charts/charts.c', 'charts/fit.c', 'charts/links.c', 'charts/unroll.c',
  'packing/packer.c', 'packing/stencil.c',
)
