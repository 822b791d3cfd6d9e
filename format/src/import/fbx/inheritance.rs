//! FBX's other ways for a node to inherit scale, such as Maya's segment scale compensation.

use glam::Vec3;

use super::{index_of, transform};
use crate::motion::joint::Joint;
use crate::{Composition, Transform};

struct Link {
    parent: Option<usize>,
    /// Whether the node's matrix simply multiplies its parent's.
    is_plain: bool,
    /// Otherwise, the node whose scale multiplies its own, axis by axis.
    scaled_by: Option<usize>,
}

pub(super) struct Inheritance {
    /// Each node's transform as the file states it.
    pub(super) own_rest: Vec<Transform>,
    links: Vec<Link>,
}

/// Where FBX puts a node.
struct Placed {
    world: Joint,
    /// The same, without the node's own scale.
    unscaled: Joint,
    scale: Vec3,
    /// Where the rewritten transforms put it. It differs from `world` only in shear.
    rebuilt: Joint,
}

impl Inheritance {
    pub(super) fn new(file: &ufbx::Scene) -> Self {
        let nodes = || file.nodes.iter().skip(1);
        let index = |node: &Option<ufbx::Ref<ufbx::Node>>| index_of(&node.as_ref()?.element);
        let link = |node: &ufbx::Node| Link {
            parent: index(&node.parent),
            is_plain: node.inherit_mode == ufbx::InheritMode::Normal,
            scaled_by: index(&node.inherit_scale_node),
        };
        Self {
            own_rest: nodes().map(|node| transform(&node.local_transform)).collect(),
            links: nodes().map(|node| link(node)).collect(),
        }
    }

    /// Rewrites the nodes' own transforms so that multiplying matrices puts them where FBX does.
    pub(super) fn apply(&self, nodes: &mut [Transform]) {
        let is_scaled = |node: usize| !Vec3::from(nodes[node].scale).abs_diff_eq(Vec3::ONE, 1e-6);
        let matters = |link: &Link| !link.is_plain && link.parent.is_some_and(is_scaled);
        if !self.links.iter().any(matters) {
            return;
        }
        const RULE: Composition = Composition::Matrix;
        let origin = Joint::IDENTITY;
        let origin = Placed { world: origin, unscaled: origin, scale: Vec3::ONE, rebuilt: origin };
        let mut placed: Vec<Placed> = Vec::with_capacity(nodes.len());
        for (node, link) in nodes.iter_mut().zip(&self.links) {
            let find = |node: Option<usize>| node.and_then(|n| placed.get(n)).unwrap_or(&origin);
            let (parent, mut own) = (find(link.parent), *node);
            let mut base = &parent.world;
            if !link.is_plain {
                base = &parent.unscaled;
                own.translation = (Vec3::from(own.translation) * parent.scale).into();
                own.scale = (Vec3::from(own.scale) * find(link.scaled_by).scale).into();
            }
            let world = base.compose(&Joint::from(&own), RULE);
            let unscaled = base.compose(&Joint::from(&Transform { scale: [1.0; 3], ..own }), RULE);
            let local = parent.rebuilt.relative(&world, RULE, &Joint::from(&*node));
            let rebuilt = parent.rebuilt.compose(&local, RULE);
            *node = local.to_transform();
            placed.push(Placed { world, unscaled, scale: own.scale.into(), rebuilt });
        }
    }
}
