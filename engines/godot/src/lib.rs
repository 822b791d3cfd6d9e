//! The posetape add-on for Godot 4: the node `PosetapeRecorder`, and an importer that makes an
//! `AnimationLibrary` of a `.ptape`.

mod import;
mod metadata;
mod record;

use godot::init::InitStage;
use godot::prelude::*;

struct Posetape;

// SAFETY: Godot's objects are used only on the thread that Godot calls us on, and our own threads
// are waited for before the library is unloaded.
#[gdextension]
unsafe impl ExtensionLibrary for Posetape {
    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene && !record::wait_for_files() {
            godot_warn!("posetape: a take is not sealed yet; the next recording will finish it");
        }
    }
}
