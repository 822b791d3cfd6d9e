"""Files that one importer does not read properly. docs/checked-importers.md shows why."""

from fnmatch import fnmatch

# The importer, the files, and the reason.
LEFT_OUT: list[tuple[str, list[str], str]] = [
    ("Blender", ["Dragon-0.glb"], "it misses the original file's wing tips by as much"),
    (
        "Blender",
        ["AnimatedMorphCube.fbx", "RecursiveSkeletons.fbx"],
        "it drops the scale of a bind pose; see the file made with --for blender",
    ),
]


def reason_to_leave_out(importer: str, file: str) -> str | None:
    for name, patterns, reason in LEFT_OUT:
        if name == importer and any(fnmatch(file, pattern) for pattern in patterns):
            return reason
    return None
