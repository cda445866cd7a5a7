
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

# Its files go to the build folder, since /tmp may be memory.
benchmark(
  'channel',
  executable(
    'channel_bench', 'channel_bench.c', '../protocol/caller.c', '../support/main.c',
    c_args: '-DTEST_SUITES(X)=X(channel_bench)', dependencies: test_support,
    build_by_default: false,
  ),
  env: test_environment + {'TMPDIR': meson.current_build_dir()},
  depends: [lightswarm] + test_helpers, timeout: 600,
)

benchmark(
  'dashboard', find_program('node', required: false, disabler: true),
  args: ['--test-reporter=spec', files('dashboard_bench.js')], env: test_environment,
  depends: [lightswarm] + test_helpers, timeout: 600,
)

benchmark(
  'watch', import('python').find_installation(),
  args: [files('watch_bench.py'), lightswarm, meson.project_source_root() / 'examples/demo'],
  timeout: 600,
)

benchmark(
  'collect',
  executable(
    'collect_bench', 'collect_bench.c', '../collect/fixture.c', dependencies: test_support,
    build_by_default: false,
  ),
  timeout: 600,
)

farm_benches = {'crowd': {}, 'scaling': {}, 'scheduler': {}}
gearmand = find_program('gearmand', dirs: '/usr/sbin', required: false)
libgearman = dependency('gearmand', required: false)
if gearmand.found() and libgearman.found()
  farm_benches += {
    'dispatch': {
      'sources': '../protocol/caller.c', 'dependencies': libgearman,
      'c_args': '-DGEARMAND="@0@"'.format(gearmand.full_path()),
    },
  }
endif
foreach name, extra : farm_benches
  benchmark(
    name,
    executable(
      name + '_bench', name + '_bench.c', '../support/main.c', extra.get('sources', []),
      c_args: ['-DTEST_SUITES(X)=X(@0@_bench)'.format(name), extra.get('c_args', [])],
      dependencies: [test_support, extra.get('dependencies', [])], build_by_default: false,
    ),
    env: test_environment + {'TMPDIR': meson.current_build_dir()},
    depends: [lightswarm] + test_helpers, timeout: 600,
  )
endforeach

benchmark(
  'gather',
  executable(
    'gather_bench', 'gather_bench.c', dependencies: everything, build_by_default: false,
    link_args: '-Wl,--wrap=rtcIntersect1,--wrap=rtcOccluded1,--wrap=rtcOccluded8',
  ),
  args: files('../../examples/demo/job.yaml'), timeout: 600,
)
