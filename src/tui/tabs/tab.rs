//! What the app needs of every tab. Each also has a `receive` for the messages in its own `message` module.

use ratatui::layout::Rect;

use crate::tui::canvas::{Canvas, ClickTarget};
use crate::tui::input::{Handled, Input};
use crate::tui::keymap::Keymap;
use crate::tui::keys::{Action, Scope};
use crate::tui::shared::Shared;
use crate::workflow::snapshot::Snapshot;

pub trait Tab {
    /// Catches up with a new snapshot.
    fn sync(&mut self, shared: &mut Shared);

    /// Like `sync`, on being shown, when what no watch covers is worth reading again.
    fn enter(&mut self, shared: &mut Shared) {
        self.sync(shared);
    }

    /// The tab's own key was pressed: `is_again` if it was shown already, which asks for what matters most in it.
    fn on_tab_key(&mut self, is_again: bool, shared: &mut Shared);

    /// The scopes whose keys apply now, most particular first.
    fn scopes(&self, snapshot: &Snapshot) -> Vec<Scope>;

    /// Which of the keys that work everywhere are worth a place in the footer.
    fn common_hints(&self) -> &'static [Action];

    /// Lets an open text box have a key before the keymap does, or a paste.
    fn write(&mut self, _input: Input, _keymap: &Keymap, _shared: &mut Shared) -> Handled {
        Handled::No
    }

    fn act(&mut self, action: Action, shared: &mut Shared);

    fn click(&mut self, hit: ClickTarget, shared: &mut Shared);

    /// The wheel turned over this pane.
    fn wheel(&mut self, pane: usize, action: Action, shared: &mut Shared) {
        self.click(ClickTarget::Pane(pane), shared);
        self.act(action, shared);
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect);

    /// Draws what is selected without the list that it is chosen from, for the Inbox.
    fn draw_preview(&mut self, canvas: &mut Canvas<'_>, area: Rect) {
        self.draw(canvas, area);
    }
}
