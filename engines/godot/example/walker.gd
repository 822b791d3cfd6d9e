extends Node3D
## A figure of boxes that builds its own skeleton, and walks in a circle.

signal stepped

const STEPS_A_SECOND: float = 2.0
## Name, parent, offset from the parent, the box's height (downward if negative), and swing.
const BONES: Array[Array] = [
	["hips", -1, Vector3(0, 0.9, 0), 0.55, 0.0],
	["head", 0, Vector3(0, 0.6, 0), 0.2, 0.05],
	["arm_l", 0, Vector3(0.16, 0.5, 0), -0.55, -0.5],
	["arm_r", 0, Vector3(-0.16, 0.5, 0), -0.55, 0.5],
	["leg_l", 0, Vector3(0.08, 0, 0), -0.9, 0.4],
	["leg_r", 0, Vector3(-0.08, 0, 0), -0.9, -0.4],
]

@export var walks: bool = true

var _steps: float = 0.0

@onready var _skeleton: Skeleton3D = $Skeleton3D


func _ready() -> void:
	for bone: Array in BONES:
		var index: int = _skeleton.add_bone(bone[0])
		_skeleton.set_bone_parent(index, bone[1])
		_skeleton.set_bone_rest(index, Transform3D(Basis.IDENTITY, bone[2]))
		_attach_box(bone[0], bone[3])
	_skeleton.reset_bone_poses()
	set_process(walks)


func _process(delta: float) -> void:
	var before: int = floori(_steps)
	_steps += STEPS_A_SECOND * delta
	if floori(_steps) > before:
		stepped.emit()
	rotate_y(delta)
	translate(Vector3.BACK * 1.2 * delta)
	for index: int in BONES.size():
		var angle: float = BONES[index][4] * cos(_steps * PI)
		_skeleton.set_bone_pose_rotation(index, Quaternion(Vector3.RIGHT, angle))


func _attach_box(bone_name: String, height: float) -> void:
	var box: BoxMesh = BoxMesh.new()
	box.size = Vector3(0.12, absf(height), 0.12)
	var instance: MeshInstance3D = MeshInstance3D.new()
	instance.mesh = box
	instance.position.y = height / 2.0
	var attachment: BoneAttachment3D = BoneAttachment3D.new()
	attachment.bone_name = bone_name
	attachment.add_child(instance)
	_skeleton.add_child(attachment)
