program_sources += files('world.c')
