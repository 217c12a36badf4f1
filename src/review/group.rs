//! Grouping workspaces into reviews. The producer records no such thing, so it is inferred.

use std::collections::HashMap;
use std::path::Path;

use super::setup::Setup;
use crate::system::file;

/// A launcher that lost the race to commit its set-up tries again within this many seconds.
const RETRY_SECONDS: i64 = 120;

pub struct Candidate<'a> {
    pub setup: &'a Setup,
    pub has_log: bool,
}

/// The indices of each review's workspaces, oldest first.
pub fn group(candidates: &[Candidate<'_>]) -> Vec<Vec<usize>> {
    let mut oldest_first: Vec<usize> = (0..candidates.len()).collect();
    let created: HashMap<_, _> = candidates
        .iter()
        .map(|c| (&c.setup.dir, c.setup.created))
        .collect();
    oldest_first.sort_by_cached_key(|&index| {
        let setup = candidates[index].setup;
        // The clock may have been set back, but nothing is older than what it builds on.
        let earlier = setup
            .builds_on
            .iter()
            .filter_map(|name| created.get(&setup.dir.with_file_name(name)));
        (
            earlier.copied().fold(setup.created, Ord::max),
            setup.builds_on.len(),
            setup.dir.as_os_str(),
        )
    });

    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut group_of_folder = HashMap::new();
    let mut groups_of_title: HashMap<(Option<&Path>, &str), Vec<usize>> = HashMap::new();
    for (position, &index) in oldest_first.iter().enumerate() {
        let setup = candidates[index].setup;
        let parent = setup.dir.parent();
        let namesakes = groups_of_title.entry((parent, &setup.title)).or_default();
        // A link outranks time: a pass may start after a newer review of the same title.
        let linked = setup
            .builds_on
            .iter()
            .find_map(|folder| group_of_folder.get(&(parent, folder.clone())).copied());
        let by_time = || {
            let same_spec = |group: &&usize| {
                groups[**group]
                    .iter()
                    .all(|&other| may_share_spec(setup, candidates[other].setup))
            };
            let latest = *namesakes.iter().rev().find(same_spec)?;
            let members = || groups[latest].iter().map(|&member| &candidates[member]);
            let later = oldest_first[position + 1..]
                .iter()
                .map(|&next| candidates[next].setup);
            (!repeats(setup, members()) || is_retry(setup, members, later)).then_some(latest)
        };

        let group = linked
            .or_else(by_time)
            .filter(|_| setup.is_dimension)
            .unwrap_or(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
            if setup.is_dimension {
                namesakes.push(group);
            }
        }

        groups[group].push(index);
        if setup.is_dimension {
            group_of_folder.insert((parent, file::name(&setup.dir)), group);
        }
    }
    groups
}

/// A set-up that crashed may not have recorded its spec.
fn may_share_spec(a: &Setup, b: &Setup) -> bool {
    a.spec.is_none() || b.spec.is_none() || a.spec == b.spec
}

/// A second cross-cutting pass is a duplicate within its review, not the start of another.
fn repeats<'a>(setup: &Setup, mut members: impl Iterator<Item = &'a Candidate<'a>>) -> bool {
    !setup.is_crosscutting() && members.any(|member| member.setup.mode == setup.mode)
}

/// Whether this replaces a workspace that never got a log, and is not the first of a whole new launch.
fn is_retry<'a, M: Iterator<Item = &'a Candidate<'a>>>(
    setup: &Setup,
    members: impl Fn() -> M,
    later: impl Iterator<Item = &'a Setup>,
) -> bool {
    let is_near = |other: &Setup| {
        setup
            .created
            .zip(other.created)
            .is_some_and(|(a, b)| a.duration_since(b).as_secs().abs() <= RETRY_SECONDS)
    };
    let mut siblings_to_come = later
        .take_while(|next| is_near(next))
        .filter(|next| next.title == setup.title);
    members()
        .filter(|member| member.setup.mode == setup.mode)
        .all(|member| !member.has_log && is_near(member.setup))
        && !siblings_to_come.any(|next| repeats(next, members().filter(|member| member.has_log)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn setup(mode: &str, time: &str) -> Setup {
        Setup::named(
            Path::new(&format!("/r/q-{mode}-20260101-{time}")),
            Some(mode.into()),
        )
    }

    fn grouped(setups: &[Setup], without_log: &[usize]) -> Vec<Vec<usize>> {
        let candidate = |(index, setup)| Candidate {
            setup,
            has_log: !without_log.contains(&index),
        };
        group(&setups.iter().enumerate().map(candidate).collect::<Vec<_>>())
    }

    #[test]
    fn a_repeated_dimension_begins_a_new_review_but_a_link_outranks_time() {
        let mut pass = setup("crosscutting", "120000");
        pass.builds_on = vec!["q-structure-20260101-100001".into()];
        let setups = [
            setup("coherence", "100000"),
            setup("structure", "100001"),
            setup("coherence", "110000"),
            pass,
        ];
        assert_eq!(grouped(&setups, &[]), [vec![0, 1, 3], vec![2]]);
    }

    #[test]
    fn a_pass_follows_its_dimensions_even_if_the_clock_was_set_back() {
        let mut pass = setup("crosscutting", "090000");
        pass.builds_on = vec!["q-structure-20260101-100001".into()];
        let setups = [
            pass,
            setup("coherence", "100000"),
            setup("structure", "100001"),
        ];
        assert_eq!(grouped(&setups, &[]), [vec![1, 2, 0]]);
    }

    #[test]
    fn another_spec_is_another_review() {
        let of = |spec: &str, setup| Setup {
            spec: Some(spec.into()),
            ..setup
        };
        let setups = [
            of("a", setup("coherence", "100000")),
            of("b", setup("structure", "100001")),
            of("a", setup("structure", "100002")),
        ];
        assert_eq!(grouped(&setups, &[]), [vec![0, 2], vec![1]]);
    }

    #[test]
    fn a_retried_launch_rejoins_its_siblings_unless_they_were_launched_again_too() {
        let mut setups = vec![
            setup("coherence", "100000"),
            setup("structure", "100000"),
            setup("coherence", "100020"),
        ];
        assert_eq!(grouped(&setups, &[0]), [vec![0, 1, 2]]);
        setups.push(setup("structure", "100022"));
        assert_eq!(grouped(&setups, &[0]), [vec![0, 1], vec![2, 3]]);
    }
}
