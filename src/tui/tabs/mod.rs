//! The tabs. Each keeps its own state, and reaches the rest of the cockpit through the desk.

mod review;

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;

use super::Mode;
use super::canvas::{Canvas, Hit};
use super::desk::Desk;
use super::event::{Event, Target};
use super::keymap::Keymap;
use super::keys::{Action, Scope};
use crate::workflow::observer::World;

pub trait Tab {
    /// Catches up with a new picture of the world.
    fn sync(&mut self, desk: &mut Desk);

    /// The scopes whose keys apply now, most particular first.
    fn scopes(&self, world: &World) -> Vec<Scope>;

    /// Which of the keys that work everywhere are worth a place in the footer.
    fn common_hints(&self) -> &'static [Action];

    /// Lets a text box have a key before the keymap does.
    fn takes_key(&mut self, _key: KeyEvent, _keymap: &Keymap, _desk: &mut Desk) -> bool {
        false
    }

    fn act(&mut self, action: Action, desk: &mut Desk);

    fn click(&mut self, hit: Hit, desk: &mut Desk);

    fn receive(&mut self, event: Event, desk: &mut Desk);

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect);
}

pub struct Tabs {
    review: review::ReviewTab,
}

impl Tabs {
    pub fn new(_mode: &Mode) -> Self {
        Self { review: review::ReviewTab::default() }
    }

    pub fn current(&mut self) -> &mut dyn Tab {
        &mut self.review
    }

    pub fn shows_seconds(&self) -> bool {
        self.review.is_live()
    }

    pub fn sync(&mut self, desk: &mut Desk) {
        self.review.sync(desk);
    }

    pub fn act(&mut self, action: Action, desk: &mut Desk) {
        match action {
            Action::StartReview => review::start::choose_spec(desk),
            action => self.current().act(action, desk),
        }
    }

    pub fn go(&mut self, target: &Target, desk: &mut Desk) {
        let Target::Review { id, dimension } = target;
        self.review.show(id, dimension.as_deref(), desk);
    }

    pub fn receive(&mut self, event: Event, desk: &mut Desk) {
        self.review.receive(event, desk);
    }
}
