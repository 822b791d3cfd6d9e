extends SkeletonModifier3D
## A modifier, whose work shows only while `skeleton_updated` is being emitted.


func _process_modification() -> void:
	get_skeleton().set_bone_pose_rotation(1, Quaternion(Vector3.BACK, 1.0))
