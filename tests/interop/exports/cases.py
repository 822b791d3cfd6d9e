"""What is converted, with which options, and what the result must hold."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from importers import Tools, convert_with_sdk
from motion import Y_UP, Array, Motion
from truth import takes
from truth.bvh import Bvh
from truth.gltf import Gltf

FORMATS = ("npz", "glb", "fbx", "bvh")
ENGINES = ("unreal", "unity", "godot", "blender")


@dataclass(frozen=True)
class Case:
    name: str
    source: Path
    # The right poses at some times, of at least every bone.
    truth: Callable[[Array], Motion]
    duration: float
    # The names that must be bones. Others of the truth's nodes may be.
    joints: list[str]
    options: dict[str, str] = field(default_factory=dict)
    formats: tuple[str, ...] = FORMATS
    # The source's keys, where only they are to be compared.
    keys: Array | None = None
    # A rate whose frames take in the source's keys.
    fine_rate: float | None = None


def bvh_file(path: Path) -> Bvh:
    return Bvh(path, positions_add=path.name == "makehuman_benchmark.bvh")


def bvh_cases(corpus: Path) -> Iterator[Case]:
    for path in sorted(corpus.glob("bvh/*.bvh")):
        bvh = bvh_file(path)
        # Frame times are written with few digits.
        rate = 120000 / 1001 if bvh.frame_time == 0.008342 else round(1 / bvh.frame_time)

        def truth(times: Array, bvh: Bvh = bvh, rate: float = rate) -> Motion:
            return bvh.at(times * rate).in_axes(Y_UP, Y_UP, 0.01)

        case = Case(path.stem, path, truth, (len(bvh.rotations) - 1) / rate, bvh.names)
        yield case
        if rate % 1:
            yield replace(case, name=f"{path.stem}-60fps", options={"--fps": "60"})


def gltf_file(path: Path) -> Gltf:
    gltf = Gltf(path)
    gltf.names[:] = [name or f"node_{index}" for index, name in enumerate(gltf.names)]
    return gltf


def gltf_cases(corpus: Path) -> Iterator[Case]:
    paths = sorted(p for p in corpus.glob("gltf/**/*") if p.suffix in (".glb", ".gltf", ".vrma"))
    for path in paths:
        gltf = gltf_file(path)
        joints = [gltf.names[joint] for joint in gltf.joints]
        if not gltf.clips:
            yield Case(path.stem, path, gltf.at, 0.0, joints)
        for clip in range(len(gltf.clips)):
            name = f"{path.stem}-{clip}" if len(gltf.clips) > 1 else path.stem
            keys, options = np.append(0, gltf.key_times(clip)), {"--clip": str(clip)}
            case = Case(name, path, partial(gltf.at, clip=clip), keys[-1], joints, options)
            case = replace(case, keys=keys, fine_rate=120)
            yield case
            if name in ("Fox-1", "RiggedFigure"):
                onto = {**options, "--rig": str(path)}
                yield replace(case, name=f"{name}-rig", options=onto, formats=("glb",))
            if np.abs(gltf.rest("scale") - 1).max() > 0.01:
                options = {**options, "--for": "blender"}
                yield replace(case, name=f"{name}-for-blender", options=options, formats=("fbx",))


def centimetres_per_unit(fbx: Path) -> float:
    pattern = rb'UnitScaleFactor(?:", "double", "Number", "",([\d.]+)|.{27}D(.{8}))'
    text, binary = re.findall(pattern, fbx.read_bytes(), re.DOTALL)[0]
    return float(text or np.frombuffer(binary, "<f8")[0])


def as_the_sdk_read(gltf: Gltf, clip: int, centimetres: float, times: Array) -> Motion:
    """Without the scale that converts the unit, or the weights, which are not the channels'."""
    with np.errstate(invalid="ignore"):
        motion = gltf.at(times, clip)
    motion.matrices[..., :3, :3] /= centimetres
    return replace(motion, curves={})


