baker_sources += files(
  'derive.c',
  'fields.c',
  'groups.c',
  'instancing.c',
  'light.c', 'profile.c',
  'light_reach.c',
  'material.c',
  'remesh.c',
  'texture_reduction.c',
  'world.c',
  'world_read.c',
  'world_write.c',
)
if not agent_only
  subdir('import')
endif
