main_sources += files('main.c')
program_sources += files(
  'arguments.c', 'completion.c', 'config.c', 'help.c', 'interrupt.c', 'lighting_worker.c', 'print.c',
  'workers.c',
)
