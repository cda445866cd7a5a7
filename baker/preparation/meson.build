baker_sources += files('tasks.c', 'worker.c')
