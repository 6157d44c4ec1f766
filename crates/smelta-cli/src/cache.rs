//! `smelta cache`.

use std::io::Write;

use clap::Subcommand;
use smelta::internal::DiskCache;

use crate::Failure;
use crate::units::bytes;

#[derive(Subcommand)]
pub enum Command {
    /// Show where the cache is, and how much it holds
    Info,
    /// Remove the compiled kernels, and no other file
    Clear,
}

pub fn run(command: Command, out: &mut impl Write) -> Result<(), Failure> {
    let cache = DiskCache::from_environment();
    let Some(folder) = cache.directory() else {
        return Ok(writeln!(out, "There is no cache, as this user has no cache folder. Set SMELTA_CACHE_DIR.")?);
    };
    if folder.exists() && !folder.is_dir() {
        let cause = format!("the cache's place, {}, isn't a folder; set SMELTA_CACHE_DIR to one", folder.display());
        return Err(smelta_core::error!(InvalidArgument, "{cause}").into());
    }
    match command {
        Command::Info => {
            let usage = cache.usage();
            writeln!(out, "folder   {}", folder.display())?;
            writeln!(out, "kernels  {}", usage.entries)?;
            writeln!(out, "size     {} of at most {}", bytes(usage.bytes), bytes(cache.limit()))?;
        }
        Command::Clear => {
            let removed = cache.clear()?;
            let noun = if removed.entries == 1 { "kernel" } else { "kernels" };
            writeln!(out, "Removed {} {noun} ({}) from {}", removed.entries, bytes(removed.bytes), folder.display())?;
        }
    }
    Ok(())
}
