"""World poses of every node of a glTF file, as its specification defines them."""

import base64
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from motion import Array, Motion, between, matrix, slerp, to_world

WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
AT_REST = {"translation": [0.0, 0, 0], "rotation": [0.0, 0, 0, 1], "scale": [1.0, 1, 1]}


class Gltf:
    def __init__(self, path: Path) -> None:
        data, self.binary = path.read_bytes(), b""
        if data.startswith(b"glTF"):
            (length,) = struct.unpack_from("<I", data, 12)
            data, self.binary = data[20 : 20 + length], data[28 + length :]
        self.folder = path.parent
        self.json: dict[str, Any] = json.loads(data)
        self.nodes: list[dict[str, Any]] = self.json["nodes"]
        self.names = [node.get("name", "") for node in self.nodes]
        self.parents = [-1] * len(self.nodes)
        for index, node in enumerate(self.nodes):
            for child in node.get("children", []):
                self.parents[child] = index
        self.skins: list[dict[str, Any]] = self.json.get("skins", [])
        self.joints = sorted({joint for skin in self.skins for joint in skin["joints"]})
        self.clips: list[dict[str, Any]] = self.json.get("animations", [])

    def floats(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        width = WIDTHS[accessor["type"]]
        if accessor["componentType"] != 5126 or "sparse" in accessor:
            raise ValueError(f"accessor {index} does not hold plain floats")
        data, uri = self.binary, self.json["buffers"][view["buffer"]].get("uri")
        if uri and uri.startswith("data:"):
            data = base64.b64decode(uri.split(",")[1])
        elif uri:
            data = (self.folder / uri).read_bytes()
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", 4 * width), 4)
        values: Array = np.ndarray((accessor["count"], width), "<f4", data, start, strides)
        return values.astype(np.float64)

    def key_times(self, clip: int = 0) -> Array:
        inputs = {sampler["input"] for sampler in self.clips[clip]["samplers"]}
        return np.unique(np.concatenate([self.floats(index) for index in inputs]))

    def morph_names(self, node: int) -> list[str]:
        mesh = self.json["meshes"][self.nodes[node]["mesh"]]
        targets = mesh["primitives"][0].get("targets", [])
        names = [f"morph_{index}" for index in range(len(targets))]
        if self.json["asset"].get("generator", "").startswith("FBX2glTF"):
            names = [self.json["accessors"][target["POSITION"]]["name"] for target in targets]
        return mesh.get("extras", {}).get("targetNames", names)

    def rest(self, part: str) -> Array:
        return np.array([node.get(part, AT_REST[part]) for node in self.nodes], dtype=np.float64)

    def at(self, times: Array, clip: int | None = 0) -> Motion:
        """With no clip, the rest pose."""
        parts = {part: np.tile(self.rest(part), (len(times), 1, 1)) for part in AT_REST}
        curves: dict[str, Array] = {}
        animation = self.clips[clip] if self.clips and clip is not None else {}
        for channel in animation.get("channels", []):
            node, part = channel["target"]["node"], channel["target"]["path"]
            values = self.sample(animation["samplers"][channel["sampler"]], times, part)
            if part == "weights":
                curves.update(zip(self.morph_names(node), values.T, strict=True))
            else:
                parts[part][:, node] = values
        local = matrix(**parts)
        for index, fields in enumerate(self.nodes):
            if "matrix" in fields:
                local[:, index] = np.reshape(fields["matrix"], (4, 4)).T
        return Motion(self.names, self.parents, to_world(local, self.parents), curves)

    def sample(self, sampler: dict[str, Any], times: Array, part: str) -> Array:
        keys, values = self.floats(sampler["input"])[:, 0], self.floats(sampler["output"])
        before, after, weight = between(keys, times)
        t, kind = weight[:, None], sampler.get("interpolation", "LINEAR")
        if kind == "CUBICSPLINE":
            into, value, out = np.moveaxis(values.reshape(len(keys), 3, -1), 1, 0)
            span = (keys[after] - keys[before])[:, None]
            ease = t * t * (3 - 2 * t)
            bend = span * t * (1 - t) * ((1 - t) * out[before] - t * into[after])
            return value[before] * (1 - ease) + value[after] * ease + bend
        values = values.reshape(len(keys), -1)
        if kind == "STEP":
            return values[before]
        if part == "rotation":
            return slerp(values[before], values[after], t)
        return values[before] * (1 - t) + values[after] * t
