baker_sources += files(
  'clearing.c',
  'clusters.c',
  'covers.c',
  'grid.c',
  'hidden.c',
  'open_sites.c',
  'raster.c',
  'seam_points.c',
  'sheet_record.c',
  'texels.c',
  'walls.c',
)
