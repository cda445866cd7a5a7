core_sources += files(
  'bytes.c', 'compress.c', 'error.c', 'file.c', 'guid.c', 'hash.c', 'log.c', 'memory.c', 'text.c',
)
program_sources += files('bin.c', 'json.c', 'parallel.c', 'transform.c')
subdir('image')
subdir('settings')
