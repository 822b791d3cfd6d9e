//! Real motion capture, through shared memory from a second process.

use std::collections::{BTreeMap, HashMap};

use posetape_tests::{Stage, corpus, posetape, run};

#[test]
#[ignore = "needs the corpus"]
fn every_corpus_bvh_row_is_right_after_a_trip_through_shared_memory() {
    let table = std::fs::read_to_string(corpus("expected.csv")).unwrap();
    let mut files = BTreeMap::<&str, Vec<(&str, &str, [f64; 3])>>::new();
    let position = |fields: &[&str]| [0, 1, 2].map(|axis| fields[axis].parse::<f64>().unwrap());
    for row in table.lines().filter(|row| row.starts_with("bvh/")) {
        let fields: Vec<&str> = row.split(',').collect();
        files.entry(fields[0]).or_default().push((fields[2], fields[4], position(&fields[5..])));
    }
    assert!(files.len() >= 11);

    for (file, rows) in files {
        let (stage, source) = (Stage::default(), corpus(file));
        let game = env!("CARGO_BIN_EXE_posetape-under-test");
        run(posetape!(
            stage,
            "record",
            "--",
            game,
            "replay",
            &source,
            "--speed=max",
            "--ring-mib=1"
        ))
        .exits(0);
        let take = stage.sequences().remove(0);
        run(posetape!(stage, "verify", &take)).exits(0);
        // Numbers are printed with every digit that they have, so equal text is equal bits.
        let [recorded, original] =
            [&take, &source].map(|file| run(posetape!(stage, "dump", file)).exits(0).stdout);
        assert!(recorded == original, "{file} changed on the way");

        let dump = run(posetape!(stage, "dump", &take, "--space=world")).exits(0).stdout;
        let dumped = dump.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>());
        let world: HashMap<_, _> =
            dumped.map(|fields| ((fields[1], fields[3]), position(&fields[4..]))).collect();
        let extent = |axis: usize| {
            let values = rows.iter().map(|row| row.2[axis]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let size = extent(0).max(extent(1)).max(extent(2));
        let distance = |(frame, bone, expected): &(&str, &str, [f64; 3])| {
            glam::DVec3::from(world[&(*frame, *bone)]).distance((*expected).into())
        };
        let worst = rows.iter().map(distance).max_by(f64::total_cmp).unwrap() / size;
        println!("{file}: {} rows, at worst {worst:.1e} of the scene's size", rows.len());
        assert!(worst <= 1e-4, "{file}");
    }
}
