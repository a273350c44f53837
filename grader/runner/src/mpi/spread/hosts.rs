//! The hosts that ranks are spread over, and how an agent is started on each.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::os::{self, variable};
use parlab_base::{files, format, hash};

use super::link::{self, COMMAND, GREETING};
use crate::mpi::node::gist;

/// Names the command that runs another on a host.
const SHELL_VARIABLE: &str = "PARLAB_MPI_SHELL";
const USUAL_SHELL: &str = "ssh -o BatchMode=yes -o ConnectTimeout=20";
/// A launch has at most 32 ranks, and one more than the hosts when links are measured.
const MAX_HOSTS: usize = 31;
const GREETING_TIME: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct Hosts {
    pub names: Vec<String>,
    /// The fewest cores that any is said to have, if all say.
    slots: Option<usize>,
    is_allocation: bool,
    cores: OnceLock<Result<usize>>,
}

/// An agent that has just been started.
pub(super) struct Started {
    pub process: Child,
    pub stream: TcpStream,
    pub port: u16,
    cores: usize,
}

/// A line of a host file, as Open MPI or MPICH writes it.
fn parse(line: &str) -> Result<Option<(&str, Option<usize>)>, String> {
    let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
    let Some(first) = words.next() else { return Ok(None) };
    let (name, mut slots) = first.split_once(':').map_or((first, None), |(name, slots)| (name, Some(slots)));
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    {
        return Err(format!("{name:?} is no host's name or IPv4 address; write one host on each line"));
    }
    for word in words {
        match word.split_once('=') {
            Some(("slots" | "cpu", count)) => slots = Some(count),
            Some(("max_slots" | "max-slots", _)) => {}
            _ => {
                return Err(format!(
                    "{word:?} is not understood; write one host on each line, and perhaps `slots=CORES`"
                ));
            }
        }
    }
    let count = |text: &str| {
        text.parse()
            .ok()
            .filter(|count| (1..=4096).contains(count))
            .ok_or(format!("{text:?} is no number of cores"))
    };
    Ok(Some((name, slots.map(count).transpose()?)))
}

fn is_this_machine(name: &str) -> bool {
    let own = os::host_name();
    name == own
        || own.split('.').next() == Some(name)
        || variable("SLURMD_NODENAME").is_some_and(|node| node == name)
}

impl Hosts {
    /// Those of `file`, or else of the Slurm job that this is in. `None` if that is this machine alone.
    pub fn find(file: Option<&Path>) -> Result<Option<Self>> {
        let hosts = file.map_or_else(Self::of_allocation, |path| Self::read(path).map(Some))?;
        Ok(hosts.filter(|hosts| !hosts.names.iter().all(|name| is_this_machine(name))))
    }

