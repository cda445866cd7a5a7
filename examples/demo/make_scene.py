#!/usr/bin/env python3
"""Models the demo's reading room, and writes room.glb beside this script."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

from glb import Scene
from shapes import (Pair, Shape, Vector, arc, ball, band, box, curve, cushion, disc, extrude, join,
                    lathe, polygon, rod, surface)

Parts = list[tuple[Shape, int]]

LEFT, RIGHT, BACK, FRONT, HEIGHT = -3.0, 3.4, -3.0, 4.0, 3.3
WINDOWS = -1.75, 0.15, 2.05  # along the left wall
WINDOW_RADIUS, SILL, SPRING, WALL_DEPTH = 0.58, 0.5, 2.3, 0.24
NICHE, NICHE_RADIUS, NICHE_FOOT, NICHE_SPRING, NICHE_DEPTH = 1.75, 0.55, 0.62, 2.15, 0.3


def plank_rows() -> list[bytes]:
    """Twelve oak boards that repeat both ways."""
    chance = random.Random(4)
    rows = []
    for _ in range(12):
        joint, tones = chance.randrange(256), [chance.uniform(0.88, 1.06) for _ in range(2)]
        for line in range(32):
            grain, phase = chance.uniform(0.965, 1.035), chance.uniform(0, math.tau)
            row = bytearray()
            for x in range(512):
                along = (x + joint) % 512
                tone = tones[along // 256] * grain + 0.02 * math.sin(phase + along * math.tau / 256)
                tone *= 0.72 if line == 0 or along % 256 == 0 else 1
                row += bytes(round(channel * round(tone * 60) / 60) for channel in (200, 160, 118))
            rows.append(bytes(row))
    return rows


class Palette:
    def __init__(self, scene: Scene) -> None:
        self.floor = scene.textured("Boards", plank_rows(), lambda p: (p[2] / 3.6, p[0] / 1.9))
        self.plaster = scene.material("Plaster", "e9e4da")
        self.white = scene.material("White paint", "f0eee8")
        self.clay = scene.material("Clay", "c9704c")
        self.rust = scene.material("Rust", "b5472c")
        self.teal = scene.material("Teal", "3f8086")
        self.mustard = scene.material("Mustard", "e0a632")
        self.linen = scene.material("Linen", "e6dbc4")
        self.walnut = scene.material("Walnut", "74492d")
        self.oak = scene.material("Oak", "c19a68")
        self.iron = scene.material("Iron", "34363a")
        self.navy = scene.material("Navy", "2c4262")
        self.leaf = scene.material("Leaf", "4c8544")
        self.shade = scene.material("Lamp shade", "e8dcc4", glow="ffc98a", nits=260)


def wall(start: float, end: float, centres: Sequence[float] = (), radius: float = 0,
         foot: float = 0, spring: float = 0) -> Shape:
    """In the plane z = 0, facing +Z, with an arched opening about each centre."""
    def panel(x0: float, x1: float, top: float) -> Shape:
        return polygon((x0, 0, 0), (x1, 0, 0), (x1, top, 0), (x0, top, 0))

    edges = [start, *(x + side * radius for x in centres for side in (-1, 1)), end]
    pieces = [panel(x0, x1, HEIGHT) for x0, x1 in zip(edges[::2], edges[1::2])]
    for centre in centres:
        arch = [(centre + x, spring + y) for x, y in arc(radius)]
        pieces += [panel(centre - radius, centre + radius, foot),
                   band(arch, [(x, HEIGHT) for x, _ in arch], 0)]
    return join(pieces)


def outline(radius: float, foot: float, spring: float) -> list[Pair]:
    return [(radius, foot), *((x, spring + y) for x, y in arc(radius)), (-radius, foot)]


def reveal(radius: float, foot: float, spring: float, depth: float) -> Shape:
    return (extrude(outline(radius, foot, spring), 0, -depth)
            + extrude([(-radius, foot), (radius, foot)], 0, -depth))


def window(paint: Palette) -> Parts:
    def ring(inner: list[Pair], outer: list[Pair]) -> Shape:
        return (band(inner, outer, -0.13) + band(inner, outer, -0.18).flipped()
                + extrude(inner, -0.13, -0.18) + extrude(outer, -0.13, -0.18).flipped())

    r = WINDOW_RADIUS
    frame = ring(outline(r - 0.05, SILL, SPRING), outline(r, SILL, SPRING))
    frame += ring(arc(0.2), arc(0.23)).at(0, SPRING, 0)
    for y, half in (SILL + 0.03, 0.03), (1.1, 0.014), (1.7, 0.014), (SPRING - 0.025, 0.025):
        frame += box((0.05 - r, y - half, -0.175), (r - 0.05, y + half, -0.135))
    for x in -0.18, 0.18:
        frame += box((x - 0.014, SILL, -0.17), (x + 0.014, SPRING - 0.05, -0.14))
    for angle in -45, 0, 45:
        spoke = box((-0.013, 0.22, -0.17), (0.013, r - 0.04, -0.14))
        frame += spoke.turned("z", angle).at(0, SPRING, 0)
    sill = box((-r - 0.06, SILL - 0.04, -0.13), (r + 0.06, SILL + 0.005, 0.06))
    return [(reveal(r, SILL, SPRING, WALL_DEPTH), paint.plaster), (frame + sill, paint.white)]


def curtain(paint: Palette) -> Parts:
    def fold(u: float, v: float) -> Vector:
        sway = math.sin(u * math.tau * 4.5 + 0.7 * math.sin(3 * v + 5 * u))
        return (u - 0.5) * (0.52 - 0.08 * v), 0.03 + 3 * v, 0.13 + (0.05 - 0.02 * v) * sway

    cloth = surface(fold, 54, 6)
    return [(cloth + cloth.flipped().at(0, 0, -0.004), paint.linen)]


def skirting(start: float, end: float) -> Shape:
    """And the cornice."""
    def strip(*profile: Pair) -> Shape:
        return join([polygon((start, *a), (end, *a), (end, *b), (start, *b))
                     for a, b in zip(profile, profile[1:])])

    return (strip((0, 0.02), (0.14, 0.02), (0.14, 0))
            + strip((HEIGHT - 0.09, 0), (HEIGHT, 0.07)))


def add_room(scene: Scene, paint: Palette) -> None:
    floor = polygon((LEFT, 0, BACK), (LEFT, 0, FRONT), (RIGHT, 0, FRONT), (RIGHT, 0, BACK))
    scene.place("Floor", [(floor, paint.floor)])
    scene.place("Ceiling", [(floor.flipped().at(0, HEIGHT, 0), paint.white)])
    beams = [box((LEFT, HEIGHT - 0.16, z - 0.06), (RIGHT, HEIGHT, z + 0.06))
             for z in (-2.2, -1.1, 0, 1.1, 2.2)]
    scene.place("Beams", [(join(beams), paint.oak)])
    niche = NICHE_RADIUS, NICHE_FOOT, NICHE_SPRING
    recess = reveal(*niche, NICHE_DEPTH)
    recess += polygon(*((x, y, -NICHE_DEPTH) for x, y in outline(*niche)))
    scene.place("Back wall", [(wall(LEFT, RIGHT, [NICHE], *niche), paint.plaster),
                              (recess.at(NICHE, 0, 0), paint.clay),
                              (skirting(LEFT, RIGHT), paint.white)], (0, 0, BACK))
    openings = wall(-FRONT, -BACK, sorted(-z for z in WINDOWS), WINDOW_RADIUS, SILL, SPRING)
    scene.place("Window wall", [(openings, paint.plaster), (skirting(-FRONT, -BACK), paint.white)],
                (LEFT, 0, 0), 90)
    scene.place("Right wall", [(wall(BACK, FRONT), paint.clay),
                               (skirting(BACK, FRONT), paint.white)], (RIGHT, 0, 0), -90)
    scene.place("Front wall", [(wall(-RIGHT, -LEFT), paint.plaster)], (0, 0, FRONT), 180)
    for number, z in enumerate(WINDOWS, 1):
        scene.place(f"Window {number}", window(paint), (LEFT, 0, z), 90)
    for number, z in enumerate((-2.66, -0.8), 1):
        scene.place(f"Curtain {number}", curtain(paint), (LEFT, 0, z), 90)
    pole = rod(0.014, 0.014, FRONT - BACK).turned("x", 90)
    scene.place("Curtain pole", [(pole, paint.iron)], (LEFT + 0.13, 3.04, BACK))


def legs(x: float, z: float, height: float) -> Shape:
    return join([rod(0.016, 0.028, height).at(i * x, 0, k * z) for i in (-1, 1) for k in (-1, 1)])


def seat(places: int, cloth: int, paint: Palette) -> Parts:
    """A sofa, or an armchair, facing +Z."""
    width = 0.7 * places
    body = cushion((width + 0.1, 0.14, 0.84), 0.04).at(0, 0.24, 0)
    body += cushion((width + 0.2, 0.62, 0.16), 0.07).at(0, 0.5, -0.39)
    for side in -1, 1:
        body += cushion((0.18, 0.46, 0.92), 0.08, 0.04).at(side * (width / 2 + 0.08), 0.4, 0)
    for place in range(places):
        x = 0.7 * (place - (places - 1) / 2)
        body += cushion((0.7, 0.15, 0.72), 0.06, 0.25).at(x, 0.385, 0.1)
        body += cushion((0.69, 0.46, 0.17), 0.075, 0.3).turned("x", -12).at(x, 0.69, -0.24)
    return [(body, cloth), (legs(width / 2 + 0.04, 0.35, 0.18), paint.walnut)]


def pillow(x: float, turn: float) -> Shape:
    stuffed = cushion((0.42, 0.4, 0.07), 0.032, 1.3)
    return stuffed.turned("x", -22).turned("y", turn).at(x, 0.66, -0.03)


def vase(radius: float, height: float, neck: float) -> Shape:
    side = curve((radius * 0.55, 0), (radius * 1.15, height * 0.3), (radius, height * 0.62),
                 (neck * 0.8, height * 0.78), (neck, height), rounds=2)
    mouth = [side[-1], (neck * 0.6, height * 0.97), (0, height * 0.9)]
    return lathe(side, mouth, segments=20)


def table(radius: float, height: float) -> Shape:
    stem = curve((radius * 0.55, 0.02), (radius * 0.16, 0.06), (radius * 0.1, height * 0.6),
                 (radius * 0.3, height - 0.04))
    rim = curve((radius - 0.05, height - 0.04), (radius + 0.01, height - 0.02), (radius, height))
    return lathe([(radius * 0.55, 0), stem[0]], stem, [stem[-1], rim[0]], rim,
                 [rim[-1], (0, height)], segments=36)


def shelves(paint: Palette) -> Parts:
    chance = random.Random(7)
    covers = [paint.navy, paint.linen, paint.teal, paint.mustard, paint.white, paint.rust]
    parts: Parts = []
    for y, x, count in (NICHE_FOOT, -0.5, 14), (1.08, 0.05, 9), (1.54, -0.5, 8), (2.0, 0, 0):
        board = box((-NICHE_RADIUS, y - 0.03, -NICHE_DEPTH), (NICHE_RADIUS, y + 0.005, 0.015))
        parts.append((board, paint.oak))
        for _ in range(count):
            thick, tall = chance.uniform(0.03, 0.06), chance.uniform(0.2, 0.31)
            parts.append((box((x, y, -0.26), (x + thick, y + tall, chance.uniform(-0.08, -0.04))),
                          chance.choice(covers)))
            x += thick + 0.002
    return parts + [(vase(0.09, 0.3, 0.03).at(-0.28, 1.085, -0.14), paint.white),
                    (ball(0.09).at(0.25, 1.635, -0.14), paint.mustard),
                    (vase(0.12, 0.36, 0.05).at(-0.08, 2.005, -0.15), paint.linen),
                    (vase(0.06, 0.2, 0.025).at(0.17, 2.005, -0.1), paint.navy)]


def plant(paint: Palette) -> Parts:
    def blade(u: float, v: float) -> Vector:
        half = 0.12 * math.sin(math.pi * v ** 0.8) ** 0.75 if v < 1 else 0
        return (1 - 2 * u) * half, 0.25 * half * (2 * u - 1) ** 2 - 0.13 * v * v, 0.4 * v

    chance = random.Random(2)
    leaf = surface(blade, 4, 8)
    leaf += leaf.flipped().at(0, -0.002, 0)
    green = []
    for i in range(22):
        length, lean = 0.35 + 0.05 * i, 27 - i + chance.uniform(-4, 4)
        stalk = rod(0.009, 0.005, length, 6) + leaf.turned("x", -35 - i).at(0, length - 0.005, 0)
        green.append(stalk.turned("x", lean).at(0, 0.38, 0.04).turned("y", 137.5 * i))
    pot = lathe(curve((0.15, 0), (0.25, 0.15), (0.23, 0.44)), [(0.23, 0.44), (0.21, 0.44)],
                [(0.21, 0.44), (0.21, 0.39)])
    soil = lathe([(0.21, 0.39), (0, 0.4)])
    return [(pot, paint.clay), (soil, paint.iron), (join(green), paint.leaf)]


def floor_lamp(paint: Palette) -> Parts:
    shade = lathe([(0.25, 1.38), (0.17, 1.72)])
    lining = lathe([(0.246, 1.38), (0.166, 1.72)]).flipped()
    return [(rod(0.16, 0.15, 0.025, 28) + rod(0.012, 0.012, 1.42), paint.iron),
            (shade, paint.shade), (lining, paint.white)]


def picture(paint: Palette, figures: Parts) -> Parts:
    frame = join([box((-0.36, y - 0.012, 0), (0.36, y + 0.012, 0.04)) for y in (-0.47, 0.47)]
                 + [box((x - 0.012, -0.458, 0), (x + 0.012, 0.458, 0.04)) for x in (-0.348, 0.348)])
    paper = box((-0.34, -0.46, 0), (0.34, 0.46, 0.02))
    return [(frame, paint.walnut), (paper, paint.white),
            *((shape.at(0, 0, 0.0205 + 0.0003 * i), ink) for i, (shape, ink) in enumerate(figures))]


def add_furniture(scene: Scene, paint: Palette) -> None:
    rings = (1.5, 1.42, paint.rust), (1.42, 1.36, paint.linen), (1.36, 0, paint.rust)
    scene.place("Rug", [(lathe([(1.51, 0), (1.5, 0.012)], segments=72), paint.rust),
                        *((lathe([(outer, 0.012), (inner, 0.012)], segments=72), wool)
                          for outer, inner, wool in rings)], (-0.35, 0, -0.85))
    scene.place("Sofa", [*seat(3, paint.teal, paint), (pillow(-0.8, 25), paint.mustard),
                         (pillow(0.8, -28), paint.linen)], (-0.7, 0, -2.42))
    scene.place("Armchair", seat(1, paint.mustard, paint), (1.5, 0, -1.25), -38)
    book = box((-0.13, 0, -0.09), (0.13, 0.028, 0.09))
    scene.place("Coffee table", [
        (table(0.52, 0.4), paint.white), (vase(0.085, 0.26, 0.03).at(-0.18, 0.4, -0.1), paint.navy),
        (book.turned("y", 15).at(0.17, 0.4, 0.1), paint.teal),
        (book.turned("y", 40).at(0.17, 0.428, 0.1), paint.linen),
    ], (-0.45, 0.012, -0.9))
    pouf = lathe(curve((0, 0), (0.34, 0), (0.37, 0.2), (0.33, 0.4), (0, 0.39)))
    scene.place("Pouf", [(pouf, paint.linen)], (-1.75, 0, -0.15))
    scene.place("Shelves", shelves(paint), (NICHE, 0, BACK))
    scene.place("Plant", plant(paint), (-2.35, 0, -2.4))
    scene.place("Floor lamp", floor_lamp(paint), (0.85, 0, -2.6))
    scene.light("Lamp", "point", "ffc58a", 110, (0.85, 1.55, -2.6))
    scene.place("Picture 1", picture(paint, [
        (disc(0.15).at(0.06, 0.17, 0), paint.rust),
        (disc(0.26, 0, 180).at(0, -0.34, 0), paint.navy),
    ]), (-1.13, 1.95, BACK))
    scene.place("Picture 2", picture(paint, [
        (band(outline(r - 0.08, -0.34, 0.08), outline(r, -0.34, 0.08), 0), ink)
        for r, ink in ((0.26, paint.mustard), (0.18, paint.clay), (0.1, paint.teal))
    ]), (-0.27, 1.95, BACK))


def main() -> None:
    scene = Scene()
    paint = Palette(scene)
    add_room(scene, paint)
    add_furniture(scene, paint)
    scene.light("Sun", "directional", "ffe9cc", 2600, direction=(0.76, -0.46, -0.42))
    scene.camera((1.75, 1.4, 3.3), (-0.42, -0.05, -1), 43)
    scene.write(Path(__file__).with_name("room.glb"))


if __name__ == "__main__":
    main()
