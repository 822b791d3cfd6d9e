"""Takes as a game would push them, and the world poses that follow from the engine's rules."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from motion import (
    UNITY,
    UNREAL,
    Array,
    Motion,
    about,
    between,
    matrix,
    parents_first,
    product,
    slerp,
    to_world,
)

from truth.gltf import Gltf

# Frames last from 4 to 200 ms. Each is a whole number of these steps, for importers that resample.
STEPS_PER_SECOND = 240
FRAME_STEPS = [4, 4, 5, 3, 4, 8, 1, 7, 4, 4, 48, 4, 6, 2, 4, 4, 3, 5] * 4
TIMES = np.cumsum([0, *FRAME_STEPS]) / STEPS_PER_SECOND
GAME_TIME = 8 * 3600.0

# Children come before parents, and some names are hard on importers.
BODY = [
    ("hand.L", "左腕"),
    ("左腕", "spine_02"),
    ("head", "spine_02"),
    ("root", None),
    ("pelvis", "root"),
    ("spine_01", "pelvis"),
    ("spine_02", "spine_01"),
    ("Bip01 L Thigh", "pelvis"),
    ("Model:Calf", "Bip01 L Thigh"),
    ("foot", "Model:Calf"),
    ("spinner", "root"),
]


def split(transforms: Array) -> tuple[Array, Array, Array]:
    """A transform is ten numbers: translation, rotation and scale."""
    return transforms[..., :3], transforms[..., 3:7], transforms[..., 7:]


def join(translation: Array, rotation: Array, scale: Array) -> Array:
    return np.concatenate([translation, rotation, scale], -1)


def blend(transforms: Array, times: Array) -> Array:
    before, after, weight = between(TIMES, times)
    weight = weight.reshape(-1, *[1] * (transforms.ndim - 1))
    start, end = transforms[before], transforms[after]
    blended: Array = start + (end - start) * weight
    blended[..., 3:7] = slerp(start[..., 3:7], end[..., 3:7], weight)
    return blended


def unreal_product(a: Array, b: Array) -> Array:
    """`FTransform`'s A * B, which applies A first and never shears."""
    (translation, rotation, scale), (_, turn, stretch) = split(a), split(b)
    frame = matrix(*split(b))
    moved = (frame[..., :3, :3] @ translation[..., None])[..., 0] + frame[..., :3, 3]
    return join(moved, product(turn, rotation), scale * stretch)


@dataclass
class Subject:
    name: str
    names: list[str]
    parents: list[int]
    rest: Array
    poses: Array
    placements: Array
    curves: dict[str, Array] = field(default_factory=dict)

    def unreal_component_space(self, local: Array) -> Array:
        component = local.copy()
        for bone in parents_first(self.parents):
            if self.parents[bone] >= 0:
                component[:, bone] = unreal_product(
                    local[:, bone], component[:, self.parents[bone]]
                )
        return component


@dataclass
class Take:
    name: str
    is_unreal: bool
    subjects: list[Subject]

    def script(self) -> dict[str, Any]:
        """What the `push_take` example plays: component space for Unreal, local for Unity."""
        return {
            "name": self.name,
            "engine": "unreal" if self.is_unreal else "unity",
            "times": (GAME_TIME + TIMES).tolist(),
            "subjects": [
                {
                    "name": s.name,
                    "bones": list(zip(s.names, s.parents, s.rest.tolist(), strict=True)),
                    "poses": (
                        s.unreal_component_space(s.poses) if self.is_unreal else s.poses
                    ).tolist(),
                    "placements": s.placements.tolist(),
                    "curves": {name: values.tolist() for name, values in s.curves.items()},
                }
                for s in self.subjects
            ],
        }

    def at(self, times: Array, root: str = "relative", start: float = 0.0) -> Motion:
        names: list[str] = []
        parents: list[int] = []
        curves, matrices = {}, []
        for subject in self.subjects:
            parents += [parent + len(names) if parent >= 0 else -1 for parent in subject.parents]
            names += subject.names
            matrices.append(self.world(subject, start + times, root, start))
            for name, values in subject.curves.items():
                curves[name] = np.interp(start + times, TIMES, values)
        axes, unit = (UNREAL, 0.01) if self.is_unreal else (UNITY, 1.0)
        motion = Motion(names, parents, np.concatenate(matrices, 1), curves, self.is_unreal)
        return motion.in_axes(axes, axes, unit)

    def world(self, subject: Subject, times: Array, root: str, start: float) -> Array:
        local = blend(subject.poses, times)
        if self.is_unreal:
            component = matrix(*split(subject.unreal_component_space(local)))
        else:
            component = to_world(matrix(*split(local)), subject.parents)
        # Placements scale evenly, so both engines' rules agree with the matrices'.
        now = matrix(*split(blend(subject.placements, times)))[:, None]
        first = matrix(*split(blend(subject.placements, np.array([start]))))
        motion = {"world": now, "relative": np.linalg.inv(first) @ now, "none": np.eye(4)}[root]
        return motion @ component


