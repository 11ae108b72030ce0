//! Runs `trielog-cluster` as its users do.

mod answers;
mod faults;
mod folder;
mod joining;
mod manual;
mod plans;
