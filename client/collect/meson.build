program_sources += files(
  'assemble.c', 'atlas.c', 'debugging.c', 'description.c', 'description_record.c', 'draft.c',
  'job.c', 'kept.c', 'manifest.c', 'pieces.c', 'presets.c', 'spool.c',
  'preview/film.c', 'preview/preview.c', 'preview/raster.c', 'preview/render.c', 'preview/shade.c',
  'preview/sight.c', 'preview/sketch.c', 'preview/spans.c', 'preview/triangles.c',
  'preview/viewpoint.c',
)
