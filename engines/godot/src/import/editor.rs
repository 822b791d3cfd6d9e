//! The editor's importer for `.ptape` files.

use godot::classes::{EditorPlugin, IEditorImportPlugin, IEditorPlugin, ResourceSaver};
use godot::global::Error;
use godot::obj::EngineEnum;
use godot::prelude::*;

#[derive(GodotClass)]
#[class(tool, init, base = EditorPlugin)]
struct PosetapeEditorPlugin {
    importer: Option<Gd<PosetapeImporter>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for PosetapeEditorPlugin {
    fn enter_tree(&mut self) {
        let importer = PosetapeImporter::new_gd();
        self.base_mut().add_import_plugin(&importer);
        self.importer = Some(importer);
    }

    fn exit_tree(&mut self) {
        if let Some(importer) = self.importer.take() {
            self.base_mut().remove_import_plugin(&importer);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, base = EditorImportPlugin)]
struct PosetapeImporter;

#[godot_api]
impl IEditorImportPlugin for PosetapeImporter {
    fn get_importer_name(&self) -> GString {
        "posetape".into()
    }

    fn get_visible_name(&self) -> GString {
        "Posetape Animation Library".into()
    }

    fn get_recognized_extensions(&self) -> PackedStringArray {
        [GString::from("ptape")].into()
    }

    fn get_save_extension(&self) -> GString {
        "res".into()
    }

    fn get_resource_type(&self) -> GString {
        "AnimationLibrary".into()
    }

    fn get_preset_count(&self) -> i32 {
        1
    }

    fn get_preset_name(&self, _preset: i32) -> GString {
        "Default".into()
    }

    fn get_priority(&self) -> f32 {
        1.0
    }

    fn get_import_order(&self) -> i32 {
        0
    }

    fn can_import_threaded(&self) -> bool {
        false
    }

    fn get_import_options(&self, _path: GString, _preset: i32) -> Array<AnyDictionary> {
        let describe = |(name, default, hint, text): (&str, Variant, _, &str)| {
            let option: VarDictionary = vdict! {
                "name" => name,
                "default_value" => &default,
                "property_hint" => EngineEnum::ord(hint),
                "hint_string" => text,
            };
            option.upcast_any_dictionary()
        };
        super::options::table().into_iter().map(describe).collect()
    }

    fn get_option_visibility(&self, _path: GString, _name: StringName, _: VarDictionary) -> bool {
        true
    }

    // Not `&mut self`, because saving can lead the editor to call the other methods.
    #[func(gd_self)]
    fn import(
        _this: Gd<Self>,
        source: GString,
        save_path: GString,
        options: VarDictionary,
        _platform_variants: Array<GString>,
        _generated_files: Array<GString>,
    ) -> Error {
        let Some(library) = super::load(&source, &options) else { return Error::ERR_PARSE_ERROR };
        ResourceSaver::singleton().save_ex(&library).path(&format!("{save_path}.res")).done()
    }
}
