"""Counts the single tests in Meson's JSON logs, and lists those that failed or were skipped."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

# Check's verbose line for one test, the note that SKIP_TEST prints, and a line of TAP.
CHECK_RESULT = re.compile(r"^\S+:\d+:([PFE]):[^:\n]+:(\w+):\d+: (.*)$", re.MULTILINE)
CHECK_SKIP = re.compile(r"^SKIPPED (\w+?)(?:_fn)?: (.*)$", re.MULTILINE)
TAP_RESULT = re.compile(r"^(ok|not ok) \d+ (?:- )?(.*?)( # (?i:SKIP).*)?$", re.MULTILINE)


def outcomes(result: str, output: str) -> list[tuple[str, str]]:
    """The outcome and description of each test that one program ran."""
    skips = dict(CHECK_SKIP.findall(output))
    found = []
    for mark, name, message in CHECK_RESULT.findall(output):
        if mark != "P":
            found.append(("failed", f"{name}: {message}"))
        elif name in skips:
            found.append(("skipped", f"{name}: {skips[name]}"))
        else:
            found.append(("passed", name))
    for mark, name, skip in TAP_RESULT.findall(output):
        found.append(("failed" if mark != "ok" else "skipped" if skip else "passed", name + skip))
    whole = {"OK": "passed", "SKIP": "skipped"}.get(result, "failed")
    if not found or (whole == "failed" and all(kind != "failed" for kind, _ in found)):
        last_line = output.strip().rpartition("\n")[2]
        found.append((whole, f"{result}: {last_line}"))
    return found


def main(logs: list[str]) -> int:
    counts: Counter[str] = Counter()
    for log in map(Path, logs):
        for line in log.read_text(encoding="utf-8").splitlines():
            program = json.loads(line)
            for kind, description in outcomes(program["result"], program.get("stdout", "")):
                counts[kind] += 1
                if kind != "passed":
                    print(f"{kind} in {log.parts[0]}, {program['name']}: {description}")
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 0 if counts and not counts["failed"] else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
