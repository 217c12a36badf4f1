//! What the Reports tab is sent.

use super::facet::Facet;
use super::opened::Opened;

pub enum ReportsMessage {
    Opened(Box<Opened>),
    /// With the report that has this file name.
    Compare(String),
    Search(String),
    SearchAll(String),
    Toggle(Facet),
}
