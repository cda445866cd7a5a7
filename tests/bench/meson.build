
benchmark(
  'unwrap',
  executable('unwrap_bench', 'unwrap_bench.c', dependencies: test_support, build_by_default: false),
  timeout: 600,
)

blender = find_program('blender', required: false)
if blender.found()
  benchmark(
    'cycles', blender,
    args: [
      '-b', '--factory-startup', '--python-exit-code', '1', '-P', files('cycles/race.py'), '--',
      lightswarm, meson.current_build_dir() / 'cycles-race',
    ],
    timeout: 3600,
  )
endif
