program_sources += files(
  'bundles.c', 'draft.c', 'plan.c', 'probes.c', 'tasks.c', 'tiles.c', 'uploads.c',
  'stationary/channels.c', 'stationary/overlap.c', 'stationary/stationary.c', 'stationary/tasks.c',
  'stationary/view.c',
)
