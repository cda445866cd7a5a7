"""Times `bake --watch` from a saved light edit to a new preview, against a bake from nothing.

usage: watch_bench.py LIGHTSWARM DEMO_FOLDER
"""

import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO

EDITS = 3
DENSITY = ["--texels-per-meter", "12"]
IDLE = "lightswarm: waiting for a save"


def seconds_until(lines: IO[str], word: str, start: float) -> float:
    said = ""
    for line in lines:
        if line.startswith(word):
            return time.perf_counter() - start
        said += line
        if line.startswith(IDLE):
            break
    raise SystemExit(f"{said}the bake stopped without saying '{word}'")


def measure(program: str, folder: Path) -> tuple[float, float, float]:
    """The seconds of a bake from nothing, and from an edit to its rough and its final preview."""
    job = folder / "job.yaml"
    settings = job.read_text(encoding="utf-8")
    bake = [program, "bake", str(job), *DENSITY, "--private", "-o", str(folder / "out"), "--store"]
    start = time.perf_counter()
    subprocess.run([*bake, str(folder / "cold")], check=True, capture_output=True)
    cold = time.perf_counter() - start

    rough, final = [], []
    preview = folder / "out" / "preview.png"
    with subprocess.Popen([*bake, str(folder / "warm"), "--watch"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as watch:
        assert watch.stdout is not None
        try:
            for edit in range(EDITS):
                seconds_until(watch.stdout, IDLE, start)
                before = preview.read_bytes()
                start = time.perf_counter()
                job.write_text(f"{settings}\nlight_scale: {2 + edit}\n", encoding="utf-8")
                rough.append(seconds_until(watch.stdout, "Sketched", start))
                final.append(seconds_until(watch.stdout, "Baked", start))
                if preview.read_bytes() == before:
                    raise SystemExit("the edit did not change the preview")
        finally:
            watch.send_signal(signal.SIGINT)
    return cold, statistics.median(rough), statistics.median(final)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "demo")
        shutil.copytree(sys.argv[2], folder)
        cold, rough, final = measure(sys.argv[1], folder)
    print(f"the demo at {DENSITY[1]} texels a metre; medians of {EDITS} edits")
    print(f"a bake from nothing               {cold:6.2f} s")
    print(f"a light edit to a rough preview   {rough:6.2f} s  {rough / cold:.2f}x of that")
    print(f"a light edit to the final result  {final:6.2f} s  {final / cold:.2f}x of that")


if __name__ == "__main__":
    main()
