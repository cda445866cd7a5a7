program_sources += files(
  'debug_texel.c', 'depth_map.c', 'lightmap.c', 'payload.c', 'probes.c', 'tmap.c',
)
