#!/usr/bin/env python3
"""Write the reference page and the typed C++ functions from the registry of operations."""

import argparse
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
WIDTH = 100
GENERATED = re.compile(
    r"(Generated from the registry[^\n]*\n).*?(?=^[^\n]*End of the gen)", re.DOTALL | re.MULTILINE
)

Description = dict[str, Any]


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def default_of(attribute: Description) -> str:
    return "" if attribute["default"] is None else json.dumps(attribute["default"])


def reference_section(operation: Description) -> str:
    arguments = [
        [f"`{operand['name']}`", role + note, operand["meaning"]]
        for role in ("input", "output")
        for operand in operation[role + "s"]
        for note in ["" if operand["arity"] == "one" else f", {operand['arity']}"]
    ]
    for attribute in operation["attributes"]:
        need = f"default {default_of(attribute)}" if default_of(attribute) else "required"
        kind = f"{attribute['kind']}, {need}"
        arguments.append([f"`{attribute['name']}`", kind, attribute["meaning"]])
    candidates = [[f"`{each['name']}`", each["meaning"]] for each in operation["candidates"]]
    prose = [operation["summary"], *operation["details"].split("\n\n")]
    return "\n\n".join(
        [
            f"### {operation['name']}",
            *(textwrap.fill(paragraph, WIDTH) for paragraph in prose),
            table(["Argument", "Kind", "Meaning"], arguments),
            table(["Candidate, best first", "Uses"], candidates),
        ]
    )


def typed_function(operation: Description) -> str:
    name, attributes = operation["name"], operation["attributes"]
    parameters = ["const Stream& stream"]
    parameters += [
        f"const TensorView& {x['name']}" for x in operation["inputs"] + operation["outputs"]
    ]
    for attribute in attributes:
        default = f" = {default_of(attribute)}" if default_of(attribute) else ""
        parameters.append(f"const Value& {attribute['name']}{default}")

    opening = f"inline void {name}("
    # Lines break between parameters only, as clang-format breaks them.
    unbroken = " ".join(parameter.replace(" ", "\0") + "," for parameter in parameters)
    signature = textwrap.fill(
        opening + unbroken[:-1] + ")\0{", WIDTH, subsequent_indent=" " * len(opening)
    ).replace("\0", " ")
    lists = [[operand["name"] for operand in operation[role]] for role in ("inputs", "outputs")]
    lists.append([f'{{"{each["name"]}", {each["name"]}}}' for each in attributes])
    call = ", ".join([f'"{name}"', *("{" + ", ".join(items) + "}" for items in lists)])
    return f"/// {operation['summary']}\n{signature}\n  run(stream, {{{call}}});\n}}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenon", help="the built program, such as build/bin/tenon")
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    options = parser.parse_args()
    listing = subprocess.check_output([options.tenon, "op", "--list", "--json"])
    operations = json.loads(listing)["operations"]

    status = 0
    for name, describe in [
        ("docs/operations.md", reference_section),
        ("kernels/include/tenon/kernels/operations.hpp", typed_function),
    ]:
        old = (ROOT / name).read_text()
        part = GENERATED.search(old)
        if part is None:
            sys.exit(f"{name} has lost the comments around its generated part")
        body = "".join(f"\n{describe(operation)}\n" for operation in operations)
        new = f"{old[: part.end(1)]}{body}\n{old[part.end() :]}"
        if new != old and options.check:
            print(
                f"{name} is out of date: run kernels/generate.py {options.tenon}", file=sys.stderr
            )
            status = 1
        elif new != old:
            (ROOT / name).write_text(new)
    return status


if __name__ == "__main__":
    sys.exit(main())
