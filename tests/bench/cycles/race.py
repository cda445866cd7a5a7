"""Races lightswarm against Blender Cycles to the same error, on the same texels of the demo room.

usage: blender -b --factory-startup --python-exit-code 1 -P race.py -- LIGHTSWARM FOLDER [DENSITY]

Cycles takes 256 samples a texel, and only its bake call is timed. lightswarm is timed as a whole
process from an empty store, at the fewest samples that give no more error, with a bias within 2%.
Neither denoises, and each side's time is its best of two. Both are judged against a longer Cycles
bake with another seed, which is kept in FOLDER. What noise is left in it adds alike to both errors.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bpy
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent))
from baker import Baker, Pixels, read_exr  # noqa: E402

ROOM = Path(__file__).resolve().parents[3] / "examples/demo/room.glb"
TARGET = 20
TEXELS_PER_METER = "20"
BOUNCES = 5
SKY = 420, 560, 800
CYCLES_SAMPLES, REFERENCE_SAMPLES = 256, 2048
MAX_BIAS = 0.02


def luminance(pixels: Pixels) -> Pixels:
    return np.asarray(pixels[..., :3] @ np.array([0.2126, 0.7152, 0.0722], np.float32))


class Judge:
    """Looks only where correct bakers agree: not at a chart's rim, in the dark under something,
    or on a hard edge. All of those show as a step in the reference."""

    def __init__(self, reference: Pixels) -> None:
        truth = luminance(reference)
        around = sliding_window_view(np.pad(truth, 1), (3, 3))
        self.judged = around.max(axis=(2, 3)) < 2 * around.min(axis=(2, 3))
        self.truth = truth[self.judged]

    def report(self, name: str, samples: int, pixels: Pixels,
               seconds: float) -> tuple[float, float]:
        """The RMS of the relative error without its worst hundredth, and the mean of it."""
        values = luminance(pixels)[self.judged]
        errors = (values - self.truth) / (self.truth + self.truth.mean() / 50)
        usual = errors[np.abs(errors) <= np.quantile(np.abs(errors), 0.99)]
        error, bias = float(np.sqrt(np.mean(usual ** 2))), float(np.mean(np.clip(errors, -1, 1)))
        print(f"{name:<10} {samples:4} samples {seconds:6.2f} s, "
              f"error {error:.2%}, bias {bias:+.2%}", flush=True)
        return error, bias


def bake(program: str, source: Path, out: Path, *flags: str) -> float:
    with tempfile.TemporaryDirectory(dir=out.parent) as store:
        began = time.perf_counter()
        result = subprocess.run([program, "bake", source, "-o", out, "--store", store, *flags],
                                stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if result.returncode != 0:
            raise RuntimeError(result.stderr)
        return time.perf_counter() - began


def lay_out(program: str, folder: Path, density: str) -> tuple[Path, int]:
    """Gives the room with its atlas, and the atlas's side."""
    out = folder / "unwrapped"
    bake(program, ROOM, out, "--texels-per-meter", density, "--samples", "1", "--bounces", "0")
    (page,) = json.loads((out / "manifest.json").read_text())["atlases"]
    return out / "scene.glb", max(page["width"], page["height"])


def reference_for(cycles: Baker, scene: Path, size: int, folder: Path) -> Pixels:
    recipe = repr((size, BOUNCES, SKY, REFERENCE_SAMPLES, bpy.app.version_string)).encode()
    recipe += Path(__file__).with_name("baker.py").read_bytes()
    key = hashlib.sha256(recipe + scene.read_bytes())
    path = folder / f"reference-{key.hexdigest()[:16]}.npy"
    if not path.exists():
        print(f"baking the reference at {REFERENCE_SAMPLES} samples, once", flush=True)
        np.save(folder / "draft.npy", cycles.bake(REFERENCE_SAMPLES, seed=1)[0])
        (folder / "draft.npy").rename(path)
    return np.asarray(np.load(path))


def race(program: str, folder: Path, density: str) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    scene, size = lay_out(program, folder, density)
    job, out = folder / "job.yaml", folder / "out"
    job.write_text(json.dumps({"scene": str(scene), "unwrap": "atlas", "atlas_size": size,
                               "bounces": BOUNCES, "denoise": False, "sky": {"color": SKY}}))
    cycles = Baker(scene, size, BOUNCES, SKY)
    judge = Judge(reference_for(cycles, scene, size, folder))
    print(f"Blender {bpy.app.version_string}; {judge.truth.size} texels judged of {size} x {size}")
    pixels, cycles_seconds = cycles.bake(CYCLES_SAMPLES, seed=0)
    cycles_seconds = min(cycles_seconds, cycles.bake(CYCLES_SAMPLES, seed=0)[1])
    allowed, _ = judge.report("Cycles", CYCLES_SAMPLES, pixels, cycles_seconds)
    for samples in (step << doubling for doubling in range(1, 9) for step in (2, 3)):
        seconds = bake(program, job, out, "--samples", str(samples))
        error, bias = judge.report("lightswarm", samples, read_exr(out / "lightmap_0.exr"), seconds)
        if error <= allowed and abs(bias) <= MAX_BIAS:
            again = bake(program, job, out, "--samples", str(samples))
            ratio = cycles_seconds / min(seconds, again)
            print(f"time to Cycles' error: {ratio:.1f}x as fast (target {TARGET}x)")
            return ratio >= TARGET
    print(f"time to Cycles' error: never reached with a bias within {MAX_BIAS:.0%}")
    return False


if __name__ == "__main__":
    arguments = [*sys.argv[sys.argv.index("--") + 1:], TEXELS_PER_METER]
    sys.exit(0 if race(arguments[0], Path(arguments[1]).resolve(), arguments[2]) else 1)
