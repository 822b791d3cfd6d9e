//! Matching the names of two skeletons that have passed through different programs.

use std::collections::{HashMap, VecDeque};

use crate::Skeleton;

impl Skeleton {
    /// Each bone's name.
    pub(crate) fn names(&self) -> Vec<&str> {
        self.bones().iter().map(|bone| bone.name.as_str()).collect()
    }
}

/// For each of `names`, the index of its partner in `others`. None is used twice.
///
/// Equal names pair first, in order. What is left pairs without regard to case, punctuation or the
/// `_2` that a repeated name gets, and then also without a namespace such as `mixamorig:`.
pub(crate) fn match_names(names: &[&str], others: &[&str]) -> Vec<Option<usize>> {
    type Spelling = fn(&[&str]) -> Vec<String>;
    let spellings: [Spelling; 3] = [
        |names| names.iter().map(|&name| name.to_owned()).collect(),
        |names| loosely(names.iter().copied()),
        |names| loosely(names.iter().map(|name| name.rsplit(':').next().unwrap_or(name))),
    ];
    let mut partners = vec![None; names.len()];
    let mut is_taken = vec![false; others.len()];
    for spell in spellings {
        let mut free = HashMap::<String, VecDeque<usize>>::new();
        for (index, other) in spell(others).into_iter().enumerate().filter(|(i, _)| !is_taken[*i]) {
            free.entry(other).or_default().push_back(index);
        }
        for (partner, name) in partners.iter_mut().zip(spell(names)).filter(|(p, _)| p.is_none()) {
            *partner = free.get_mut(&name).and_then(VecDeque::pop_front);
            partner.iter().for_each(|&index| is_taken[index] = true);
        }
    }
    partners
}

fn loosely<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashMap::new();
    let spell = |name: &str| {
        let plain = name.trim().to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
        match *seen.entry(plain.clone()).and_modify(|times| *times += 1).or_insert(1) {
            1 => plain,
            times => format!("{plain}_{times}"),
        }
    };
    names.map(spell).collect()
}

/// The `names` that have no partner, and the `others` that are nobody's.
pub(crate) fn unmatched<'a>(
    names: &[&'a str],
    others: &[&'a str],
    partners: &[Option<usize>],
) -> [Vec<&'a str>; 2] {
    let mut spare: Vec<_> = others.iter().copied().map(Some).collect();
    partners.iter().flatten().for_each(|&partner| spare[partner] = None);
    let alone = names.iter().zip(partners).filter(|(_, partner)| partner.is_none());
    [alone.map(|(&name, _)| name).collect(), spare.into_iter().flatten().collect()]
}

/// "1 curve" or "2 curves".
pub(crate) fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}

/// `names`, quoted, with commas between.
pub(crate) fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
}
