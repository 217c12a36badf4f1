//! The keys in force: the table's, with the config's laid over them.

mod layouts;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

pub use self::layouts::as_latin;
use super::keys::{Action, BINDINGS, Scope};
use crate::core::{Context, config};
use crate::error::{Error, Result};

const NAMED: [(&str, KeyCode); 15] = [
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("space", KeyCode::Char(' ')),
    ("tab", KeyCode::Tab),
    ("backtab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
];

/// The first release left these free, so a config may have taken them. Its choice then outranks our default.
const LATER_DEFAULTS: [&str; 18] = [
    "f2", "f4", "ctrl-_", "!", "&", "+", "-", ".", "6", "=", ">", "L", "T", "U", "V", "Y", "[", "]",
];

/// Reads `x`, `X`, `enter`, `f5`, `ctrl-x` or `alt-x`.
pub fn parse(name: &str) -> Option<KeyEvent> {
    // A terminal sends one byte for both.
    let name = if name == "ctrl-_" { "ctrl-7" } else { name };
    for (prefix, modifier) in [
        ("ctrl-", KeyModifiers::CONTROL),
        ("alt-", KeyModifiers::ALT),
    ] {
        if let Some(rest) = name.strip_prefix(prefix) {
            return parse(rest).map(|key| KeyEvent::new(key.code, key.modifiers | modifier));
        }
    }
    let named = NAMED
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, code)| *code);
    let function = || name.strip_prefix('f')?.parse().ok().map(KeyCode::F);
    named
        .or_else(|| name.parse().ok().map(KeyCode::Char))
        .or_else(function)
        .map(KeyEvent::from)
}

/// Shift is already in the character, and terminals differ on whether they report it too.
fn same(a: KeyEvent, b: KeyEvent) -> bool {
    a.code == b.code && a.modifiers - KeyModifiers::SHIFT == b.modifiers - KeyModifiers::SHIFT
}

/// The keys of each action, with their names, in the order of `BINDINGS`.
pub struct Keymap(Vec<Vec<(String, KeyEvent)>>);

impl Default for Keymap {
    fn default() -> Self {
        let parsed = |name: &&str| Some(((*name).to_owned(), parse(name)?));
        Self(
            BINDINGS
                .iter()
                .map(|binding| binding.keys.iter().filter_map(parsed).collect())
                .collect(),
        )
    }
}

impl Keymap {
    pub fn configured(cx: &Context) -> Result<Self> {
        let mut keymap = Self::default();
        let mistake = |keys: &toml::Spanned<_>, what: String| {
            let hint = "Correct that line. docs/keys.md lists the actions and their names.".into();
            Error {
                hint,
                ..config::mistake(&cx.config_path, keys.span().start, &what)
            }
        };
        let mut changed = Vec::new();
        for (name, keys) in &cx.config.keys {
            let binding = BINDINGS.iter().find(|binding| binding.name == name);
            let binding =
                binding.ok_or_else(|| mistake(keys, format!("no action is called `{name}`")))?;
            let parsed = keys.get_ref().iter().map(|key| {
                parse(key)
                    .map(|parsed| (key.clone(), parsed))
                    .ok_or_else(|| mistake(keys, format!("`{key}` is not a key")))
            });
            keymap.0[binding.action as usize] = parsed.collect::<Result<_>>()?;
            changed.push((binding.action, keys));
        }

        let chosen: Vec<_> = changed
            .iter()
            .flat_map(|(_, keys)| keys.get_ref())
            .collect();
        for binding in BINDINGS
            .iter()
            .filter(|binding| !cx.config.keys.contains_key(binding.name))
        {
            let is_taken =
                |name: &String| LATER_DEFAULTS.contains(&name.as_str()) && chosen.contains(&name);
            keymap.0[binding.action as usize].retain(|(name, _)| !is_taken(name));
        }
        for (action, keys) in changed {
            if let Some((key, other)) = keymap.clash(action) {
                return Err(mistake(
                    keys,
                    format!("`{key}` is also the key for `{}`", other.binding().name),
                ));
            }
        }
        Ok(keymap)
    }

