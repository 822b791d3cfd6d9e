//! The blend shapes of a skeleton's meshes, as curves.

use std::collections::{BTreeMap, HashMap};

use godot::classes::{ArrayMesh, MeshInstance3D, Skeleton3D};
use godot::prelude::*;
use posetape_capture::limits;

use crate::metadata;

struct Source {
    node: Gd<MeshInstance3D>,
    mesh: Option<InstanceId>,
    /// The curve of each of its blend shapes.
    curves: Vec<usize>,
}

impl Source {
    fn is_current(&self) -> bool {
        self.node.is_instance_valid()
            && self.node.get_mesh().map(|mesh| mesh.instance_id()) == self.mesh
    }
}

#[derive(Default)]
pub struct Shapes {
    sources: Vec<Source>,
    /// The curve for a mesh's path and a shape's name. A mesh that comes back keeps its curves.
    curves: HashMap<(String, String), usize>,
    pub names: Vec<String>,
}

impl Shapes {
    pub fn are_current(&self) -> bool {
        self.sources.iter().all(Source::is_current)
    }

    /// Finds the meshes anew. While the subject's metadata can still say which mesh a curve is
    /// for, curves get their shape's plain name, which is the one that other engines know.
    pub fn scan(
        &mut self,
        skeleton: &Gd<Skeleton3D>,
        mut notes: Option<&mut BTreeMap<String, String>>,
    ) {
        self.sources.clear();
        let mut room = limits::TEXT_BYTES / 2;
        for node in meshes_of(skeleton) {
            let mesh = node.get_mesh();
            let mut source =
                Source { mesh: mesh.as_ref().map(Gd::instance_id), node, curves: Vec::new() };
            if let Some(mesh) = mesh.and_then(|mesh| mesh.try_cast::<ArrayMesh>().ok()) {
                let path = skeleton.get_path_to(&source.node).to_string();
                for index in 0..source.node.get_blend_shape_count() {
                    let shape = mesh.get_blend_shape_name(index).to_string();
                    let curve = self.curves.entry((path.clone(), shape.clone()));
                    source.curves.push(*curve.or_insert_with(|| {
                        let is_plain = shape.len() < room
                            && !shape.contains('\n')
                            && !self.names.contains(&shape);
                        self.names.push(match notes.as_deref_mut().filter(|_| is_plain) {
                            Some(notes) => {
                                room -= shape.len() + 1;
                                let key = format!("{}{path}", metadata::MESH);
                                notes.entry(key).or_default().extend([&shape, "\n"]);
                                shape
                            }
                            None => format!("{path}:{shape}"),
                        });
                        self.names.len() - 1
                    }));
                }
            }
            self.sources.push(source);
        }
    }

    /// The curves of a mesh that has gone are zero.
    pub fn read(&self, values: &mut Vec<f32>) {
        values.clear();
        values.resize(self.names.len(), 0.0);
        for source in &self.sources {
            for (shape, &curve) in (0..).zip(&source.curves) {
                values[curve] = source.node.get_blend_shape_value(shape);
            }
        }
    }
}

/// The meshes under the skeleton but not under another, and those beside it that it deforms.
fn meshes_of(skeleton: &Gd<Skeleton3D>) -> Vec<Gd<MeshInstance3D>> {
    let mut meshes = Vec::new();
    let mut nodes = vec![skeleton.clone().upcast::<Node>()];
    while let Some(node) = nodes.pop() {
        for child in node.get_children().iter_shared() {
            meshes.extend(child.clone().try_cast::<MeshInstance3D>());
            nodes.extend(child.try_cast::<Skeleton3D>().err());
        }
    }
    let siblings = skeleton.get_parent().map(|parent| parent.get_children()).unwrap_or_default();
    let beside = siblings.iter_shared().filter_map(|node| node.try_cast::<MeshInstance3D>().ok());
    meshes.extend(beside.filter(|mesh| {
        let deformer = mesh.get_node_or_null(&mesh.get_skeleton_path());
        deformer.is_some_and(|node| node.instance_id() == skeleton.instance_id())
    }));
    meshes
}
