//! Benchmarks of trielog: see `benches/`.