    /// A key that another action of the same scope has too.
    fn clash(&self, action: Action) -> Option<(&str, Action)> {
        let mut others = BINDINGS
            .iter()
            .filter(|other| other.action != action && other.scope == action.binding().scope);
        others.find_map(|other| {
            let (name, _) = self.0[action as usize]
                .iter()
                .find(|(_, key)| self.binds(other.action, *key))?;
            Some((name.as_str(), other.action))
        })
    }

    pub fn binds(&self, action: Action, key: KeyEvent) -> bool {
        self.0[action as usize]
            .iter()
            .any(|(_, bound)| same(*bound, key))
    }

    /// A letter of another script that is not bound itself stands for the Latin letter on its key.
    pub fn action(&self, scopes: &[Scope], key: KeyEvent) -> Option<Action> {
        self.action_as_typed(scopes, key)
            .or_else(|| self.action_as_typed(scopes, as_latin(key)))
    }

    /// For a place where any other letter begins a text.
    pub fn action_as_typed(&self, scopes: &[Scope], key: KeyEvent) -> Option<Action> {
        available(scopes).find(|&action| self.binds(action, key))
    }

    /// False if its key means something else just now.
    pub fn is_in_force(&self, scopes: &[Scope], action: Action) -> bool {
        self.0[action as usize]
            .first()
            .is_some_and(|(_, key)| self.action(scopes, *key) == Some(action))
    }

    pub fn names(&self, action: Action) -> impl Iterator<Item = &str> {
        self.0[action as usize]
            .iter()
            .map(|(name, _)| name.as_str())
    }

    pub fn name(&self, action: Action) -> Option<&str> {
        self.names(action).next()
    }
}

pub fn check_keys(cx: &Context) -> Result<()> {
    Keymap::configured(cx).map(drop)
}

pub fn available(scopes: &[Scope]) -> impl Iterator<Item = Action> {
    scopes
        .iter()
        .flat_map(|&scope| {
            BINDINGS
                .iter()
                .filter(move |binding| binding.scope == scope)
        })
        .map(|binding| binding.action)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::config::Config;
    use crate::testing::folder;

    fn configured(text: &str) -> Result<Keymap> {
        let home = folder(&[(".config/ca-tui/config.toml", text)]);
        let cx = Context::at_home(home.path());
        Keymap::configured(&Context {
            config: Config::load(&cx.config_path)?,
            ..cx
        })
    }

    #[test]
    fn every_default_key_is_real_and_none_clashes() {
        let keymap = Keymap::default();
        for binding in BINDINGS {
            assert_eq!(
                keymap.names(binding.action).collect::<Vec<_>>(),
                binding.keys
            );
            assert_eq!(keymap.clash(binding.action), None, "{}", binding.name);
        }
    }

    #[test]
    fn the_config_replaces_an_actions_keys() {
        let keymap = configured("[keys]\nquit = ['ctrl-q']").unwrap();
        let action = |key| keymap.action(&[Scope::Everywhere], parse(key).unwrap());
        assert_eq!((action("ctrl-q"), action("q")), (Some(Action::Quit), None));
    }

    #[test]
    fn another_scripts_letter_is_its_key_unless_it_is_bound_itself() {
        let keymap = configured("[keys]\nhelp = ['о']").unwrap();
        let action = |key| keymap.action(&[Scope::Everywhere], parse(key).unwrap());
        assert_eq!(
            ["й", "П", "ctrl-в", "о"].map(action),
            [Action::Quit, Action::Bottom, Action::PageDown, Action::Help].map(Some)
        );
    }

    #[test]
    fn a_key_that_was_free_in_the_first_release_stays_with_the_config() {
        let keymap = configured("[keys]\nquit = ['L', '-']").unwrap();
        let action = |key| keymap.action(&[Scope::Marking, Scope::Everywhere], parse(key).unwrap());
        assert_eq!([action("L"), action("-")], [Some(Action::Quit); 2]);
    }

    #[test]
    fn a_mistaken_key_names_its_line() {
        for (line, complaint) in [
            ("qiut = ['x']", ":2: no action is called `qiut`"),
            ("quit = ['hyper-x']", ":2: `hyper-x` is not a key"),
            ("quit = ['j']", ":2: `j` is also the key for `down`"),
        ] {
            let error = configured(&format!("[keys]\n{line}")).err().unwrap();
            assert!(error.message.ends_with(complaint), "{error}");
        }
    }
}
