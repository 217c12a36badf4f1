//! What the Reports tab is sent.

use super::facet::Facet;
use crate::report::details::ReportDetails;

pub enum ReportsMessage {
    Opened(Box<ReportDetails>),
    Search(String),
    SearchAll(String),
    Toggle(Facet),
}