    fn read(path: &Path) -> Result<Self> {
        let (text, own) = (files::read_text(path)?, os::host_name());
        let mut hosts: Vec<(&str, Option<usize>)> = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let Some((name, slots)) =
                parse(line).map_err(|why| Error::in_file(path, format!("line {number}: {why}")))?
            else {
                continue;
            };
            let name = if ["localhost", "127.0.0.1"].contains(&name) { &own } else { name };
            // Some schedulers list a host once for each of its cores.
            match hosts.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => *known = Some(known.unwrap_or(1) + slots.unwrap_or(1)),
                None => hosts.push((name, slots)),
            }
        }
        if !(1..=MAX_HOSTS).contains(&hosts.len()) {
            return Err(Error::in_file(
                path,
                format!("this names {} hosts; list from 1 to {MAX_HOSTS}, one on each line", hosts.len()),
            ));
        }
        let slots = hosts.iter().filter_map(|&(_, slots)| slots).min();
        Ok(Self {
            names: hosts.iter().map(|(name, _)| (*name).to_owned()).collect(),
            slots,
            is_allocation: false,
            cores: OnceLock::new(),
        })
    }

    fn of_allocation() -> Result<Option<Self>> {
        let text = |name| variable(name).map(|value| value.to_string_lossy().into_owned());
        let Some(nodes) = text("SLURM_JOB_NODELIST").filter(|nodes| nodes.contains([',', '['])) else {
            return Ok(None);
        };
        let listing = Command::new("scontrol")
            .args(["show", "hostnames", &nodes])
            .output()
            .or_machine("ask `scontrol` for this job's nodes")?;
        let names =
            String::from_utf8_lossy(&listing.stdout).lines().take(MAX_HOSTS).map(str::to_owned).collect();
        // This reads like `4(x2),8`.
        let counts = text("SLURM_JOB_CPUS_PER_NODE").unwrap_or_default();
        let slots = counts.split(',').filter_map(|count| count.split('(').next()?.parse().ok()).min();
        Ok(Some(Self { names, slots, is_allocation: true, cores: OnceLock::new() }))
    }

    /// The cores that are used on each host: as many as the smallest has.
    pub fn cores_each(&self) -> Result<usize> {
        let of_host = |name: &String| {
            let Started { mut process, stream, cores, .. } = self.start(name)?;
            drop(stream);
            let _ = process.wait();
            Ok(cores)
        };
        let survey = || {
            self.names
                .iter()
                .map(of_host)
                .try_fold(usize::MAX, |fewest, cores: Result<_>| Ok(fewest.min(cores?)))
        };
        self.slots.map_or_else(|| self.cores.get_or_init(survey).clone(), Ok)
    }

    fn command(&self, name: &str) -> Result<Command> {
        let parlab = std::env::current_exe().or_machine("find this program")?;
        let words = match variable(SHELL_VARIABLE).map(|shell| shell.to_string_lossy().into_owned()) {
            _ if is_this_machine(name) => Vec::new(),
            _ if self.is_allocation => {
                let fixed = "srun --nodes=1 --ntasks=1 --ntasks-per-node=1 --overlap --cpu-bind=none --mpi=none --quiet --quit-on-interrupt";
                let cores = self.slots.map(|slots| format!("--cpus-per-task={slots}"));
                fixed
                    .split(' ')
                    .map(str::to_owned)
                    .chain([format!("--nodelist={name}")])
                    .chain(cores)
                    .collect()
            }
            shell => {
                let words =
                    shlex::split(shell.as_deref().unwrap_or(USUAL_SHELL)).filter(|words| !words.is_empty());
                let words = words.ok_or_else(|| {
                    Error::usage(format!("{SHELL_VARIABLE} must be a command, such as `ssh`"))
                })?;
                let mut command = Command::new(&words[0]);
                command
                    .args(&words[1..])
                    .arg(name)
                    .arg(format!("exec {} {COMMAND}", format::shell_word(&parlab)));
                return Ok(command);
            }
        };
        let mut words = words.into_iter().map(Into::into).chain([parlab.into_os_string(), COMMAND.into()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        Ok(command)
    }

    /// Starts an agent on the host, and connects to it.
    pub(super) fn start(&self, name: &str) -> Result<Started> {
        let secret = hash::sha256(
            [hash::random_seed()?, hash::random_seed()?, hash::random_seed()?]
                .map(u64::to_le_bytes)
                .as_flattened(),
        );
        let mut command = self.command(name)?;
        let attempt = format!("run {} to reach {name}", command.get_program().display());
        let (reader, writer) = std::io::pipe().or_machine(&attempt)?;
        command.stdin(Stdio::piped()).stdout(writer.try_clone().or_machine(&attempt)?).stderr(writer);
        let mut process = command.spawn().or_machine(&attempt)?;
        drop(command);
        let _ = process.stdin.take().map(|mut input| writeln!(input, "{secret}"));
        let (send, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader.take(1 << 20))
                .split(b'\n')
                .map_while(Result::ok)
                .for_each(|line| _ = send.send(line))
        });

        let mut said = String::new();
        let greeting = std::iter::from_fn(|| lines.recv_timeout(GREETING_TIME).ok()).find_map(|line| {
            let line = String::from_utf8_lossy(&line);
            said += &format!("{line}\n");
            let (port, cores) = line.split_once(GREETING)?.1.trim().split_once(' ')?;
            Some((port.parse().ok()?, cores.parse().ok()?))
        });
        let connected = match greeting {
            None => Err(format!(
                "on {name}, parlab did not start. This release must be at the same path there, and run without a password. It said: {}",
                gist(&said)
            )),
            Some((port, cores)) => link::connect(name, port)
                .and_then(|mut stream| stream.write_all(secret.as_bytes()).map(|()| (stream, port, cores)))
                .map_err(|error| format!("cannot connect to port {port} of {name} ({error}); the hosts need TCP between them on any port")),
        };
        match connected {
            Ok((stream, port, cores)) => Ok(Started { process, stream, port, cores }),
            Err(why) => {
                let _ = process.kill().and_then(|()| process.wait());
                Err(Error::machine(why))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_files_of_either_library_are_read_and_nothing_passes_for_an_option() {
        assert_eq!(parse("a.cluster slots=4 max_slots=8 # big"), Ok(Some(("a.cluster", Some(4)))));
        assert_eq!(parse("10.0.0.2:16"), Ok(Some(("10.0.0.2", Some(16)))));
        assert_eq!(parse("  # none"), Ok(None));
        for refused in ["-oProxyCommand=x", "a,b", "a b", "a slots=0", "a;b", "node[1-2]"] {
            assert!(parse(refused).is_err(), "{refused}");
        }
    }
}
