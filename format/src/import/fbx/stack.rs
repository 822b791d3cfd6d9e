//! An FBX animation stack as a clip.

use std::collections::BTreeSet;

use ufbx::{AnimCurve, AnimProp, AnimStack, ExtrapolationMode, Interpolation};

use super::inheritance::Inheritance;
use super::{index_of, transform};
use crate::Transform;
use crate::import::scene::{Between, Clip, Timing};

/// Seconds by which a sum of times may miss a key through rounding.
const ROUNDING: f64 = 1e-9;
/// Euler angles that turn less than this many degrees in a frame blend as quaternions do.
const GENTLE_TURN: f64 = 2.0;

/// The property that one of the scene's curves comes from.
pub(super) struct Driver<'a> {
    pub(super) element: &'a ufbx::Element,
    pub(super) property: &'a str,
    pub(super) scale: f64,
}

pub(super) struct Stack<'a> {
    /// `None` for a file that has no clip.
    stack: Option<&'a AnimStack>,
    /// The file's times of the clip's start and end.
    span: [f64; 2],
    frame_time: f64,
    /// The nodes that have curves, each after its index.
    nodes: Vec<(usize, &'a ufbx::Node)>,
    inheritance: Inheritance,
    drivers: Vec<Driver<'a>>,
    has_steps: bool,
}

/// Each curve that has keys, and the property that it drives.
pub(super) fn curves(stack: &AnimStack) -> impl Iterator<Item = (&AnimProp, &AnimCurve)> {
    let properties = stack.layers.iter().flat_map(|layer| &layer.anim_props);
    let curves = properties.flat_map(|property| {
        property.anim_value.curves.iter().flatten().map(move |curve| (property, &**curve))
    });
    curves.filter(|(_, curve)| !curve.keyframes.is_empty())
}

/// Whether a property's keys take its node from its rest pose. Exporters also key what stands still.
pub(super) fn moves_node(property: &AnimProp) -> bool {
    let name = &*property.prop_name;
    let is_transform = ["Lcl ", "Rotation", "Scaling", "PreRotation", "PostRotation"]
        .iter()
        .any(|start| name.starts_with(start));
    let rest = ufbx::find_prop(&property.element.props, name).map(|found| found.value_vec4);
    let unstated = if name == "Lcl Scaling" { 1.0 } else { 0.0 };
    let rest = rest.map_or([unstated; 3], |rest| [rest.x, rest.y, rest.z]);
    let leaves = |curve: &AnimCurve, rest: f64| {
        curve.keyframes.iter().any(|key| (key.value - rest).abs() > 1e-6 * rest.abs().max(1.0))
    };
    let mut parts = property.anim_value.curves.iter().zip(rest);
    is_transform && parts.any(|(curve, rest)| curve.as_ref().is_some_and(|c| leaves(c, rest)))
}

impl<'a> Stack<'a> {
    pub(super) fn new(
        file: &'a ufbx::Scene,
        stack: Option<&'a AnimStack>,
        inheritance: Inheritance,
        drivers: Vec<Driver<'a>>,
    ) -> Self {
        let all = || stack.into_iter().flat_map(curves);
        let keyed = all().map(|(_, curve)| [curve.min_time, curve.max_time]);
        let keyed = keyed.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
        let stated = stack.map(|stack| [stack.time_begin, stack.time_end]);
        let span = keyed.map(|keyed| stated.filter(|[begin, end]| begin < end).unwrap_or(keyed));
        let nodes: BTreeSet<_> = all().filter_map(|(p, _)| index_of(&p.element)).collect();
        let mut keys = all().flat_map(|(_, curve)| &curve.keyframes);
        Self {
            stack,
            span: span.unwrap_or_default(),
            frame_time: 1.0 / file.settings.frames_per_second,
            nodes: nodes.into_iter().map(|index| (index, &file.nodes[index + 1])).collect(),
            inheritance,
            drivers,
            has_steps: keys.any(|key| key.interpolation == Interpolation::ConstantPrev),
        }
    }

    /// Whether blending the curve's value from frame to frame could lose its shape.
    fn bends(&self, property: &AnimProp, curve: &AnimCurve) -> bool {
        let repeats = [&curve.pre_extrapolation, &curve.post_extrapolation]
            .iter()
            .any(|outside| outside.mode != ExtrapolationMode::Constant);
        let is_angle = property.prop_name.contains("Rotation");
        let bends = |pair: &[ufbx::Keyframe]| {
            let (from, to) = (&pair[0], &pair[1]);
            let (change, frames) = (to.value - from.value, (to.time - from.time) / self.frame_time);
            match from.interpolation {
                Interpolation::ConstantPrev => false,
                Interpolation::ConstantNext => change != 0.0,
                // Angles keyed on each frame are baked rotations, whose wraps are not spins.
                Interpolation::Linear => {
                    is_angle && frames > 1.5 && change.abs() > GENTLE_TURN * frames
                }
                Interpolation::Cubic => change != 0.0 || from.right.dy != 0.0 || to.left.dy != 0.0,
            }
        };
        repeats || curve.keyframes.windows(2).any(bends)
    }
}

impl Clip for Stack<'_> {
    fn timing(&self) -> Timing {
        let ([begin, end], mut timing) = (self.span, Timing::new(Between::Sampled));
        let in_clip = |time: f64| (time <= end).then_some(time - begin);
        timing.keys.add([0.0, end - begin]);
        for (property, curve) in self.stack.into_iter().flat_map(curves) {
            timing.keys.add(curve.keyframes.iter().filter_map(|key| in_clip(key.time)));
            let steps = curve.keyframes.windows(2).filter(|pair| {
                pair[0].interpolation == Interpolation::ConstantPrev
                    && pair[0].value != pair[1].value
            });
            timing.jumps.add(steps.filter_map(|pair| in_clip(pair[1].time)));
            if self.bends(property, curve) {
                timing.between = Between::Curved;
            }
        }
        timing
    }

    fn drives(&self, curve: usize) -> bool {
        let Driver { element, property, .. } = self.drivers[curve];
        let mut layers = self.stack.into_iter().flat_map(|stack| &stack.layers);
        layers.any(|layer| ufbx::find_anim_prop(layer, element, property).is_some())
    }

    fn evaluate(&self, time: f64, nodes: &mut [Transform], curves: &mut [f32]) {
        let Some(stack) = self.stack else { return };
        let time = self.span[0] + time + if self.has_steps { ROUNDING } else { 0.0 };
        nodes.copy_from_slice(&self.inheritance.own_rest);
        for &(index, node) in &self.nodes {
            nodes[index] = transform(&ufbx::evaluate_transform(&stack.anim, node, time));
        }
        self.inheritance.apply(nodes);
        for (value, driver) in curves.iter_mut().zip(&self.drivers) {
            let found = ufbx::evaluate_prop(&stack.anim, driver.element, driver.property, time);
            *value = (found.value_vec4.x * driver.scale) as f32;
        }
    }
}
