//! The `smelta` command.

mod bench;
mod cache;
mod devices;
mod tune;
mod units;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use smelta::Device;
use smelta::tune::Family;

/// The exit status that shells give to Ctrl-C.
const INTERRUPTED: u8 = 130;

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
    /// Measure a device's copy bandwidth and arithmetic rate, and each family of kernels as a share of them
    Bench(bench::Options),
    /// Find quicker kernel parameters for a device, and keep them for later runs
    Tune(tune::Options),
    /// Inspect or empty the cache of compiled kernels
    #[command(subcommand)]
    Cache(cache::Command),
}

/// The kernels that a command measures.
#[derive(Args)]
struct Target {
    /// The device, if not the default one
    #[arg(long)]
    device: Option<String>,
    /// Only these families of kernels, with commas between
    #[arg(long = "family", value_name = "FAMILIES", value_delimiter = ',', value_parser = family_parser())]
    families: Vec<Family>,
}

fn family_parser() -> impl TypedValueParser<Value = Family> {
    PossibleValuesParser::new(Family::ALL.iter().map(|family| family.name())).try_map(|name| name.parse::<Family>())
}

impl Target {
    fn device(&self) -> smelta::Result<Device> {
        self.device.as_deref().map_or_else(Device::try_default, Device::new)
    }

    fn families(&self) -> &[Family] {
        if self.families.is_empty() { Family::ALL } else { &self.families }
    }
}

/// Why a command stopped early.
enum Failure {
    Smelta(smelta::Error),
    Output(io::Error),
    Interrupted,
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
        Command::Bench(options) => bench::run(options, out)?,
        Command::Tune(options) => tune::run(options, out)?,
        Command::Cache(command) => cache::run(command, out)?,
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    let message = match run(Arguments::parse().command, &mut io::stdout()) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Interrupted) => return INTERRUPTED.into(),
        // The reader, such as `head`, has all that it wants.
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) => format!("can't write the output: {error}"),
        Err(Failure::Smelta(error)) => error.to_string(),
    };
    // Unlike `eprintln!`, this doesn't panic on a closed pipe.
    _ = writeln!(io::stderr(), "error: {message}");
    ExitCode::FAILURE
}
