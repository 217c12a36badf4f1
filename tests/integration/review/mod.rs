//! Design reviews, steered while their processes run.

mod checkpoint;
mod crashes;
mod gate;
mod outside;
mod own;
mod runner;
mod steering;
