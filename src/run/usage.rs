//! What calls have cost.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::phrase;

/// What one call or several used, as far as the agent says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub dollars: Option<f64>,
    pub tokens: Option<u64>,
    /// Some call ended without saying all that it used.
    #[serde(default)]
    pub is_lower_bound: bool,
}

impl Usage {
    pub fn add(&mut self, other: Self) {
        self.dollars = [self.dollars, other.dollars]
            .into_iter()
            .flatten()
            .reduce(|a, b| a + b);
        self.tokens = [self.tokens, other.tokens]
            .into_iter()
            .flatten()
            .reduce(u64::saturating_add);
        self.is_lower_bound |= other.is_lower_bound;
    }

    /// "Spent $1.20." or "Its cost is unknown."
    pub fn sentence(self) -> String {
        if self.dollars.is_none() && self.tokens.is_none() {
            "Its cost is unknown.".into()
        } else {
            format!("Spent {self}.")
        }
    }

    /// What a call may have spent without saying so: one that was cut short may have used all of its share.
    pub fn unpriced(self, share: Option<f64>) -> f64 {
        match share {
            Some(share) if self.is_lower_bound => (share - self.dollars.unwrap_or(0.0)).max(0.0),
            _ => 0.0,
        }
    }
}

/// "$1.20", "$1.20+", "330 tokens", "1.2M tokens" or "cost unknown".
impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plus = if self.is_lower_bound { "+" } else { "" };
        match (self.dollars, self.tokens) {
            (Some(dollars), _) => write!(f, "${dollars:.2}{plus}"),
            (None, Some(tokens @ 1_000_000..)) => {
                write!(
                    f,
                    "{}.{}M{plus} tokens",
                    tokens / 1_000_000,
                    tokens / 100_000 % 10
                )
            }
            (None, Some(tokens @ 100_000..)) => write!(f, "{}k{plus} tokens", tokens / 1_000),
            (None, Some(tokens)) => write!(f, "{tokens}{plus} tokens"),
            (None, None) => f.write_str(&phrase::dollars(None)),
        }
    }
}

pub fn to_cents(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0
}

/// What a budget promises, for a confirmation.
pub fn budget_terms(budget: f64, at_once: usize) -> String {
    format!(
        "The budget of ${budget:.2} is for the whole run, and the calls in flight share what is left of it. \
         A call is checked only between turns, so each of up to {at_once} can overshoot by the price of one turn."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_that_includes_a_lower_bound_is_one() {
        let mut total = Usage {
            dollars: Some(1.2),
            ..Usage::default()
        };
        assert_eq!(total.to_string(), "$1.20");
        total.add(Usage {
            is_lower_bound: true,
            ..Usage::default()
        });
        total.add(Usage {
            dollars: Some(0.3),
            ..Usage::default()
        });
        assert_eq!(total.to_string(), "$1.50+");
    }
}
