"""Runs clang-tidy on every translation unit of a build that holds the project's own code."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def units(build: Path) -> list[Path]:
    """A file that several targets compile is checked once. Generated files are left out."""
    commands = json.loads((build / "compile_commands.json").read_text())
    first_commands = {Path(command["file"]): command for command in reversed(commands)}
    (build / "tidy").mkdir(exist_ok=True)
    (build / "tidy/compile_commands.json").write_text(json.dumps(list(first_commands.values())))
    return [
        file
        for file in first_commands
        if file.parent.name == "Unity" or not file.is_relative_to(build)
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang_tidy")
    parser.add_argument("build", type=Path)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    command = [arguments.clang_tidy, "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]

    def is_clean(unit: Path) -> bool:
        result = subprocess.run(
            [*command, "-p", build / "tidy", unit], capture_output=True, text=True, check=False
        )
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(is_clean, units(build)))
    print(f"clang-tidy: {sum(verdicts)} of {len(verdicts)} translation units are clean")
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
