"""Writes shapes, materials, lights and a camera as a GLB file."""

import json
import math
import struct
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from shapes import Pair, Shape, Vector

Json = dict[str, Any]
LIGHTS = "KHR_lights_punctual"
EMISSION = "KHR_materials_emissive_strength"


def linear(srgb: str) -> list[float]:
    values = [byte / 255 for byte in bytes.fromhex(srgb)]
    return [round(v / 12.92 if v < 0.04045 else ((v + 0.055) / 1.055) ** 2.4, 4) for v in values]


def png(rows: Sequence[bytes]) -> bytes:
    """Of rows of RGB."""
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", len(rows[0]) // 3, len(rows), 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows), 9)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + pixels) + chunk(b"IEND")


def facing(direction: Vector) -> list[float]:
    """The rotation that points -Z along `direction` and keeps the horizon level."""
    x, y, z = direction
    pitch, yaw = math.atan2(y, math.hypot(x, z)) / 2, math.atan2(-x, -z) / 2
    return [math.cos(yaw) * math.sin(pitch), math.sin(yaw) * math.cos(pitch),
            -math.sin(yaw) * math.sin(pitch), math.cos(yaw) * math.cos(pitch)]


class Scene:
    def __init__(self) -> None:
        self.lights: list[Json] = []
        self.json: Json = {"asset": {"version": "2.0"}, "extensionsUsed": [LIGHTS, EMISSION],
                           "extensions": {LIGHTS: {"lights": self.lights}}}
        self.binary = bytearray()
        self.projections: dict[int, Callable[[Vector], Pair]] = {}

    def _append(self, kind: str, item: Json) -> int:
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def _view(self, data: bytes, **fields: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data), **fields}
        self.binary += data + bytes(-len(data) % 4)
        return self._append("bufferViews", view)

    def _attribute(self, rows: Sequence[Sequence[float]]) -> int:
        layout = struct.Struct(f"<{len(rows[0])}f")
        data = b"".join(layout.pack(*row) for row in rows)
        columns = list(zip(*layout.iter_unpack(data)))
        return self._append("accessors", {
            "bufferView": self._view(data, target=34962), "componentType": 5126,
            "count": len(rows), "type": f"VEC{len(columns)}",
            "min": [min(c) for c in columns], "max": [max(c) for c in columns]})

    def material(self, name: str, color: str, glow: str = "000000", nits: float = 1) -> int:
        """Colours are sRGB in hex."""
        return self._append("materials", {
            "name": name,
            "pbrMetallicRoughness": {"baseColorFactor": [*linear(color), 1], "metallicFactor": 0},
            **({"emissiveFactor": linear(glow),
                "extensions": {EMISSION: {"emissiveStrength": nits}}}
               if any(linear(glow)) else {})})

    def textured(self, name: str, rows: Sequence[bytes], project: Callable[[Vector], Pair]) -> int:
        """`project` gives the UV of a position."""
        view = self._view(png(rows))
        image = self._append("images", {"bufferView": view, "mimeType": "image/png"})
        index = self.material(name, "ffffff")
        self.json["materials"][index]["pbrMetallicRoughness"]["baseColorTexture"] = {
            "index": self._append("textures", {"source": image})}
        self.projections[index] = project
        return index

    def _primitive(self, shape: Shape, material: int) -> Json:
        vertices = {corner: i for i, corner in enumerate(dict.fromkeys(shape.corners))}
        attributes = {"POSITION": self._attribute([point for point, _ in vertices]),
                      "NORMAL": self._attribute([normal for _, normal in vertices])}
        if project := self.projections.get(material):
            attributes["TEXCOORD_0"] = self._attribute([project(point) for point, _ in vertices])
        data = b"".join(struct.pack("<H", vertices[corner]) for corner in shape.corners)
        indices = self._append("accessors", {
            "bufferView": self._view(data, target=34963), "componentType": 5123,
            "count": len(shape.corners), "type": "SCALAR"})
        return {"attributes": attributes, "indices": indices, "material": material}

    def place(self, name: str, parts: Sequence[tuple[Shape, int]], at: Vector = (0, 0, 0),
              turn: float = 0) -> None:
        """Adds a node of shapes and their materials, turned by degrees about Y."""
        primitives = [self._primitive(Shape([corner for shape, used in parts if used == material
                                             for corner in shape.corners]), material)
                      for material in dict.fromkeys(material for _, material in parts)]
        half = math.radians(turn) / 2
        self._append("nodes", {"name": name, "translation": at,
                               "rotation": [0, math.sin(half), 0, math.cos(half)],
                               "mesh": self._append("meshes", {"primitives": primitives})})

    def light(self, name: str, kind: str, color: str, intensity: float, at: Vector = (0, 0, 0),
              direction: Vector = (0, -1, 0)) -> None:
        self._append("nodes", {"name": name, "translation": at, "rotation": facing(direction),
                               "extensions": {LIGHTS: {"light": len(self.lights)}}})
        self.lights.append({"type": kind, "color": linear(color), "intensity": intensity})

    def camera(self, at: Vector, direction: Vector, degrees: float) -> None:
        lens = {"yfov": math.radians(degrees), "aspectRatio": 16 / 9, "znear": 0.05}
        camera = self._append("cameras", {"type": "perspective", "perspective": lens})
        self._append("nodes", {"name": "Camera", "translation": at, "rotation": facing(direction),
                               "camera": camera})

    def write(self, path: Path) -> None:
        text = json.dumps({**self.json, "buffers": [{"byteLength": len(self.binary)}], "scene": 0,
                           "scenes": [{"nodes": list(range(len(self.json["nodes"])))}]},
                          separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        body = (struct.pack("<I4s", len(text), b"JSON") + text
                + struct.pack("<I4s", len(self.binary), b"BIN") + self.binary)
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
