main_sources += files('main.c')
