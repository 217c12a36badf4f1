//! One module for each agent. A new agent is a module here, and its place in these lists.

pub mod claude;
mod codex;
mod pi;

use super::adapter::Adapter;
use super::host::Host;

/// The agents that ca-tui can call. With none in the config, the first that is installed is used.
pub const ALL: [&dyn Adapter; 3] = [&claude::Claude, &codex::Codex, &pi::Pi];

/// The agents that `setup` can connect. A hook event that none of them claims is taken for the first one's.
pub const HOSTS: [&dyn Host; 2] = [&claude::Claude, &codex::Codex];

pub fn named(name: &str) -> Option<&'static dyn Adapter> {
    ALL.into_iter().find(|adapter| adapter.name() == name)
}

pub fn host(name: &str) -> Option<&'static dyn Host> {
    HOSTS.into_iter().find(|host| host.name() == name)
}
