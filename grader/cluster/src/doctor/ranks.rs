//! Whether ranks start on a cluster's hosts, and reach each other.

use parlab_base::error::{Error, Result};
use parlab_base::{format, terminal};
use parlab_engine::{Context, Solution};
use parlab_lab::{Lab, REFERENCE, Track};
use parlab_report::NetworkLink;
use parlab_runner::device::lease::Lease;

use super::check::{Check, Status};
use super::diagnosis::Diagnosis;

const NAME: &str = "ranks";

/// `None` if ranks stay on this machine.
pub fn check(context: &Context) -> Result<Option<Check>> {
    let Some(hosts) = context.hosts()? else { return Ok(None) };
    terminal::progress("starting ranks on the hosts");
    Ok(Some(match links(context) {
        Ok(links) => {
            let links = Vec::from_iter(links.iter().map(NetworkLink::describe)).join("; ");
            Check::ok(
                NAME,
                format!("they start on {}, and reach each other. {links}", format::listed(&hosts.names)),
            )
        }
        Err(error) => Check::problem(NAME, Status::Fault, Diagnosis::RanksFail, error),
    }))
}

/// Any program of an mpi track can measure them.
fn links(context: &Context) -> Result<Vec<NetworkLink>> {
    let catalog = context.kit.catalog;
    let labs: Vec<Lab> = match context.builder.bundle() {
        Some(bundle) => bundle.labs().iter().map(|name| bundle.lab(name)).collect::<Result<_>>()?,
        None => catalog.names().iter().map(|name| catalog.open(name)).collect::<Result<_>>()?,
    };
    let lab = labs.iter().find(|lab| lab.plan(Track::Mpi).is_ok());
    let lab = lab.ok_or_else(|| Error::usage("the bundle holds no lab with an mpi track"))?;
    let ready = Solution::prepare(context, lab, &lab.shipped(REFERENCE)?, Track::Mpi, &Lease::default())?;
    ready
        .and_then(|mut solution| solution.measure_network())
        .map_err(|failure| Error::machine(failure.message))
}
