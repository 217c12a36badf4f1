//! What the plan's pane is told.

pub enum PlanMessage {
    Search(String),
}
