//! Grouping workspaces into reviews. The script records no such thing, so it is inferred.

use std::collections::HashMap;
use std::path::Path;

use super::workspace_info::WorkspaceInfo;
use crate::file;

/// A launcher that lost the race to commit its set-up tries again within this many seconds.
const RETRY_SECONDS: i64 = 120;

pub struct GroupMember<'a> {
    pub info: &'a WorkspaceInfo,
    pub has_log: bool,
}

/// The indices of each review's workspaces, oldest first.
pub fn group(candidates: &[GroupMember<'_>]) -> Vec<Vec<usize>> {
    let mut oldest_first: Vec<usize> = (0..candidates.len()).collect();
    let created: HashMap<_, _> = candidates
        .iter()
        .map(|c| (&c.info.dir, c.info.created))
        .collect();
    oldest_first.sort_by_cached_key(|&index| {
        let info = candidates[index].info;
        // The clock may have been set back, but nothing is older than what it builds on.
        let earlier = info
            .builds_on
            .iter()
            .filter_map(|name| created.get(&info.dir.with_file_name(name)));
        (
            earlier.copied().fold(info.created, Ord::max),
            info.builds_on.len(),
            info.dir.as_os_str(),
        )
    });

    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut group_of_folder = HashMap::new();
    let mut groups_of_title: HashMap<(Option<&Path>, &str), Vec<usize>> = HashMap::new();
    for (position, &index) in oldest_first.iter().enumerate() {
        let info = candidates[index].info;
        let parent = info.dir.parent();
        let namesakes = groups_of_title.entry((parent, &info.title)).or_default();
        // A link outranks time: a pass may start after a newer review of the same title.
        let linked = info
            .builds_on
            .iter()
            .find_map(|folder| group_of_folder.get(&(parent, folder.clone())).copied());
        let by_time = || {
            let same_spec = |group: &&usize| {
                groups[**group]
                    .iter()
                    .all(|&other| may_share_spec(info, candidates[other].info))
            };
            let latest = *namesakes.iter().rev().find(same_spec)?;
            let members = || groups[latest].iter().map(|&member| &candidates[member]);
            let later = oldest_first[position + 1..]
                .iter()
                .map(|&next| candidates[next].info);
            (!repeats(info, members()) || is_retry(info, members, later)).then_some(latest)
        };

        let group = linked
            .or_else(by_time)
            .filter(|_| info.is_dimension)
            .unwrap_or(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
            if info.is_dimension {
                namesakes.push(group);
            }
        }

        groups[group].push(index);
        if info.is_dimension {
            group_of_folder.insert((parent, file::name(&info.dir)), group);
        }
    }
    groups
}

/// A set-up that crashed may not have recorded its spec.
fn may_share_spec(a: &WorkspaceInfo, b: &WorkspaceInfo) -> bool {
    a.spec.is_none() || b.spec.is_none() || a.spec == b.spec
}

/// A second cross-cutting pass is a duplicate within its review, not the start of another.
fn repeats<'a>(
    info: &WorkspaceInfo,
    mut members: impl Iterator<Item = &'a GroupMember<'a>>,
) -> bool {
    !info.is_crosscutting() && members.any(|member| member.info.mode == info.mode)
}

/// Whether this replaces a workspace that never got a log, and is not the first of a whole new launch.
fn is_retry<'a, M: Iterator<Item = &'a GroupMember<'a>>>(
    info: &WorkspaceInfo,
    members: impl Fn() -> M,
    later: impl Iterator<Item = &'a WorkspaceInfo>,
) -> bool {
    let is_near = |other: &WorkspaceInfo| {
        info.created
            .zip(other.created)
            .is_some_and(|(a, b)| a.duration_since(b).as_secs().abs() <= RETRY_SECONDS)
    };
    let mut siblings_to_come = later
        .take_while(|next| is_near(next))
        .filter(|next| next.title == info.title);
    members()
        .filter(|member| member.info.mode == info.mode)
        .all(|member| !member.has_log && is_near(member.info))
        && !siblings_to_come.any(|next| repeats(next, members().filter(|member| member.has_log)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn info(mode: &str, time: &str) -> WorkspaceInfo {
        WorkspaceInfo::named(
            Path::new(&format!("/r/q-{mode}-20260101-{time}")),
            Some(mode.into()),
        )
    }

    fn grouped(infos: &[WorkspaceInfo], without_log: &[usize]) -> Vec<Vec<usize>> {
        let candidate = |(index, info)| GroupMember {
            info,
            has_log: !without_log.contains(&index),
        };
        group(&infos.iter().enumerate().map(candidate).collect::<Vec<_>>())
    }

    #[test]
    fn a_repeated_dimension_begins_a_new_review_but_a_link_outranks_time() {
        let mut pass = info("crosscutting", "120000");
        pass.builds_on = vec!["q-structure-20260101-100001".into()];
        let infos = [
            info("coherence", "100000"),
            info("structure", "100001"),
            info("coherence", "110000"),
            pass,
        ];
        assert_eq!(grouped(&infos, &[]), [vec![0, 1, 3], vec![2]]);
    }

    #[test]
    fn a_pass_follows_its_dimensions_even_if_the_clock_was_set_back() {
        let mut pass = info("crosscutting", "090000");
        pass.builds_on = vec!["q-structure-20260101-100001".into()];
        let infos = [
            pass,
            info("coherence", "100000"),
            info("structure", "100001"),
        ];
        assert_eq!(grouped(&infos, &[]), [vec![1, 2, 0]]);
    }

    #[test]
    fn another_spec_is_another_review() {
        let of = |spec: &str, info| WorkspaceInfo {
            spec: Some(spec.into()),
            ..info
        };
        let infos = [
            of("a", info("coherence", "100000")),
            of("b", info("structure", "100001")),
            of("a", info("structure", "100002")),
        ];
        assert_eq!(grouped(&infos, &[]), [vec![0, 2], vec![1]]);
    }

    #[test]
    fn a_retried_launch_rejoins_its_siblings_unless_they_were_launched_again_too() {
        let mut infos = vec![
            info("coherence", "100000"),
            info("structure", "100000"),
            info("coherence", "100020"),
        ];
        assert_eq!(grouped(&infos, &[0]), [vec![0, 1, 2]]);
        infos.push(info("structure", "100022"));
        assert_eq!(grouped(&infos, &[0]), [vec![0, 1], vec![2, 3]]);
    }
}
