//! Which subjects and bones of two sequences are the same.

use crate::model::names::{count, match_names, quoted, unmatched};
use crate::{Error, Result, Sequence, Subject};

const SIDES: [&str; 2] = ["first", "second"];

/// Two subjects that have poses, and the indices of the bones that they share.
pub(super) struct Pair<'a> {
    pub(super) subjects: [Subject<'a>; 2],
    pub(super) bones: Vec<[usize; 2]>,
}

/// Pairs subjects by name, and the rest by how many bones they share. Returns at least one pair.
pub(super) fn pair<'a>(
    sequences: [&'a Sequence; 2],
    chosen: [Option<usize>; 2],
    notes: &mut Vec<String>,
) -> Result<Vec<Pair<'a>>> {
    let posed = |side: usize| {
        let mut subjects = sequences[side].choose(chosen[side])?;
        subjects.retain(|subject| subject.stored() > 0);
        match subjects.is_empty() {
            true => {
                Err(sequences[side].named(Error::invalid("there is no stored pose to compare")))
            }
            false => Ok(subjects),
        }
    };
    let (firsts, seconds) = (posed(0)?, posed(1)?);
    let [names, others] = [&firsts, &seconds]
        .map(|subjects| subjects.iter().map(|s| s.info().name.as_str()).collect::<Vec<_>>());

    let shared = |first: usize, second: usize| match_bones([firsts[first], seconds[second]]).len();
    let mut partners = match_names(&names, &others);
    let mut is_free = vec![true; seconds.len()];
    for (first, partner) in partners.iter_mut().enumerate() {
        *partner = partner.filter(|&second| shared(first, second) > 0);
        partner.iter().for_each(|&second| is_free[second] = false);
    }
    let mut free: Vec<_> = (0..seconds.len()).filter(|&second| is_free[second]).collect();
    for (first, partner) in partners.iter_mut().enumerate().filter(|(_, p)| p.is_none()) {
        let scores = free.iter().enumerate().map(|(place, &second)| (place, shared(first, second)));
        // Reversed, so that the earliest wins a tie.
        let best = scores.rev().max_by_key(|&(_, bones)| bones).filter(|&(_, bones)| bones > 0);
        *partner = best.map(|(place, _)| free.remove(place));
    }

    let mut pairs = Vec::new();
    for (&first, second) in firsts.iter().zip(&partners).filter_map(|(f, p)| Some((f, (*p)?))) {
        let subjects = [first, seconds[second]];
        let [names, others] = subjects.map(bone_names);
        let kind = format!("bones of {:?}", first.info().name);
        note_unmatched(notes, &kind, unmatched(&names, &others, &match_names(&names, &others)));
        pairs.push(Pair { subjects, bones: match_bones(subjects) });
    }
    if pairs.is_empty() {
        let [first, second] = [firsts[0], seconds[0]].map(|subject| {
            let names = bone_names(subject);
            format!(
                "{} beginning {}",
                count(names.len(), "bone"),
                quoted(names.into_iter().take(3))
            )
        });
        return Err(Error::invalid(format!(
            "the files have no bone name in common: the first has {first}, and the second {second}"
        )));
    }
    note_unmatched(notes, "subjects", unmatched(&names, &others, &partners));
    Ok(pairs)
}

fn bone_names(subject: Subject<'_>) -> Vec<&str> {
    subject.info().skeleton.names()
}

fn match_bones(subjects: [Subject<'_>; 2]) -> Vec<[usize; 2]> {
    let [names, others] = subjects.map(bone_names);
    let partners = match_names(&names, &others).into_iter().enumerate();
    partners.filter_map(|(bone, partner)| Some([bone, partner?])).collect()
}

fn note_unmatched(notes: &mut Vec<String>, kind: &str, alone: [Vec<&str>; 2]) {
    for (side, names) in SIDES.iter().zip(alone).filter(|(_, names)| !names.is_empty()) {
        notes.push(format!("{kind} only in the {side} file: {}", quoted(names)));
    }
}
