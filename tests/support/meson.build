support_sources += files('support.c')
