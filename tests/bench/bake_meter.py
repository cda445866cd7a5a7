"""Writes generated scenes, and measures the time and memory of a bake's processes."""

import json
import os
import struct
import subprocess
import time
from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable

Json = dict[str, Any]


class Scene:
    """A glTF document with one buffer."""

    def __init__(self) -> None:
        self.gltf: Json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}
        self.buffer = bytearray()

    def add(self, table: str, item: Json) -> int:
        self.gltf.setdefault(table, []).append(item)
        return len(self.gltf[table]) - 1

    def view(self, data: bytes) -> int:
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data)}
        self.buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def floats(self, numbers: Iterable[float], width: int) -> int:
        values = array("f", numbers)
        return self.add("accessors", {
            "bufferView": self.view(values.tobytes()), "componentType": 5126,
            "type": f"VEC{width}", "count": len(values) // width,
            "min": [min(values[k::width]) for k in range(width)],
            "max": [max(values[k::width]) for k in range(width)]})

    def material(self, color: list[float], **more: Any) -> int:
        return self.add("materials", {
            "pbrMetallicRoughness": {"baseColorFactor": [*color, 1], "metallicFactor": 0}, **more})

    def primitive(self, positions: Iterable[float], indices: Iterable[int], material: int) -> Json:
        values = array("I", indices)
        accessor = {"bufferView": self.view(values.tobytes()), "componentType": 5125,
                    "type": "SCALAR", "count": len(values)}
        return {"attributes": {"POSITION": self.floats(positions, 3)},
                "indices": self.add("accessors", accessor), "material": material}

    def node(self, name: str, **more: Any) -> None:
        self.gltf["scenes"][0]["nodes"].append(self.add("nodes", {"name": name, **more}))

    def write(self, path: Path) -> None:
        self.gltf["buffers"] = [{"byteLength": len(self.buffer)}]
        text = json.dumps(self.gltf).encode()
        text += b" " * (-len(text) % 4)
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(self.buffer)))
            file.write(struct.pack("<I4s", len(text), b"JSON") + text)
            file.write(struct.pack("<I4s", len(self.buffer), b"BIN"))
            file.write(self.buffer)


def grid_indices(columns: int, rows: int, first: int = 0) -> Iterable[int]:
    """The triangles of a grid of cells whose vertices come row by row."""
    for row in range(rows):
        start = first + row * (columns + 1)
        for near in range(start, start + columns):
            far = near + columns + 1
            yield from (near, far, near + 1, near + 1, far, far + 1)


@dataclass
class Usage:
    cpu_seconds: float = 0
    peak_mib: float = 0


@dataclass
class Bake:
    """The client starts the farm, which is coordinator and agent, and that starts the workers."""
    seconds: float = 0
    processes: dict[str, Usage] = field(default_factory=dict)  # by role, as last seen
    ticks: dict[int, int] = field(default_factory=dict)  # of CPU time, by process id
    manifest: Json = field(default_factory=dict)


def observe(pid: int, roles: list[str], bake: Bake) -> None:
    folder = Path(f"/proc/{pid}")
    try:
        times = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
        peak = (folder / "status").read_text().partition("VmHWM:")[2].split()[0]
        children = [int(child) for thread in (folder / "task").iterdir()
                    for child in (thread / "children").read_text().split()]
    except (OSError, IndexError):
        return  # It has just ended.
    usage = bake.processes.setdefault(roles[0], Usage())
    ticks = sum(map(int, times))
    usage.cpu_seconds += (ticks - bake.ticks.get(pid, 0)) / os.sysconf("SC_CLK_TCK")
    bake.ticks[pid] = ticks
    usage.peak_mib = max(usage.peak_mib, int(peak) / 1024)
    for child in children:
        observe(child, roles[1:] or roles, bake)


def measure(program: str, job: Path) -> Bake:
    """Bakes on a new store, beside the job file."""
    bake = Bake()
    out = job.with_suffix(".out")
    started = time.perf_counter()
    with subprocess.Popen([program, "bake", str(job), "--private", "-o", str(out),
                           "--store", str(job.with_suffix(".store"))]) as client:
        while client.poll() is None:
            observe(client.pid, ["client", "farm", "worker"], bake)
            time.sleep(0.02)
    bake.seconds = time.perf_counter() - started
    if client.returncode != 0:
        raise SystemExit("the bake failed")
    bake.manifest = json.loads((out / "manifest.json").read_text(encoding="utf-8"))
    for role, usage in bake.processes.items():
        print(f"  {role:7} {usage.cpu_seconds:7.2f} s of CPU, a peak of {usage.peak_mib:4.0f} MiB")
    return bake
