"""Imports each job's file with Blender's usual importers. The protocol is in __init__.py."""

import json
import math
import sys
import traceback
from pathlib import Path
from typing import Any

import bpy


def load(file: str, rate: float) -> int:
    """Returns the frame that time 0 lands on."""
    bpy.data.batch_remove(
        [*bpy.data.objects, *bpy.data.meshes, *bpy.data.armatures, *bpy.data.actions]
    )
    render = bpy.context.scene.render
    render.fps, render.fps_base = round(rate), 1
    if file.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=file)
        if not math.isclose(render.fps / render.fps_base, rate, rel_tol=1e-6):
            raise ValueError(f"the scene runs at {render.fps / render.fps_base} fps, not {rate}")
        return 1
    if file.endswith(".bvh"):
        bpy.ops.import_anim.bvh(
            filepath=file, axis_forward="-Z", axis_up="Y", rotate_mode="QUATERNION"
        )
        return 1
    bpy.ops.import_scene.gltf(filepath=file, disable_bone_shape=True)
    return 0


def columns(matrix: Any) -> list[float]:
    return [number for column in matrix.col for number in column]


def observe(file: str, rate: float, times: list[float]) -> dict[str, Any]:
    first_frame = load(file, rate)
    scene = bpy.context.scene
    armatures = [item for item in scene.objects if item.type == "ARMATURE"]
    bones = [bone for armature in armatures for bone in armature.pose.bones]
    places = {bone: place for place, bone in enumerate(bones)}
    shapes = [shape for mesh in bpy.data.meshes if mesh.shape_keys for shape in targets(mesh)]
    # A BVH file has a row for each frame. The others are placed by time, at the whole rate.
    is_bvh = file.endswith(".bvh")
    frames_per_second = rate if is_bvh else scene.render.fps
    matrices, weights = [], []
    for time in times:
        frame = round(first_frame + time * frames_per_second, 6)
        scene.frame_set(int(frame), subframe=frame % 1)
        pose = [bone.id_data.matrix_world @ bone.matrix for bone in bones]
        if is_bvh:
            # The importer aims each bone at its children, where the file has no rotation.
            aims = [bone.bone.matrix_local.to_3x3().to_4x4() for bone in bones]
            pose = [matrix @ aim.inverted() for matrix, aim in zip(pose, aims, strict=True)]
        matrices.append([columns(matrix) for matrix in pose])
        weights.append({shape.name: shape.value for shape in shapes})
    return {
        "skeletons": [columns(armature.matrix_world) for armature in armatures],
        "names": [bone.name for bone in bones],
        "parents": [places.get(bone.parent, -1) for bone in bones],
        "matrices": matrices,
        "curves": {name: [key[name] for key in weights] for name in weights[0]},
    }


def targets(mesh: Any) -> list[Any]:
    return mesh.shape_keys.key_blocks[1:]


for job in json.loads(Path(sys.argv[1]).read_text()):
    try:
        seen = observe(job["file"], job["rate"], job["times"])
    except (RuntimeError, ValueError):
        seen = {"error": traceback.format_exc()}
    Path(job["result"]).write_text(json.dumps(seen))
