#!/usr/bin/env python3
"""A compiler launcher that copies an object from TENON_BUILD_DIR, if the same command made it."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

FINISHED = os.environ["TENON_BUILD_DIR"]


def as_in_finished_build(text):
    return text.replace(os.getcwd(), FINISHED)


def essence(command):
    """Without the options for warnings and dependency files, which leave the object as it is."""
    return [
        word
        for before, word in zip(["", *command], command, strict=False)
        if not word.startswith(("-W", "-M")) and before not in ("-MT", "-MF")
    ]


def was_run(command):
    source = command[command.index("-c") + 1]
    twin = as_in_finished_build(source)
    entries = json.loads(Path(FINISHED, "compile_commands.json").read_text())
    known = [essence(shlex.split(each["command"])) for each in entries if each["file"] == twin]
    if essence([as_in_finished_build(word) for word in command]) not in known:
        return False
    # Each build generates some sources of its own.
    return Path(source).read_bytes() == Path(twin).read_bytes()


def main(command):
    output = command[command.index("-o") + 1]
    if was_run(command):
        shutil.copyfile(Path(FINISHED, output), output)
    else:
        os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
