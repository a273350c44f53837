//! The cluster's nodes, as `sinfo` lists them.

use std::process::Command;

use parlab_base::error::Result;

use super::client;

/// The states, as `sinfo` begins them, of a node that takes no job.
const OUT_OF_SERVICE: [&str; 6] = ["down", "drain", "fail", "inval", "maint", "unknown"];

/// A node, as one partition offers it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    pub name: String,
    /// Such as `idle` or `drained`, and the reason that an administrator gave.
    pub state: String,
    pub reason: String,
    pub partition: String,
    pub is_in_default_partition: bool,
    pub cpus: u32,
    pub gpus: u32,
    /// The partition's limit on a job.
    pub max_minutes: Option<u32>,
}

impl Node {
    pub fn is_in_service(&self) -> bool {
        !OUT_OF_SERVICE.iter().any(|state| self.state.starts_with(state))
    }
}

/// Of every partition, whether or not this user may enter it.
pub fn list() -> Result<Vec<Node>> {
    let listing = client::output_of(
        Command::new("sinfo").args(["--Node", "--all", "--noheader", "--format=%P|%c|%G|%l|%N|%T|%E"]),
        "",
    )?;
    Ok(listing.lines().filter_map(parse).collect())
}

fn parse(line: &str) -> Option<Node> {
    let [partition, cpus, resources, limit, name, state, reason] =
        line.splitn(7, '|').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    // Resources read like `gpu:a100:2(S:0,1),shard:8`.
    let gpus = |resource: &str| {
        resource.strip_prefix("gpu:")?.split('(').next()?.rsplit(':').next()?.parse().ok().or(Some(1))
    };
    Some(Node {
        name: name.to_owned(),
        state: state.to_owned(),
        reason: reason.to_owned(),
        partition: partition.trim_end_matches('*').to_owned(),
        is_in_default_partition: partition.ends_with('*'),
        cpus: cpus.parse().ok()?,
        gpus: resources.split(',').filter_map(gpus).sum(),
        max_minutes: minutes(limit),
    })
}

/// Slurm writes `minutes:seconds`, `hours:minutes:seconds`, `days-hours:minutes:seconds` or `infinite`.
fn minutes(limit: &str) -> Option<u32> {
    let parts = limit.split([':', '-']).rev().zip([0, 1, 60, 1440]);
    parts.map(|(part, minutes_each)| Some(part.parse::<u32>().ok()?.saturating_mul(minutes_each))).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sinfos_lines_are_read() {
        let node = parse("gpu*|64|mps:100,gpu:h100:2(S:0-1)|1-02:03:04|a1|idle|none").unwrap();
        assert_eq!(
            (node.partition.as_str(), node.is_in_default_partition, node.cpus, node.gpus),
            ("gpu", true, 64, 2)
        );
        assert_eq!((node.max_minutes, minutes("30:00"), minutes("infinite")), (Some(1563), Some(30), None));
        assert_eq!(parse("cpu|8|(null)|infinite|a2|idle|none").unwrap().gpus, 0);
    }
}
