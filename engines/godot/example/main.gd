extends Node3D
## Records the walker for three seconds, then plays the take on its twin.

@onready var recorder: PosetapeRecorder = $Walker/PosetapeRecorder
@onready var player: AnimationPlayer = $Twin/AnimationPlayer


func _ready() -> void:
	$Walker.stepped.connect(func() -> void: recorder.marker_on($Walker, "footstep"))
	await get_tree().create_timer(3.0).timeout
	recorder.stop()

	var path: String = await recorder.finished
	print("Recorded ", path)
	player.add_animation_library("take", PosetapeLoader.load_library(path, {"loop": true}))
	player.play("take/Walker")
	print("Playing %.1f s on the twin" % player.current_animation_length)
