//! The fuzz targets, which `make fuzz` runs. `SHPIX_FUZZ` names one.
//!
//! They share one binary, because each would link LLVM.

#![no_main]

mod cube;
mod expr;
mod graph;
mod tape;
mod video;

#[allow(dead_code)]
#[path = "../src/bin/shpix/y4m.rs"]
mod y4m;

/// The test suite's generators of programs, and what they need.
#[allow(unused)]
#[path = "../tests/suite"]
mod suite {
    pub mod harness;
    pub mod heap;
    pub mod neon;
    pub mod operations;
    pub mod random;
    pub mod within;
}

/// The suite's harness, except that the fuzzer makes the generators' choices.
mod harness {
    pub use crate::suite::harness::*;
    pub use crate::tape::Random;
}

use std::sync::LazyLock;

use suite::{heap, neon, operations};

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("SHPIX_FUZZ").unwrap_or_default().as_str() {
        "cube" => cube::parse,
        "expr" => expr::parse,
        "single_expr" => expr::parse_single,
        "expr_code" => expr::run,
        "graph" => graph::run,
        "y4m" => video::read,
        other => panic!("there is no fuzz target `{other}`"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
