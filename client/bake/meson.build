client_sources += files('preparation.c', 'private_farm.c', 'run.c')
