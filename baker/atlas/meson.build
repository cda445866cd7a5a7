baker_sources += files('page/claims.c', 'page/exports.c', 'page/mipmaps.c')

# Only the client unwraps.
if agent_only
  subdir_done()
endif
baker_sources += files(
  'atlas.c',
  'charts/align.c',
  'charts/charts.c',
  'charts/fit.c',
  'charts/links.c',
  'charts/regions.c',
  'charts/share.c',
  'charts/unroll.c',
  'cut.c',
  'debug_texel.c',
  'instances.c',
  'layout.c',
  'packing/packer.c',
  'packing/stencil.c',
  'shape/clash.c',
  'shape/keys.c',
  'shape/raster.c',
  'shape/shape.c',
  'sheets.c',
  'source_uvs.c',
  'unwrap_record.c',
)
