//! What scripts, agents and other releases of ca-tui rely on. A snapshot here may gain fields, and may lose none.

mod interface;
mod keys;
mod output;
