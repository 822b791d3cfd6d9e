//! One subject's nodes, skin and proxy mesh.

use std::ops::Range;

use glam::{DAffine3, DMat4};
use serde_json::{Value, json};

use super::document::{Document, Usage};
use crate::export::job::Job;
use crate::export::proxy::Proxy;
use crate::{Baked, Transform};

/// The indices of a subject's nodes.
pub(super) struct Nodes {
    /// One for each bone, in order.
    pub(super) joints: Range<usize>,
    /// The one that all joints are under, or are.
    pub(super) root: usize,
    pub(super) mesh: usize,
}

pub(super) fn add(
    job: &mut Job<'_>,
    document: &mut Document<'_>,
    name: &str,
    baked: &Baked,
) -> Nodes {
    let bones = baked.skeleton.bones();
    let proxy = Proxy::new(&baked.skeleton, 1.0);
    let names = job.unique_names("bone", bones.iter().map(|bone| bone.name.as_str()), |_| true);
    let first = document.count("nodes");
    let joints = first..first + bones.len();

    let (mut children, mut roots) = (vec![Vec::new(); bones.len()], Vec::new());
    for (node, bone) in joints.clone().zip(bones) {
        bone.parent.map_or(&mut roots, |parent| &mut children[parent]).push(node);
    }
    for ((name, rest), children) in names.iter().zip(&proxy.rest).zip(children) {
        let mut node = json!({ "name": name });
        set_transform(&mut node, rest);
        if !children.is_empty() {
            node["children"] = children.into();
        }
        document.push("nodes", node);
    }
    // Importers rename a bone whose name another node has.
    let spare_name = |suffix: &str| {
        let mut spare = format!("{name}_{suffix}");
        while names.iter().any(|bone| bone.eq_ignore_ascii_case(&spare)) {
            spare.push('_');
        }
        spare
    };
    let root = match roots[..] {
        [root] => root,
        _ => {
            job.note(format!(
                "{name:?} has {} root bones and a glTF skin needs one root, so they are under a node that is no bone",
                roots.len()
            ));
            document.push("nodes", json!({ "name": spare_name("roots"), "children": roots }))
        }
    };

    let inverse = |bind: &DMat4| DMat4::from(DAffine3::from_mat4(*bind).inverse()).as_mat4();
    let inverses = proxy.bind.iter().flat_map(|bind| inverse(bind).to_cols_array()).collect();
    let skin = json!({
        "name": name,
        "joints": joints.clone().collect::<Value>(),
        "skeleton": root,
        "inverseBindMatrices": document.accessor::<f32>(inverses, 16, Usage::Other),
    });
    let skin = document.push("skins", skin);
    let curves = job.unique_names("curve", baked.curves.iter().map(|c| c.name.as_str()), |_| true);
    let mesh_name = spare_name("proxy");
    let mesh = add_mesh(document, &mesh_name, &proxy, curves);
    let mesh = document.push("nodes", json!({ "name": mesh_name, "mesh": mesh, "skin": skin }));
    Nodes { joints, root, mesh }
}

/// States a node's transform in the form that can be animated.
pub(super) fn set_transform(node: &mut Value, transform: &Transform) {
    node["translation"] = json!(transform.translation);
    node["rotation"] = json!(transform.rotation.map(|part| part.clamp(-1.0, 1.0)));
    node["scale"] = json!(transform.scale);
}

fn add_mesh(document: &mut Document<'_>, name: &str, proxy: &Proxy, targets: Vec<String>) -> usize {
    let vertices = proxy.positions.len();
    let joints = proxy.bones.iter().flat_map(|&bone| [bone, 0, 0, 0]).collect();
    let weights = [1.0_f32, 0.0, 0.0, 0.0].repeat(vertices);
    let primitive = json!({
        "attributes": {
            "POSITION": document.bounded(proxy.positions.concat().into(), 3, Usage::Vertices),
            "NORMAL": document.accessor(proxy.normals.concat().into(), 3, Usage::Vertices),
            "JOINTS_0": document.accessor::<u16>(joints, 4, Usage::Vertices),
            "WEIGHTS_0": document.accessor(weights.into(), 4, Usage::Vertices),
        },
        "indices": document.accessor(proxy.triangles.concat().into(), 1, Usage::Indices),
    });
    let mut mesh = json!({ "name": name, "primitives": [primitive] });
    if !targets.is_empty() {
        let mut moves = vec![0.0; 3 * vertices];
        moves[..3].copy_from_slice(&proxy.morph);
        let target = json!({ "POSITION": document.bounded(moves.into(), 3, Usage::Vertices) });
        mesh["primitives"][0]["targets"] = vec![target; targets.len()].into();
        mesh["weights"] = vec![0.0; targets.len()].into();
        mesh["extras"] = json!({ "targetNames": targets });
    }
    document.push("meshes", mesh)
}
