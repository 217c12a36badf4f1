//! Asking a worker for one thing at a time, so that a held key builds no backlog and the newest request wins.

pub struct Latest<T> {
    asked: Option<T>,
    is_awaited: bool,
}

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Self {
            asked: None,
            is_awaited: false,
        }
    }
}

impl<T: PartialEq> Latest<T> {
    /// If it is not due, the caller tries again when the reply that is awaited has arrived.
    pub fn is_due(&mut self, wanted: T) -> bool {
        if self.is_awaited || self.asked.as_ref() == Some(&wanted) {
            return false;
        }
        *self = Self {
            asked: Some(wanted),
            is_awaited: true,
        };
        true
    }

    pub fn is_awaited(&self) -> bool {
        self.is_awaited
    }

    pub fn arrived(&mut self) {
        self.is_awaited = false;
    }

    /// The same thing is worth asking for again.
    pub fn expire(&mut self) {
        self.asked = None;
    }
}
