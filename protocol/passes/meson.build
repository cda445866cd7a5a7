program_sources += files('charts.c', 'clip.c', 'order.c', 'reach.c')
