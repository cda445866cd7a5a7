# The reading room that `./dev demo` bakes. make_scene.py models it.
scene: room.glb
texels_per_meter: 40
bounces: 5
sky:
  color: [420, 560, 800]
lights:
  Sun: {angle: 0.6}
  Lamp: {radius: 0.03}
