//! Writes a made-up class for a built-in lab's cpu track, to measure `parlab class grade` with.
//!
//! `cargo run --example make_class -- LAB COUNT FOLDER [--cheap]`
//!
//! Every submission differs, so no result or build is shared. With `--cheap`, nine in ten stop at a compiler error.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

/// Statements that give a right solution another verdict.
const FAULTS: [&str; 3] = [
    "if std::hint::black_box(true) { panic!(\"oops\") }",
    "while std::hint::black_box(true) {}",
    "while std::hint::black_box(true) { println!(\"{:999}\", 0) }",
];

fn solutions(folders: &[PathBuf]) -> Result<Vec<String>, Box<dyn Error>> {
    let mut files = Vec::new();
    for folder in folders {
        files.extend(
            fs::read_dir(folder)?
                .flatten()
                .map(|entry| entry.path().join("cpu.rs"))
                .filter(|file| file.is_file()),
        );
    }
    files.sort();
    Ok(files.iter().map(fs::read_to_string).collect::<Result<_, _>>()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [lab, count, folder, flags @ ..] = &arguments[..] else {
        return Err("usage: make_class LAB COUNT FOLDER [--cheap]".into());
    };
    let lab = Path::new(env!("CARGO_MANIFEST_DIR")).join("labs").join(lab);
    let right = solutions(&[lab.join("solution"), lab.join("variants")])?;
    let wrong = solutions(&[lab.join("mistakes")])?;
    let stub = fs::read_to_string(lab.join("stub/cpu.rs"))?;
    let is_cheap = flags == ["--cheap"];
    let body = right[0]
        .find("pub fn")
        .and_then(|start| Some(start + right[0][start..].find("{\n")? + 1))
        .ok_or("the first rung has no function")?;
    let faulty = |fault: usize| format!("{}{}{}", &right[0][..body], FAULTS[fault], &right[0][body..]);
    for number in 0..count.parse::<usize>()? {
        let home = Path::new(folder).join(format!("s{number:04}"));
        let write =
            |name: &str, text: &str| fs::write(home.join(name), format!("{text}\n// Submission {number}.\n"));
        let one_right = &right[number % right.len()];
        let one_wrong = &wrong[number % wrong.len()];
        fs::create_dir_all(&home)?;
        match number % 100 {
            _ if is_cheap && number % 10 != 0 => write("cpu.rs", &format!("{one_right} fn ("))?,
            1 => write("notes.txt", "")?,
            2 => write("first.rs", one_right).and_then(|()| write("second.rs", one_wrong))?,
            3 => write("cpu.rs", &faulty(1))?,
            4 | 5 => write("cpu.rs", &faulty(2))?,
            6..=9 => write("cpu.rs", &faulty(0))?,
            11..=13 => write("cpu.rs", &stub)?,
            14..=18 => write("cpu.rs", &format!("{one_right} const N: u8 = \"one\";"))?,
            19..=44 => write("cpu.rs", one_wrong)?,
            _ => write("cpu.rs", one_right)?,
        }
    }
    Ok(())
}
