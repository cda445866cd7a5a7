program_sources += files('bundles.c', 'draft.c', 'plan.c', 'tasks.c', 'tiles.c', 'uploads.c')