def wave(hertz: float, phase: float = 0.0) -> Array:
    return np.sin(2 * np.pi * hertz * TIMES + phase)


def sway(rest: Array, degrees: float) -> Array:
    """Each bone turns about an axis of its own."""
    poses = np.tile(rest, (len(TIMES), 1, 1))
    for bone in range(len(rest)):
        axis = np.array([np.cos(bone), np.sin(2 * bone), 0.5])
        poses[:, bone, 3:7] = product(rest[bone, 3:7], about(axis, degrees * wave(0.7, bone)))
    return poses


def walk(is_unreal: bool, metres_out: float, scale: float = 1.0) -> Array:
    """The mesh starts at yaw -90°, and its actor walks along a curve."""
    metre, up = (100.0, np.eye(3)[2]) if is_unreal else (1.0, np.eye(3)[1])
    across = np.cross(up, [1.0, 0, 0])
    path = np.outer(metres_out + 1.4 * TIMES, [1.0, 0, 0]) + np.outer(0.3 * TIMES**2, across)
    return join(path * metre, about(up, -90 + 50 * TIMES), np.full((len(TIMES), 3), scale))


def body(is_unreal: bool, name: str = "hero", metres_out: float = 10_000.0) -> Subject:
    metre = 100.0 if is_unreal else 1.0
    names = [bone for bone, _ in BODY]
    parents = [names.index(parent) if parent else -1 for _, parent in BODY]
    index = np.arange(len(names), dtype=np.float64)
    offsets = np.stack([0.2 + index / 80, np.sin(index) / 10, np.cos(3 * index) / 8], -1) * metre
    rest = join(offsets, about(np.array([1.0, 2, 3]), 37 * index), np.ones((len(names), 3)))
    rest[names.index("root")] = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]
    poses = sway(rest, 35)
    poses[:, names.index("root"), 0] = 0.5 * metre * TIMES
    poses[:, names.index("pelvis"), 2] += 0.05 * metre * wave(2)
    # Through ±180°, and through gimbal lock in any order of Euler angles.
    poses[:, names.index("spinner"), 3:7] = about(np.eye(3)[1], 360 * TIMES)
    poses[:, names.index("head"), 3:7] = about(np.eye(3)[2], -360 * TIMES)
    poses[:, names.index("foot"), 3:7] = about(np.eye(3)[0], 360 * TIMES)
    poses[1::2, names.index("pelvis"), 3:7] *= -1
    curves = {"jawOpen": 0.5 + wave(1.5) / 2, "blink L": wave(0.4) ** 2}
    return Subject(name, names, parents, rest, poses, walk(is_unreal, metres_out), curves)


def scaled(is_unreal: bool) -> Subject:
    subject = body(is_unreal, metres_out=12)
    subject.placements = walk(is_unreal, 12, scale=1.25)
    scales = subject.poses[..., 7:]
    scales[:, subject.names.index("pelvis")] = (1.1 + 0.2 * wave(0.5))[:, None]
    scales[:, subject.names.index("spine_01"), 0] = 1.3 + 0.25 * wave(0.9)
    scales[:, subject.names.index("spine_01"), 2] = 0.8
    scales[:, subject.names.index("hand.L")] = [2, 0.5, 1]
    return subject


def mirrored() -> Subject:
    subject = body(is_unreal=False)
    subject.poses[:, subject.names.index("Bip01 L Thigh"), 7] = -1
    return subject


def prop(is_unreal: bool) -> Subject:
    rest = np.array([[0.0, 0, 0, 0, 0, 0, 1, 1, 1, 1]])
    return Subject("camera", ["lens"], [-1], rest, sway(rest, 80), walk(is_unreal, -3))


def twin(is_unreal: bool) -> Subject:
    subject = body(is_unreal, "twin")
    subject.poses, subject.curves = subject.poses[::-1], {}
    return subject


def wearing(model: Gltf) -> Subject:
    """The model's own skeleton and morph targets, as Unreal would import and play them."""
    rest = join(*(model.rest(part) for part in ("translation", "rotation", "scale")))[model.joints]
    rest = rest[:, [0, 2, 1, 3, 5, 4, 6, 7, 9, 8]] * [100, 100, 100, -1, -1, -1, 1, 1, 1, 1]
    bones = model.at(np.zeros(1), None).only(model.joints)
    face = next(index for index, node in enumerate(model.nodes) if "mesh" in node)
    curves = {name: wave(0.6, n) ** 2 for n, name in enumerate(model.morph_names(face)[:3])}
    return Subject("hero", bones.names, bones.parents, rest, sway(rest, 15), walk(True, 5), curves)
