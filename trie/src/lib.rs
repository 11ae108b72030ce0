//! Persistent big-endian Patricia tries.
