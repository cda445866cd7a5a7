program_sources += files('json.c', 'layers.c')
