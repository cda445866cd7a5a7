scene: level.glb
unit_scale: 0.01
light_scale: 2
emissive_scale: 683
quality: high
samples: 64
denoise: oidn
unwrap: always
task_timeout: 5m
sky: {color: [0.6, 0.75, 1.0], image: sky.exr, intensity: 2, rotation: 90}
lights:
  Lamp: &soft {mobility: stationary, radius: 0.05, scale: 2, inner_angle: 10, outer_angle: 30}
  "Lamp?": *soft
  Window: {type: rectangle, node: Floor, width: 2, height: 1, intensity: 50, up: [1, 0, 0]}
  Noon: {type: sun, direction: [0, -1, 0.2], intensity: 3, color: [1, 0.9, 0.8], angle: 0.5}
  Bulb: {type: spot, position: [0, 2, 0], intensity: 10, range: 5}
meshes:
  "G*": {lightmap: false, cast_shadow: true, texels_per_meter: 4}
materials:
  Red: {color: 0.5, emission: [1, 2, 3], transmission: 0.5, cast_shadow: no, double_sided: yes}
exclude: ["UCX_*", Lamp2]
outputs: [direction, ao, probes]
export:
  - three.js
  - godot: {format: half, exposure: 0.5}
debug_texel: {mesh: Floor, x: 1, y: 2}
