program_sources += files('inspect.c', 'json.c', 'layers.c', 'results.c')
