# Compresses assets for a web server, a file to a task, with the plain command gzip.
worker: gzip
tasks:
  - name: "{item}"
    each: [room.glb, job.yaml, make_scene.py]
    inputs: ["../demo/{item}"]
    arguments: [--, "{item}"]
    outputs: ["{item}.gz"]
