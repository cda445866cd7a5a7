# Neither Embree has a pkg-config file. Version 4 wins if both are there.
embree_version = 4
embree = cc.find_library('embree4', has_headers: 'embree4/rtcore.h', required: false)
if not embree.found()
  embree_version = 3
  embree = cc.find_library('embree3', has_headers: 'embree3/rtcore.h')
endif
program_dependencies += declare_dependency(
  dependencies: [embree, cc.find_library('dl', required: false)], compile_args: '-DLSW_EMBREE_VERSION=@0@'.format(embree_version),
)
program_sources += files(
  'cache/cache.c', 'cache/cells.c', 'cache/links.c', 'cache/photons.c', 'cache/solve.c',
  'filter/cloud.c', 'filter/denoise.c', 'filter/fit.c',
  'finish/canvas.c', 'finish/oidn.c', 'finish/relax.c', 'finish/seams.c', 'finish/sides.c',
  'finish/thumbnail.c',
  'gather/cluster.c', 'gather/gather.c', 'gather/guide.c', 'gather/hemisphere.c', 'gather/path.c',
  'gather/surroundings.c',
  'lights/direct.c', 'lights/sky.c', 'lights/source.c', 'lights/tree.c',
  'passes/cache_passes.c', 'passes/finish_pass.c', 'passes/probe_passes.c',
  'passes/shadow_passes.c', 'passes/stage.c', 'passes/tile_passes.c',
  'probes/fill.c', 'probes/probe.c',
  'scene/geometry.c', 'scene/rays.c', 'scene/site.c', 'scene/tracer.c', 'scene/trail.c',
  'shadows/depths.c', 'shadows/distance.c', 'shadows/edge_tree.c', 'shadows/edges.c',
  'shadows/field.c', 'shadows/shadow_map.c', 'shadows/sight.c',
  'texels/burial.c', 'texels/clearing.c', 'texels/clusters.c', 'texels/grid.c', 'texels/raster.c', 'texels/texels.c',
  'texels/walls.c',
  'worker.c',
)
