//! The connections between processes.
//!
//! Each pair has two, both opened by the handshake. Timely gets one, and carries all data (`mesh.rs`).
//! It cannot tell a busy peer from a lost one, so the other carries heartbeats (`watch.rs`).

mod connect;
mod handshake;
mod mesh;
mod watch;

pub use connect::connect;
pub use handshake::{VERSION, random};
pub use mesh::Mesh;
pub use watch::{Verdict, Watch};
