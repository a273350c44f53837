//! The `parlab` command. Data flows one way: course -> build -> run -> judge and timing -> score -> report.

mod answer_key;
mod autograder;
mod bench;
mod build;
mod class;
mod commands;
mod confine;
mod context;
mod course;
mod custom;
mod demo;
mod diverge;
mod doctor;
mod error;
mod files;
mod grade;
mod hadoop;
mod judge;
mod os;
mod profile;
mod report;
mod run;
mod score;
mod selftest;
mod slurm;
mod stream;
mod terminal;
mod timing;
mod words;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let exit = commands::Cli::parse().run().unwrap_or_else(|error| {
        terminal::print_error(&error.message);
        error.exit
    });
    ExitCode::from(exit as u8)
}
