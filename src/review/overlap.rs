//! Findings that several dimensions raised independently, which is the strongest signal a review gives.

use super::finding::DesignFinding;
use super::model::Review;
use crate::text::similarity::WordSet;

/// Comparing is quadratic, and a real dimension raises a few dozen at most.
const MAX_PER_DIMENSION: usize = 100;

/// A dimension's name and a finding's id.
pub type Member = (String, String);

struct Profile<'a> {
    dimension: &'a str,
    finding: &'a DesignFinding,
    title: WordSet,
    whole: WordSet,
}

impl Profile<'_> {
    fn echoes(&self, other: &Self) -> bool {
        let same_place =
            self.finding.location.is_some() && self.finding.location == other.finding.location;
        let titles = self.title.likeness(&other.title);
        let likeness = f64::midpoint(titles, self.whole.likeness(&other.whole));
        self.dimension != other.dimension
            && (titles >= 0.8 || likeness >= if same_place { 0.4 } else { 0.5 })
    }
}

/// Groups of findings that seem to be about the same thing, judged by their words alone.
pub fn find(review: &Review) -> Vec<Vec<Member>> {
    let mut groups: Vec<Vec<Profile<'_>>> = Vec::new();
    // Cross-cutting, and each dimension of an ordered review, has read the others, so is not independent.
    for dimension in review
        .primaries()
        .filter(|dimension| dimension.info.builds_on.is_empty())
    {
        for finding in dimension
            .findings
            .list
            .iter()
            .filter(|finding| !finding.is_advice())
            .take(MAX_PER_DIMENSION)
        {
            let whole = WordSet::of(&format!("{} {}", finding.title, finding.body));
            let profile = Profile {
                dimension: &dimension.name,
                finding,
                title: WordSet::of(&finding.title),
                whole,
            };
            match groups
                .iter_mut()
                .find(|group| group.iter().any(|member| member.echoes(&profile)))
            {
                Some(group) => group.push(profile),
                None => groups.push(vec![profile]),
            }
        }
    }

    let members = |group: Vec<Profile<'_>>| {
        group
            .iter()
            .map(|p| (p.dimension.to_owned(), p.finding.id.clone()))
            .collect()
    };
    groups
        .into_iter()
        .filter(|group| group.len() > 1)
        .map(members)
        .collect()
}

/// "Leases expire too soon (structure/R1-02, robustness/R1-01)".
pub fn words(review: &Review, group: &[Member]) -> String {
    let title = group.first().and_then(|(name, id)| {
        Some(
            review
                .dimension(name)
                .ok()?
                .finding(id)
                .ok()?
                .title
                .as_str(),
        )
    });
    format!(
        "{} ({})",
        title.unwrap_or_default(),
        names(group).join(", ")
    )
}

/// Each as `DIMENSION/FINDING`.
pub fn names(group: &[Member]) -> Vec<String> {
    group
        .iter()
        .map(|(name, id)| format!("{name}/{id}"))
        .collect()
}
