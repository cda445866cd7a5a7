# Flags that can change a result belong here, where they enter the workers' versions. Without
# contraction a sum gives the same bits wherever the compiler inlines it.
add_project_arguments('-ffp-contract=off', '-fno-math-errno', language: 'c')
# Vectors of eight go only to inlined functions, so it does not matter how a call would pass them.
add_project_arguments('-Wno-psabi', language: 'c')

# The part that liblightswarm holds too.
common_core_sources = files(
  'bytes.c', 'compress.c', 'error.c', 'file.c', 'file_cache.c', 'guid.c', 'hash.c', 'log.c',
  'memory.c', 'text.c',
)
common_dependencies = [
  dependency('cglm', version: '>=0.8.8').partial_dependency(includes: true, compile_args: true),
  dependency('jansson', version: '>=2.14'),
]
common_sources = files('bin.c', 'hash_table.c', 'json.c', 'parallel.c', 'transform.c')
if not agent_only
  common_sources += files('file_swap.c', 'print.c')
endif
subdir('platform')
subdir('image')
subdir('settings')
