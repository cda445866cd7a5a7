baker_sources = []
baker_dependencies = []
subdir('version')
if not agent_only
  subdir('settings')
endif
subdir('scene')
subdir('records')
subdir('atlas')
subdir('lighting')
subdir('passes')
if not agent_only
  subdir('preparation')
  subdir('output')
  subdir('job')
endif
