//! The skeletons at or under a recorder's targets, as they come and go.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use godot::classes::Skeleton3D;
use godot::prelude::*;

use super::session::{Key, Marker, Session, Step};
use super::watch::{Connection, Watch};

pub struct Cast {
    watches: Vec<Watch>,
    /// Every skeleton that enters the tree is watched at once, so that its first update is heard.
    arrivals: Rc<RefCell<Vec<Watch>>>,
    _node_added: Connection,
    targets: Vec<Gd<Node>>,
    has_new_targets: bool,
    last_key: Key,
    /// Markers wait for the end of the frame, when its time is known and its subjects have joined.
    markers: Vec<(Option<Owner>, Marker)>,
}

/// Whose marker it is. The key serves if the node is freed before the frame ends.
struct Owner {
    node: Gd<Node>,
    key: Option<Key>,
}

impl Cast {
    pub fn new(tree: Gd<SceneTree>) -> Self {
        let arrivals = Rc::<RefCell<Vec<Watch>>>::default();
        let heard = arrivals.clone();
        let _node_added = Connection::new(tree.upcast(), "node_added", move |arguments| {
            if let Some(Ok(skeleton)) = arguments.first().map(|node| node.try_to()) {
                heard.borrow_mut().push(Watch::new(skeleton));
            }
        });
        let (watches, targets, markers) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            watches,
            arrivals,
            _node_added,
            targets,
            has_new_targets: false,
            last_key: 0,
            markers,
        }
    }

    /// Watches the skeletons of new targets. Called early in a frame, it hears that frame's updates.
    pub fn aim(&mut self, targets: Vec<Gd<Node>>) {
        let ids = |nodes: &[Gd<Node>]| nodes.iter().map(Gd::instance_id_unchecked).collect();
        let (old, new): (Vec<_>, Vec<_>) = (ids(&self.targets), ids(&targets));
        if old == new {
            return;
        }
        let mut arrivals = self.arrivals.borrow_mut();
        for target in targets.iter().filter(|target| !old.contains(&target.instance_id())) {
            let under = target.find_children_ex("*").type_("Skeleton3D").owned(false).done();
            let nodes = std::iter::once(target.clone()).chain(under.iter_shared());
            arrivals.extend(nodes.filter_map(|node| node.try_cast().ok()).map(Watch::new));
        }
        (self.targets, self.has_new_targets) = (targets, true);
    }

    fn follow(&mut self, session: &mut Session) {
        let arrivals = self.arrivals.take();
        // A skeleton that moves to another parent arrives again.
        let has_changed = std::mem::take(&mut self.has_new_targets) || !arrivals.is_empty();
        if has_changed {
            let id = |watch: &Watch| watch.node.instance_id_unchecked();
            let mut seen: HashSet<_> = self.watches.iter().map(id).collect();
            self.watches.extend(arrivals.into_iter().filter(|watch| seen.insert(id(watch))));
        }
        let is_wanted = |watch: &Watch| self.targets.iter().any(|node| holds(node, &watch.node));
        self.watches.retain(|watch| {
            let stays = watch.is_alive() && (!has_changed || is_wanted(watch));
            if let Some(key) = watch.key().filter(|_| !stays) {
                session.send(Step::Leave(key));
            }
            stays
        });
    }

    /// Records a frame that has begun.
    pub fn record(&mut self, session: &mut Session) {
        self.send_markers(session, |owner| owner.key.is_some());
        self.follow(session);
        self.watches.iter_mut().for_each(|watch| watch.record(session, &mut self.last_key));
        self.send_markers(session, |_| true);
    }

    pub fn has_begun(&self) -> bool {
        self.last_key > 0
    }

    pub fn mark(&mut self, node: Option<Gd<Node>>, marker: Marker) {
        let key = node.as_ref().and_then(|node| self.keys(Some(node)).next());
        self.markers.push((node.map(|node| Owner { node, key }), marker));
    }

    /// Puts the markers that still wait on the last frame.
    pub fn finish(mut self, session: &mut Session) {
        self.send_markers(session, |_| true);
    }

    fn send_markers(&mut self, session: &mut Session, is_due: fn(&Owner) -> bool) {
        let due = self.markers.extract_if(.., |(owner, _)| owner.as_ref().is_none_or(is_due));
        for (owner, marker) in due.collect::<Vec<_>>() {
            let key = owner.and_then(|Owner { node, key }| {
                let key = key.or_else(|| self.keys(Some(&node)).next());
                if key.is_none() {
                    let name = &marker.name;
                    godot_warn!(
                        "posetape: marker {name:?} is on no recorded skeleton; the take has it"
                    );
                }
                key
            });
            session.send(Step::Marker(key, marker));
        }
    }

    /// The subjects at or under `node`, or else all.
    pub fn keys(&self, node: Option<&Gd<Node>>) -> impl Iterator<Item = Key> {
        let chosen = move |watch: &&Watch| node.is_none_or(|node| holds(node, &watch.node));
        self.watches.iter().filter(chosen).filter_map(Watch::key)
    }

    /// The bones of each skeleton that has been found, before the first frame.
    pub fn bone_counts(&self) -> Vec<usize> {
        self.arrivals.borrow().iter().map(|watch| watch.node.get_bone_count() as usize).collect()
    }
}

fn holds(node: &Gd<Node>, skeleton: &Gd<Skeleton3D>) -> bool {
    node.is_instance_valid()
        && skeleton.is_instance_valid()
        && (node.instance_id() == skeleton.instance_id() || node.is_ancestor_of(skeleton))
}
