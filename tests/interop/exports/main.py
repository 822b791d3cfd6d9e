"""Converts every case, has each importer read the results, and prints a line for each check."""

import argparse
import os
import shutil
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from cases import Case, all_cases, published_error
from importers import IMPORTERS, Importer, Tools, validate
from left_out import reason_to_leave_out
from outputs import Output, convert
from verdict import Errors, Mismatch, judge


def report(what: str, fault: str | None) -> None:
    print(f"FAIL  {what}: {fault}" if fault else f"ok    {what}", flush=True)


def try_to_convert(case: Case, tools: Tools, folder: Path) -> list[Output] | str:
    try:
        return convert(case, tools, folder)
    except ValueError as error:
        return str(error)


def check_importer(importer: Importer, tools: Tools, outputs: list[Output]) -> list[str]:
    """Returns a line for each file, then the worst errors in each format."""
    lines, chosen = [], []
    for output in (output for output in outputs if output.format in importer.formats):
        if reason := reason_to_leave_out(importer.name, output.file.name):
            lines.append(f"out   {importer.name} on {output.file.name}: {reason}")
        else:
            chosen.append(output)
    jobs = [output.job(importer.name) for output in chosen]
    passed: dict[str, list[Errors]] = defaultdict(list)
    for output, job, seen in zip(chosen, jobs, importer.run(tools, jobs), strict=True):
        what = f"{importer.name} reads {output.file.name}"
        try:
            if isinstance(seen, str):
                raise Mismatch(seen)
            errors = judge(importer.name, output, job, seen)
        except Mismatch as fault:
            lines.append(f"FAIL  {what}: {fault}")
        else:
            passed[output.format].append(errors)
            measured = f"{errors.millimetres:.4f} mm, {errors.degrees:.4f}°"
            lines.append(f"ok    {what}: {len(job.times)} keys, {measured}")
    for extension, files in passed.items():
        millimetres, degrees = max(e.millimetres for e in files), max(e.degrees for e in files)
        measured = f"{len(files)} files, {millimetres:.4f} mm, {degrees:.4f}°"
        lines.append(f"worst {importer.name} on .{extension}: {measured}")
    return lines


def check_validity(tools: Tools, outputs: list[Output]) -> None:
    """A take on a rig may have the warnings that the rig came with, and no others."""
    rigs = {}
    for output in outputs:
        if rig := output.case.options.get("--rig"):
            rigs[output.file] = Path(shutil.copy(rig, output.file.with_suffix(".model.glb")))
    files = [*(output.file for output in outputs), *rigs.values()]
    faults = dict(zip(files, validate(tools, files), strict=True))
    for file in files[: len(outputs)]:
        inherited = faults[rigs[file]] if file in rigs else []
        new = [fault for fault in faults[file] if fault not in inherited]
        report(f"Khronos's validator passes {file.name}", ", ".join(new[:5]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for tool in ("posetape", "push-take", "godot", "node"):
        parser.add_argument(f"--{tool}", required=True)
    parser.add_argument("cases", nargs="*", default=["*"], help="patterns for the names of cases")
    given = parser.parse_args()
    tools = Tools(given.posetape, given.push_take, sys.executable, given.godot, Path(given.node))
    corpus, folder = Path(os.environ["POSETAPE_CORPUS"]), Path(os.environ["SCRATCH"]) / "files"
    folder.mkdir()

    error = published_error(corpus)
    report("the NumPy readers give the corpus's positions", None if error < 1e-5 else f"{error}")
    cases = all_cases(corpus, tools, folder)
    cases = [case for case in cases if any(fnmatch(case.name, name) for name in given.cases)]
    if not cases:
        parser.error("no case has such a name")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outputs: list[Output] = []
        results = pool.map(lambda case: try_to_convert(case, tools, folder), cases)
        for case, result in zip(cases, results, strict=True):
            report(f"posetape converts {case.name}", result if isinstance(result, str) else None)
            outputs += [] if isinstance(result, str) else result
        reports = pool.map(lambda importer: check_importer(importer, tools, outputs), IMPORTERS)
        check_validity(tools, [output for output in outputs if output.format in ("glb", "gltf")])
        for lines in reports:
            print(*lines, sep="\n", flush=True)


main()
