//! Passing news to an agent that has been waiting for it.

/// The same news as prose and as data.
#[derive(Debug)]
pub struct AgentMessage<T> {
    pub text: String,
    pub data: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivered {
    Yes,
    /// Nobody was there to read it, or it was only a dry run. It is offered again.
    No,
}

/// A front end's way of getting a message to its agent.
pub type Deliver<'a, T> = &'a mut dyn FnMut(AgentMessage<T>) -> Delivered;
