program_sources += files('option.c')
