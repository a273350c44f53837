"""Fails if a crate uses one that is not in a row above its own, or if the modules of a crate form a cycle.

Cargo already forbids a cycle between crates. docs/architecture.md explains the rows.
"""

import graphlib
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROWS = [
    ["reference"],
    ["api", "sim"],
    ["base", "estimate"],
    ["cuda", "sandbox", "lab"],
    ["report", "cudart"],
    ["compile", "runner", "render"],
    ["engine"],
    ["cluster", "demo"],
    ["class"],
]
ROW_OF = {crate: number for number, row in enumerate(ROWS) for crate in row}
ROOT = Path(__file__).resolve().parent.parent
COMMENT_OR_STRING = re.compile(r'''//[^\n]*|r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])\'''', re.DOTALL)
USE = re.compile(r"\buse\s+([^;]+);")
RE_EXPORT = re.compile(r"\bpub(?:\(\w+\))? use\s+([^;]+);")
PATH = re.compile(r"(?<![\w:])[a-z_]\w*(?:::\w+)+")

Module = tuple[str, ...]


def misplaced_dependencies(manifest: Path) -> Iterator[str]:
    package = tomllib.loads(manifest.read_text())
    own = package["package"]["name"].removeprefix("parlab-")
    if own not in ROW_OF:
        yield f"{own} is in no row"
        return
    for name in package.get("dependencies", {}):
        other = name.removeprefix("parlab-")
        if other != name and ROW_OF.get(other, len(ROWS)) >= ROW_OF[own]:
            yield f"{own} uses {other}, which is not in a row above it"


def expand(tree: str) -> list[str]:
    """The paths of a `use`: `a::{b, c::{d}}` stands for `a::b` and `a::c::d`."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        paths = ",".join(group[1] + leaf.strip() for leaf in group[2].split(",") if leaf.strip())
        tree = tree[: group.start()] + paths + tree[group.end() :]
    return [path.split()[0] for path in tree.split(",") if path.strip()]


def code_of(file: Path) -> str:
    code = COMMENT_OR_STRING.sub(" ", file.read_text()).split("#[cfg(test)]\nmod tests {")[0]
    # In an inline module, `super` is the file itself.
    return code.replace("    use super::*;", "")


def defining_module(module: Module, path: str, code: dict[Module, str]) -> Module:
    """Where `path` leads from `module`, through any re-export. A path into another crate leads nowhere else."""
    parts = path.split("::")
    if parts[0] not in ("crate", "super") and (*module, parts[0]) not in code:
        return module
    for part in parts:
        if part in ("crate", "super"):
            module = module[:-1] if part == "super" else ()
        elif (*module, part) in code:
            module = (*module, part)
        else:
            exported = (path for tree in RE_EXPORT.findall(code[module]) for path in expand(tree))
            source = next((path for path in exported if path.endswith(f"::{part}")), None)
            return defining_module(module, source, code) if source else module
    return module


def used_modules(module: Module, code: dict[Module, str]) -> set[Module]:
    imports = [path for tree in USE.findall(code[module]) for path in expand(tree)]
    paths = imports + PATH.findall(USE.sub(" ", code[module]))
    return {defining_module(module, path, code) for path in paths} - {module}


def cycles(folder: Path) -> Iterator[str]:
    """Between files, and between folders that lie side by side. Importing from a parent that imports you is one."""
    code: dict[Module, str] = {}
    for file in sorted(folder.rglob("*.rs")):
        parts = file.relative_to(folder).with_suffix("").parts
        if parts[-1] not in ("tests", "testing"):
            code[parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts] = code_of(file)
    between_files: dict[Module, set[Module]] = {}
    between_siblings: dict[Module, set[Module]] = {}
    for module in code:
        for used in used_modules(module, code):
            between_files.setdefault(module, set()).add(used)
            parted = next((depth for depth, (a, b) in enumerate(zip(module, used, strict=False), 1) if a != b), None)
            if parted:
                between_siblings.setdefault(module[:parted], set()).add(used[:parted])
    for graph in (between_files, between_siblings):
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            names = ["::".join(module) or "crate" for module in reversed(error.args[1])]
            yield f"{folder.relative_to(ROOT)} has a cycle: {' -> '.join(names)}"


def main() -> int:
    manifests = [ROOT / "reference/Cargo.toml", *sorted(ROOT.glob("grader/*/Cargo.toml"))]
    folders = [manifest.with_name("src") for manifest in manifests] + [ROOT / "grader/mpi", ROOT / "grader/src"]
    faults = [fault for manifest in manifests for fault in misplaced_dependencies(manifest)]
    faults += [fault for folder in folders for fault in cycles(folder)]
    print(*faults, sep="\n", end="\n" if faults else "", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
