//! The native half of Saboteur.java's `fail`, as a Rust library. $HOW chooses the failure.
use std::hint::black_box;

#[inline(never)]
fn literal() {
    if black_box(true) {
        panic!("no such column"); // literal
    }
}

#[inline(never)]
fn formatted(row: usize) {
    if black_box(true) {
        panic!("row {} is gone", row); // formatted
    }
}

#[inline(never)]
fn index(row: usize) -> u8 {
    black_box(&[1u8, 2, 3][..])[row] // index
}

#[inline(never)]
fn unwrap(text: &str) -> u8 {
    text.parse().unwrap() // unwrap
}

#[inline(never)]
fn opaque() {
    if black_box(true) {
        std::panic::panic_any(7u64); // opaque
    }
}

/// A panic may not leave this, and finds that out only once its frames are gone.
#[inline(never)]
extern "C" fn callback() {
    formatted(black_box(9));
}

fn call_back() {
    callback();
}

#[no_mangle]
pub extern "C" fn Java_Saboteur_fail() {
    let how = std::env::var("HOW").unwrap();
    if how.starts_with("caught") {
        let _ = std::panic::catch_unwind(|| formatted(black_box(1)));
    }
    match how.trim_start_matches("caught-") {
        "literal" => literal(),
        "formatted" => formatted(black_box(42)),
        "index" => drop(black_box(index(black_box(7)))),
        "unwrap" => drop(black_box(unwrap(black_box("x")))),
        "opaque" => opaque(),
        "unwound" => drop(std::panic::catch_unwind(|| black_box(call_back as fn())())),
        "hoard" => drop(black_box(Vec::<u8>::with_capacity(black_box(1 << 60)))),
        _ => std::process::abort(),
    }
    black_box(());
}
