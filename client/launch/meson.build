program_sources += files('engines.c')
