extends "res://stage.gd"
## Characters that move and play an animation for a second, and then fall as ragdolls.


func run() -> void:
	var ground: StaticBody3D = StaticBody3D.new()
	ground.position.y = -0.2
	_add_shape(ground, WorldBoundaryShape3D.new())
	level.add_child(ground)
	var cast: Array[Node3D] = []
	for model: String in given.models:
		cast.append(character(model, model))
		level.add_child(cast[-1])
		_add_ragdoll(skeleton_of(cast[-1]))
	var recorder: PosetapeRecorder = record("ragdoll")
	for frame: int in 150:
		for node: Node3D in cast:
			if frame < 60:
				node.position = Vector3(frame * 0.02, frame * 0.01, 0)
				node.rotation.y = frame * 0.02
			if not node.has_node("AnimationPlayer"):
				wave(skeleton_of(node), frame)
			if frame == 60:
				skeleton_of(node).get_node("Ragdoll").physical_bones_start_simulation()
		await process_frame
	await finish(recorder)


func _add_shape(body: PhysicsBody3D, shape: Shape3D) -> void:
	var collision: CollisionShape3D = CollisionShape3D.new()
	collision.shape = shape
	body.add_child(collision)


func _add_ragdoll(skeleton: Skeleton3D) -> void:
	var simulator: PhysicalBoneSimulator3D = PhysicalBoneSimulator3D.new()
	simulator.name = "Ragdoll"
	skeleton.add_child(simulator)
	var ball: SphereShape3D = SphereShape3D.new()
	ball.radius = 0.05
	for bone: int in skeleton.get_bone_count():
		var body: PhysicalBone3D = PhysicalBone3D.new()
		body.set("bone_name", skeleton.get_bone_name(bone))
		body.joint_type = PhysicalBone3D.JOINT_TYPE_PIN
		body.angular_damp = 5.0
		body.collision_layer = 2
		_add_shape(body, ball)
		simulator.add_child(body)
