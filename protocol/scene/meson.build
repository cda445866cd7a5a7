program_sources += files(
  'fields.c', 'light.c', 'material.c', 'world.c', 'world_read.c', 'world_write.c',
)
