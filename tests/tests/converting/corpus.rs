use posetape_tests::{Stage, corpus, files_in, posetape, run};

#[test]
#[ignore = "needs the corpus"]
fn each_corpus_file_matches_its_conversions() {
    let stage = Stage::default();
    let mut files = [files_in(&corpus("bvh")), files_in(&corpus("gltf"))].concat();
    files.retain(|file| file.is_file());
    assert!(files.len() > 20);
    for file in files {
        for output in ["out.glb", "out.ptape"] {
            run(posetape!(stage, "convert", &file, output, "--force")).exits(0);
            let compared = run(posetape!(stage, "diff", &file, output)).exits(0).stdout;
            assert!(!compared.contains("only in"), "{file:?}: {compared}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_corpus_clip_lands_on_its_own_model() {
    let stage = Stage::default();
    for name in
        ["Fox.glb", "CesiumMan.glb", "Dragon.glb", "SimpleSkin.gltf", "AnimatedMorphCube.glb"]
    {
        let model = corpus(&format!("gltf/{name}"));
        run(posetape!(stage, "convert", &model, "take.ptape", "--for", "unreal", "--force"))
            .exits(0);
        let command =
            posetape!(stage, "convert", "take.ptape", "out.glb", "--rig", &model, "--force");
        let said = run(command).exits(0).stderr;
        assert!(!said.contains("lacks") && !said.contains("disagree"), "{name}: {said}");
        run(posetape!(stage, "diff", "take.ptape", "out.glb")).exits(0);
    }
}
