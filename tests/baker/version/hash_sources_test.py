"""Runs the build's hash_sources.py on a small tree, and on the project's own folders."""

import os
import re
import runpy
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
SCRIPT = ROOT / "baker/version/hash_sources.py"
BUILD = runpy.run_path(str(SCRIPT))
LIGHTING, UNWRAP = "lsw_lighting_version", "lsw_unwrap_version"

TREE = {
    "common/vector.h": "a\nb\n",
    "common/meson.build": "flags\n",
    "baker/atlas/charts/fit.c": "fit\n",
    "baker/lighting/bounce/solve.c": "solve\n",
    "baker/lighting/Zone.c": "upper\n",
    "baker/lighting/area.c": "lower\n",
    "baker/passes/gather_pass.c": "gather\n",
}


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def versions(files: dict[str, str]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), files)
        BUILD["main"](Path(folder), Path(folder, "version.c"))
        return dict(re.findall(r'(\w+)\[\] = "(\w+)"', Path(folder, "version.c").read_text()))


def changed_by(files: dict[str, str]) -> set[str]:
    return {symbol for symbol, _ in versions(files).items() - versions(TREE).items()}


class HashSourcesTest(unittest.TestCase):
    def test_an_edit_changes_the_versions_whose_results_it_can_change(self) -> None:
        for name, wanted in {
            "baker/lighting/bounce/solve.c": {LIGHTING},
            "baker/lighting/new/folder/file.h": {LIGHTING},
            "baker/passes/gather_pass.c": {LIGHTING},
            "baker/atlas/charts/fit.c": {LIGHTING, UNWRAP},
            "baker/preparation/worker.c": {UNWRAP},
            "common/vector.h": {LIGHTING, UNWRAP},
            "common/meson.build": {LIGHTING, UNWRAP},
            "coordinator/http/http.c": set(),
            "coordinator/http/pages/farm.js": set(),
            "agent/agent.c": set(),
            "baker/output/viewer/view.c": set(),
            "docs/lighting.md": set(),
            "baker/lighting/area.c.orig": set(),
            "baker/lighting/.#area.c": set(),
        }.items():
            self.assertEqual(changed_by({**TREE, name: "edited\n"}), wanted, name)

    def test_removing_a_file_or_moving_text_between_files_counts(self) -> None:
        fewer = {name: text for name, text in TREE.items() if "solve" not in name}
        self.assertEqual(changed_by(fewer), {LIGHTING})
        moved = {"baker/lighting/Zone.c": "upper\nlow", "baker/lighting/area.c": "er\n"}
        self.assertEqual(changed_by({**TREE, **moved}), {LIGHTING})

    def test_place_order_and_line_endings_do_not_count(self) -> None:
        windows = {name: text.replace("\n", "\r\n") for name, text in reversed(TREE.items())}
        self.assertEqual(changed_by(windows), set())

    def test_another_locale_writes_the_same_and_so_leaves_the_file_untouched(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), {**TREE, "common/\u00e9.c": "\u00e9\n", "common/z.c": "z\n"})
            output = Path(folder, "version.c")
            BUILD["main"](Path(folder), output)
            os.utime(output, (1, 1))
            plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
            subprocess.run([sys.executable, SCRIPT, folder, output], env=plain, check=True)
            self.assertEqual(output.stat().st_mtime, 1)

    def test_hashed_sources_include_nothing_unhashed_but_the_farm(self) -> None:
        for symbol, folders in BUILD["FOLDERS"].items():
            self.assertEqual([name for name in folders if not (ROOT / name).is_dir()], [])
            names = BUILD["source_names"](ROOT, folders)
            included = {
                header
                for name in names
                for header in re.findall(r'#include "(.+)"', (ROOT / name).read_text("utf-8"))
                if (ROOT / header).exists()
                and not header.startswith(("protocol/", "baker/version/"))
            }
            self.assertIn("common/vector.h", included)
            self.assertEqual(included - set(names), set(), symbol)


if __name__ == "__main__":
    unittest.main()
