program_sources += files('option.c', 'yaml.c', 'yaml_options.c')
program_dependencies += dependency('yaml-0.1')
