program_sources += files(
  'assemble.c', 'description.c', 'description_record.c', 'job.c', 'pieces.c',
  'folder/debugging.c', 'folder/draft.c', 'folder/kept.c', 'folder/manifest.c', 'folder/presets.c',
  'pages/atlas.c', 'pages/spool.c',
  'preview/film.c', 'preview/preview.c', 'preview/render.c', 'preview/shade.c', 'preview/spans.c',
  'preview/geometry/raster.c', 'preview/geometry/sight.c', 'preview/geometry/sketch.c',
  'preview/geometry/triangles.c', 'preview/geometry/viewpoint.c',
)
