//! Has the linker pack the program's relocations, which saves about 2 MB on the disk and in each process.

use std::env::var;
use std::process::Command;

/// An older one cannot start a program with packed relocations.
const LEAST_GLIBC: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_for_this_machine = var("TARGET") == var("HOST") && var("TARGET").is_ok_and(|it| it.ends_with("linux-gnu"));
    if is_for_this_machine && glibc_version() >= Some(LEAST_GLIBC) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_version() -> Option<(u32, u32)> {
    let said = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = said.trim().strip_prefix("glibc ")?.split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
