//! Design reviews, steered while their processes run.

mod checkpoint;
mod crashes;
mod demo;
mod gate;
pub mod hearing;
pub mod hold;
mod outside;
mod own;
mod runner;
mod steering;
