# A 64 x 64 x 64 volume of cloud noise, by the linked worker in clouds.c.
worker: clouds
cache: true
tasks:
  - name: slice
    range: {from: 0, to: 63, digits: 2}
    arguments: [slice, 64, "{item}"]
    outputs: ["slices/{item}.raw"]
  - name: stack
    needs: [slice]
    arguments: [stack, 64]
    outputs: [clouds.pgm]
