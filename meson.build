project(
  'lightswarm', 'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: [
    'c_std=c17', 'warning_level=2', 'werror=true', 'buildtype=debugoptimized', 'b_lundef=false',
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments(
  '-D_GNU_SOURCE', '-DLSW_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  # Without contraction a sum gives the same bits wherever the compiler inlines it.
  '-ffp-contract=off', '-fno-math-errno', '-fvisibility=hidden',
  language: 'c',
)
root_include = include_directories('.')

# Each folder adds to one of three layers. `core` is all that liblightswarm holds; `program` is
# the rest of the binary but its main function, so that tests can link to it.
core_sources = []
core_dependencies = [
  dependency('libuv'), dependency('zlib'), dependency('openssl', version: '>=3'),
  dependency('threads'), cc.find_library('m'),
]
program_sources = []
program_dependencies = [
  dependency('cglm').partial_dependency(includes: true, compile_args: true),
  dependency('jansson'),
]
main_sources = []

subdir('common')
subdir('protocol')
subdir('coordinator')
subdir('agent')
subdir('client')

core = static_library(
  'core', core_sources, include_directories: root_include, dependencies: core_dependencies,
  pic: true,
)
program = static_library(
  'program', program_sources, include_directories: root_include,
  dependencies: core_dependencies + program_dependencies,
)
everything = declare_dependency(
  link_with: [program, core], include_directories: root_include,
  dependencies: core_dependencies + program_dependencies,
)
lightswarm = executable('lightswarm', main_sources, dependencies: everything, install: true)

subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