def fbx_cases(corpus: Path, tools: Tools, folder: Path) -> Iterator[Case]:
    """Autodesk's SDK gives the right poses, so these check posetape's FBX reader too."""
    for path in sorted(corpus.glob("fbx/*.fbx")):
        gltf, log = convert_with_sdk(tools, path, folder / f"{path.stem}.sdk.glb", 24)
        joints = [gltf.names[joint] for joint in gltf.joints]
        for clip, name in enumerate(re.findall(r"^Animation (.*): \[", log, re.MULTILINE)):
            # FBX2glTF discards the scale of joints that compensate for their parent's.
            if path.stem.startswith("maya_game_sausage") and name == "deform":
                continue
            # It also ends a clip at its last key, however long the take says it is.
            keys = np.round(gltf.key_times(clip) * 24) / 24
            options = {"--clip": name, "--to": str(keys[-1])}
            truth = partial(as_the_sdk_read, gltf, clip, centimetres_per_unit(path))
            yield Case(f"{path.stem}-{clip}", path, truth, keys[-1], joints, options, keys=keys)


def record(take: takes.Take, tools: Tools, folder: Path) -> Case:
    """Pushes the take through shared memory from one process, and seals it in another."""
    script, drops, out = (folder / f"{take.name}.{part}" for part in ("json", "drops", "takes"))
    script.write_text(json.dumps(take.script()))
    subprocess.run([tools.push_take, script, drops], check=True)
    seal = [tools.posetape, "daemon", "--once", "--drops", str(drops), "--out", str(out)]
    subprocess.run(seal, check=True, capture_output=True)
    (sequence,) = out.glob("*.ptape")
    joints = [name for subject in take.subjects for name in subject.names]
    case = Case(take.name, sequence, take.at, takes.TIMES[-1], joints)
    return replace(case, fine_rate=takes.STEPS_PER_SECOND)


def take_cases(corpus: Path, tools: Tools, folder: Path) -> Iterator[Case]:
    def variant(case: Case, *options: str) -> Case:
        name = "-".join([case.name, *(option.strip("-") for option in options)])
        return replace(case, name=name, options=dict(zip(options[::2], options[1::2], strict=True)))

    for engine, is_unreal in (("unreal", True), ("unity", False)):
        plain = record(takes.Take(engine, is_unreal, [takes.body(is_unreal)]), tools, folder)
        yield replace(plain, formats=(*FORMATS, "gltf"))
        yield variant(plain, "--fps", "29.97")

        take = takes.Take(f"{engine}-scaled", is_unreal, [takes.scaled(is_unreal)])
        scaled = record(take, tools, folder)
        yield scaled
        yield from (variant(scaled, "--for", target) for target in ENGINES)
        for root in ("world", "none"):
            yield replace(variant(scaled, "--root", root), truth=partial(take.at, root=root))
        trimmed = variant(scaled, "--from", "0.5", "--to", "1.5")
        yield replace(trimmed, truth=partial(take.at, start=0.5), duration=1.0)

    mirrored = record(takes.Take("mirrored", False, [takes.mirrored()]), tools, folder)
    # BVH has no scale, and so no mirror.
    yield replace(mirrored, formats=("npz", "glb", "fbx"))
    yield record(takes.Take("props", True, [takes.body(True), takes.prop(True)]), tools, folder)
    yield record(takes.Take("twins", False, [takes.body(False), takes.twin(False)]), tools, folder)

    model = corpus / "gltf/Sintel.glb"
    wearer = record(takes.Take("sintel-rig", True, [takes.wearing(Gltf(model))]), tools, folder)
    yield replace(wearer, options={"--rig": str(model)}, formats=("glb",))


def all_cases(corpus: Path, tools: Tools, folder: Path) -> list[Case]:
    return [
        *bvh_cases(corpus),
        *gltf_cases(corpus),
        *fbx_cases(corpus, tools, folder),
        *take_cases(corpus, tools, folder),
    ]


def published_error(corpus: Path) -> float:
    """How far the NumPy readers stray from the corpus's positions, as a part of a scene's size."""
    table = np.genfromtxt(corpus / "expected.csv", str, delimiter=",", skip_header=1)
    worst = 0.0
    for file in np.unique(table[:, 0]):
        path, rows = corpus / file, table[table[:, 0] == file]
        reader = bvh_file(path) if path.suffix == ".bvh" else gltf_file(path)
        size = max(np.abs(rows[:, 5:].astype(float)).max(), 1e-9)
        for clip, frame, time in np.unique(rows[:, 1:4], axis=0):
            when = np.array([float(frame or time)])
            pose = reader.at(when) if isinstance(reader, Bvh) else reader.at(when, int(clip))
            for bone, *position in rows[(rows[:, 1:4] == [clip, frame, time]).all(1), 4:]:
                found = pose.matrices[0, pose.names.index(bone), :3, 3]
                worst = max(worst, np.abs(found - np.array(position, float)).max() / size)
    return worst
