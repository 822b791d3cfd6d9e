//! Splitting Godot's matrices into translation, rotation and scale.

use glam::{DMat3, DQuat, DVec3};
use godot::builtin::Transform3D;
use posetape_capture::{Placement, Transform};

/// Godot's own split has no answer for a scale of zero, which is how things often pop in.
pub fn split(matrix: Transform3D) -> Transform {
    let basis = matrix.basis;
    let axes = [basis.col_a(), basis.col_b(), basis.col_c()]
        .map(|axis| DVec3::from(axis.to_array().map(f64::from)));
    // The longest axes are the ones that still have a direction.
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| axes[b].length_squared().total_cmp(&axes[a].length_squared()));
    let [long, middle, short] = order;
    let sign = if axes[0].cross(axes[1]).dot(axes[2]) < 0.0 { -1.0 } else { 1.0 };
    let mut turned = DVec3::AXES;
    turned[long] = (axes[long] * sign).normalize_or(turned[long]);
    let across = (axes[middle] * sign).reject_from_normalized(turned[long]);
    turned[middle] = across.normalize_or(turned[long].any_orthonormal_vector());
    turned[short] = turned[(short + 1) % 3].cross(turned[(short + 2) % 3]);
    let rotation = DQuat::from_mat3(&DMat3::from_cols(turned[0], turned[1], turned[2]));
    Transform {
        translation: matrix.origin.to_array(),
        rotation: rotation.as_quat().to_array(),
        scale: [0, 1, 2].map(|axis| axes[axis].dot(turned[axis]) as f32),
    }
}

pub fn placement(matrix: Transform3D) -> Placement {
    let Transform { translation, rotation, scale } = split(matrix);
    Placement { translation: translation.map(f64::from), rotation, scale }
}
