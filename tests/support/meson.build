support_sources += files('support.c')
support_sources += files('process.c')
