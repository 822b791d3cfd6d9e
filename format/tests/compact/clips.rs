//! The corpus clips that sizes are judged on. The benchmarks share this list.

/// Metres per unit, then the bytes of ACL 2.1 at 0.1 mm, and of delta, shuffle and zstd.
pub const CLIPS: [(&str, f64, f64, f64); 5] = [
    ("cmu_12_01_walk", 0.056444, 46_579.0, 141_073.0),
    ("cmu_jumping_jacks", 0.056444, 12_956.0, 36_435.0),
    ("fair_jumping_zup", 0.04, 51_657.0, 131_457.0),
    ("neuron_milad", 0.01, 55_737.0, 156_732.0),
    ("arena_louise", 0.01, 206_919.0, 612_846.0),
];
