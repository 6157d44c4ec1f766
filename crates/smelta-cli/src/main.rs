//! The `smelta` command.

mod cache;
mod devices;
mod units;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Array computing on CUDA, OpenCL or the CPU.
#[derive(Parser)]
#[command(name = "smelta", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices and their limits, and say why a back end has none
    Devices {
        /// Print JSON, with sizes in bytes
        #[arg(long)]
        json: bool,
    },
    /// Inspect or empty the cache of compiled kernels
    #[command(subcommand)]
    Cache(cache::Command),
}

/// Why a command stopped early.
enum Failure {
    Smelta(smelta::Error),
    Output(io::Error),
}

impl From<smelta::Error> for Failure {
    fn from(error: smelta::Error) -> Self {
        Self::Smelta(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

fn run(command: Command, out: &mut impl Write) -> Result<(), Failure> {
    match command {
        Command::Devices { json } => devices::run(json, out)?,
        Command::Cache(command) => cache::run(command, out)?,
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    let message = match run(Arguments::parse().command, &mut io::stdout()) {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) => format!("can't write the output: {error}"),
        Err(Failure::Smelta(error)) => error.to_string(),
    };
    // Unlike `eprintln!`, this doesn't panic on a closed pipe.
    _ = writeln!(io::stderr(), "error: {message}");
    ExitCode::FAILURE
}
