program_sources += files(
  'controls.c', 'edit.c', 'edit_lights.c', 'instances.c', 'lights.c', 'material.c', 'mesh.c',
  'scene.c', 'sky.c', 'source.c',
  'gltf/accessor.c', 'gltf/container.c', 'gltf/document.c', 'gltf/images.c', 'gltf/meshopt.c',
  'gltf/tree.c',
)
program_dependencies += cc.find_library('meshoptimizer', has_headers: 'meshoptimizer.h')
