"""Triangle meshes for the demo scene, in metres with +Y up. Fronts wind counter-clockwise."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Vector = tuple[float, float, float]
Pair = tuple[float, float]


def add(a: Vector, b: Vector, scale: float = 1) -> Vector:
    return a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale


def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit(a: Vector) -> Vector:
    return add((0, 0, 0), a, 1 / math.hypot(*a))


def rotate(a: Vector, axis: int, degrees: float) -> Vector:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    u, v = (axis + 1) % 3, (axis + 2) % 3
    turned = list(a)
    turned[u], turned[v] = a[u] * cos - a[v] * sin, a[u] * sin + a[v] * cos
    return turned[0], turned[1], turned[2]


@dataclass
class Shape:
    """Corners, three to a triangle, each a position and a normal."""

    corners: list[tuple[Vector, Vector]] = field(default_factory=list)

    def __add__(self, other: Shape) -> Shape:
        return Shape(self.corners + other.corners)

    def at(self, x: float, y: float, z: float) -> Shape:
        return Shape([(add(point, (x, y, z)), normal) for point, normal in self.corners])

    def turned(self, axis: str, degrees: float) -> Shape:
        index = "xyz".index(axis)
        return Shape([(rotate(point, index, degrees), rotate(normal, index, degrees))
                      for point, normal in self.corners])

    def flipped(self) -> Shape:
        return Shape([(point, add((0, 0, 0), normal, -1)) for point, normal in self.corners[::-1]])


def join(shapes: Sequence[Shape]) -> Shape:
    return Shape([corner for shape in shapes for corner in shape.corners])


def polygon(*points: Vector) -> Shape:
    """A flat, convex face."""
    normal = unit(cross(add(points[1], points[0], -1), add(points[2], points[0], -1)))
    return Shape([(points[k], normal) for i in range(2, len(points)) for k in (0, i - 1, i)])


def smooth(grids: Sequence[Sequence[Sequence[Vector]]]) -> Shape:
    """Grids of points, each a list of rows, shaded smoothly wherever they meet."""
    points: list[Vector] = []
    sums: dict[Vector, Vector] = {}
    for rows in grids:
        grid = [[(round(x, 5), round(y, 5), round(z, 5)) for x, y, z in row] for row in rows]
        for below, above in zip(grid, grid[1:]):
            for a, b, c, d in zip(below, below[1:], above[1:], above):
                normal = cross(add(c, a, -1), add(d, b, -1))
                for point in dict.fromkeys((a, b, c, d)):
                    sums[point] = add(sums.get(point, (0, 0, 0)), unit(normal))
                for triangle in (a, b, c), (a, c, d):
                    points += triangle if len(set(triangle)) == 3 else ()
    return Shape([(point, unit(sums[point])) for point in points])


def surface(point: Callable[[float, float], Vector], columns: int, rows: int) -> Shape:
    return smooth([[[point(u / columns, v / rows) for u in range(columns + 1)]
                    for v in range(rows + 1)]])


def cube_point(face: int, u: float, v: float) -> Vector:
    """On one of the six faces of the cube from -1 to 1."""
    side = 1.0 if face % 2 else -1.0
    values = [u * side, v, side] * 2
    return values[face // 2], values[face // 2 + 1], values[face // 2 + 2]


def box(low: Vector, high: Vector) -> Shape:
    def corner(signs: Vector) -> Vector:
        x, y, z = (high[i] if signs[i] > 0 else low[i] for i in range(3))
        return x, y, z

    square = (-1, -1), (1, -1), (1, 1), (-1, 1)
    return join([polygon(*(corner(cube_point(face, u, v)) for u, v in square))
                 for face in range(6)])


def cushion(size: Vector, radius: float, puff: float = 0) -> Shape:
    """A rounded box about the origin, whose two broadest faces swell by `puff` of its thickness."""
    stops = [-1, -0.8, -0.6, -0.4, -0.15, 0.15, 0.4, 0.6, 0.8, 1]

    def point(on_cube: Vector) -> Vector:
        inner = [max(-1, min(1, c / 0.6)) for c in on_cube]
        x, y, z = (c - 0.6 * i for c, i in zip(on_cube, inner))
        outward = unit((x, y, z))
        flat = [inner[i] * (size[i] / 2 - radius) + outward[i] * radius for i in range(3)]
        fall = [1 - (2 * flat[i] / size[i]) ** 2 for i in range(3)]
        thin = size.index(min(size))
        flat[thin] *= 1 + puff * fall[thin - 1] * fall[thin - 2]
        return flat[0], flat[1], flat[2]

    return smooth([[[point(cube_point(face, u, v)) for u in stops] for v in stops]
                   for face in range(6)])


def lathe(*profiles: Sequence[Pair], segments: int = 28) -> Shape:
    """Turns profiles of (radius, height), which climb the outside, with a crease between each."""
    angles = [math.tau * i / segments for i in range(segments + 1)]
    return join([smooth([[[(r * math.sin(a), y, r * math.cos(a)) for a in angles]
                          for r, y in profile]]) for profile in profiles])


def curve(*points: Pair, rounds: int = 2) -> list[Pair]:
    """Rounds a polyline by cutting its corners."""
    line = list(points)
    for _ in range(rounds):
        cuts = [(a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t)
                for a, b in zip(line, line[1:]) for t in (0.25, 0.75)]
        line = [line[0], *cuts[1:-1], line[-1]]
    return line


def rod(bottom: float, top: float, height: float, segments: int = 12) -> Shape:
    return lathe([(0, 0), (bottom, 0)], [(bottom, 0), (top, height)], [(top, height), (0, height)],
                 segments=segments)


def ball(radius: float, segments: int = 24) -> Shape:
    angles = [math.tau * i / segments for i in range(segments // 2 + 1)]
    return lathe([(radius * math.sin(a), -radius * math.cos(a)) for a in angles], segments=segments)


def arc(radius: float, start: float = 0, end: float = 180, steps: int = 20) -> list[Pair]:
    angles = [math.radians(start + (end - start) * i / steps) for i in range(steps + 1)]
    return [(round(radius * math.cos(a), 5), round(radius * math.sin(a), 5)) for a in angles]


def disc(radius: float, start: float = 0, end: float = 360) -> Shape:
    """All or a slice of one, facing +Z."""
    return polygon((0, 0, 0), *((x, y, 0) for x, y in arc(radius, start, end, 40)))


def extrude(line: Sequence[Pair], front: float, back: float) -> Shape:
    """Sweeps a line along Z, facing to its left."""
    return smooth([[[(x, y, z) for x, y in line] for z in (front, back)]])


def band(inner: Sequence[Pair], outer: Sequence[Pair], z: float) -> Shape:
    """The strip between two lines, facing +Z if `outer` is on the right."""
    return join([polygon((*a, z), (*b, z), (*c, z), (*d, z))
                 for a, b, c, d in zip(inner, outer, outer[1:], inner[1:])])
