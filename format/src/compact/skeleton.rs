//! Packs a skeleton.

use super::bits::BitWriter;
use crate::codec::skeleton::MOST_SHARED;
use crate::{Skeleton, Transform};

fn write_float(out: &mut BitWriter, value: f32, usual: f32) {
    let differs = value.to_bits() != usual.to_bits();
    out.flag(differs);
    if differs {
        out.bits(value.to_bits().into(), 32);
    }
}

pub(super) fn pack_skeleton(skeleton: &Skeleton) -> Vec<u8> {
    let mut out = BitWriter::default();
    out.small(skeleton.bones().len());
    let mut before: &[u8] = &[];
    for (index, bone) in skeleton.bones().iter().enumerate() {
        let name = bone.name.as_bytes();
        let shared = name.iter().zip(before).take(MOST_SHARED).take_while(|(a, b)| a == b).count();
        out.small(shared);
        out.small(name.len() - shared);
        name[shared..].iter().for_each(|&byte| out.bits(byte.into(), 8));
        before = name;
        out.signed(bone.parent.map_or(0, |parent| parent as i64 - index as i64));
        let [rest, identity]: [[f32; 10]; 2] = bytemuck::cast([bone.rest, Transform::IDENTITY]);
        rest.into_iter().zip(identity).for_each(|(part, usual)| write_float(&mut out, part, usual));
        out.small(bone.end_sites.len());
        bone.end_sites.as_flattened().iter().for_each(|&part| write_float(&mut out, part, 0.0));
    }
    out.finish()
}
