"""Measures the share of a default bake's CPU time that is spent outside the workers: by the
client, the coordinator and the agent. One scene has many triangles, and the other many 4K textures.

usage: overhead_bench.py LIGHTSWARM [SIZE]

SIZE 1 is 5 million triangles and 100 textures. Both scenes' areas grow in step with it.
"""

import math
import random
import struct
import sys
import tempfile
import zlib
from pathlib import Path

from bake_meter import Scene, grid_indices, measure

TARGET = 0.05
DEFAULT_SIZE = 0.4
ROCK_CELLS = 100  # along each side, which makes 20,000 triangles
PLOT = 6  # metres along each side of the ground that one rock or wall stands on
TEXTURE_SIDE = 4096
JOB = """scene: {name}.glb
sky: {{color: [600, 750, 1000]}}
lights:
  Sun: {{type: sun, direction: [0.4, -1, 0.3], intensity: 3000}}
"""


def add_plot(scene: Scene, index: int, count: int, primitive: dict[str, object]) -> None:
    row, column = divmod(index, math.ceil(math.sqrt(count)))
    corners = [0, 0, 0, PLOT, 0, 0, 0, 0, PLOT, PLOT, 0, PLOT]
    ground = scene.primitive(corners, grid_indices(1, 1), scene.material([0.4, 0.4, 0.3]))
    scene.node(f"Plot{index}", translation=[PLOT * column, 0, PLOT * row],
               mesh=scene.add("meshes", {"primitives": [ground, primitive]}))


def rocks(count: int) -> Scene:
    """Each rock is a mesh of its own, so that no unwrap is shared."""
    scene, chance = Scene(), random.Random(1)
    stone = scene.material([0.5, 0.5, 0.5])
    steps = [i / ROCK_CELLS for i in range(ROCK_CELLS + 1)]
    for index in range(count):
        a, b = chance.uniform(10, 30), chance.uniform(10, 30)
        positions = (
            number for v in steps for u in steps for number in (
                1 + 4 * u,
                math.sin(math.pi * u) * math.sin(math.pi * v) * (
                    2.5 + 0.2 * math.sin(a * u) * math.cos(b * v)),
                1 + 4 * v))
        add_plot(scene, index, count,
                 scene.primitive(positions, grid_indices(ROCK_CELLS, ROCK_CELLS), stone))
    return scene


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def grainy_pixels(chance: random.Random) -> bytes:
    """Compressed rows, each stored as small differences from the row above, as in a photograph."""
    grain = bytes([0] * 192 + [1] * 32 + [255] * 32)
    rows = [b"\0" + bytes([150, 120, 90]) * TEXTURE_SIDE]
    rows += (b"\2" + chance.randbytes(3 * TEXTURE_SIDE).translate(grain)
             for _ in range(TEXTURE_SIDE - 1))
    return zlib.compress(b"".join(rows), 1)


def walls(count: int) -> Scene:
    """A comment makes each file differ from the others."""
    scene = Scene()
    head = b"\x89PNG\r\n\x1a\n" + png_chunk(
        b"IHDR", struct.pack(">II5B", TEXTURE_SIDE, TEXTURE_SIDE, 8, 2, 0, 0, 0))
    tail = png_chunk(b"IDAT", grainy_pixels(random.Random(1))) + png_chunk(b"IEND", b"")
    for index in range(count):
        file = head + png_chunk(b"tEXt", b"Comment\0%d" % index) + tail
        image = scene.add("images", {"bufferView": scene.view(file), "mimeType": "image/png"})
        material = scene.material([1, 1, 1], doubleSided=True)
        scene.gltf["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"] = {
            "index": scene.add("textures", {"source": image})}
        wall = scene.primitive([1, 3, 3, 5, 3, 3, 1, 0, 3, 5, 0, 3], grid_indices(1, 1), material)
        wall["attributes"]["TEXCOORD_0"] = scene.floats([0, 0, 1, 0, 0, 1, 1, 1], 2)
        add_plot(scene, index, count, wall)
    return scene


def share_outside_tasks(program: str, name: str, scene: Scene) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        scene.write(Path(scratch, f"{name}.glb"))
        job = Path(scratch, "job.yaml")
        job.write_text(JOB.format(name=name), encoding="utf-8")
        processes = measure(program, job).processes
    share = 1 - processes["worker"].cpu_seconds / sum(p.cpu_seconds for p in processes.values())
    print(f"outside tasks: {share:.1%} (target under {TARGET:.0%})", flush=True)
    return share


def main() -> None:
    size = float(sys.argv[2]) if len(sys.argv) > 2 else DEFAULT_SIZE
    rock_count, wall_count = math.ceil(250 * size), math.ceil(100 * size)
    print(f"{rock_count * 2 * ROCK_CELLS ** 2} triangles", flush=True)
    shares = [share_outside_tasks(sys.argv[1], "rocks", rocks(rock_count))]
    print(f"{wall_count} textures of {TEXTURE_SIDE} x {TEXTURE_SIDE} pixels", flush=True)
    shares.append(share_outside_tasks(sys.argv[1], "walls", walls(wall_count)))
    sys.exit(max(shares) >= TARGET)


if __name__ == "__main__":
    main()
