baker_sources += files(
  'fields.c',
  'groups.c',
  'instancing.c',
  'light.c', 'profile.c',
  'light_reach.c',
  'material.c',
  'remesh.c',
  'world.c',
  'world_read.c',
  'world_write.c',
)
if not agent_only
  baker_sources += files('derive.c', 'texture_reduction.c')
  subdir('import')
endif
