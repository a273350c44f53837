//! The native side of a map task. It lives as long as the task, and so does the solution's GPU context.
//!
//! A field is a big-endian 32-bit length and that many bytes. The mapper sends a key and a value for each record.
//! Each frame of the answer is a letter and two fields: `R` a result's name and file, `S` a skipped item's name and
//! the reason, `H` a bin of the histogram and its count, and `C` a counter's name and its increment.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Stdout, Write};
use std::time::Duration;

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{format, os};
use parlab_engine::stream::sink::Sink;
use parlab_engine::stream::{self, Item, Reading, SkipReason};
use parlab_engine::{Context, Solution};
use parlab_runner::Call;

use crate::doctor::{Demands, Health, Status};

/// The hidden command that a map task runs.
pub const COMMAND: &str = "__map";
/// The counter of the tasks that ran on a device is this, and then its name.
pub const TASKS_ON: &str = "tasks on ";

struct Frames(BufWriter<Stdout>);

impl Frames {
    fn send(&mut self, kind: u8, key: &[u8], value: &[u8]) -> Result<()> {
        let length = |field: &[u8]| (field.len() as u32).to_be_bytes();
        let parts = [&[kind][..], &length(key), key, &length(value), value];
        parts.into_iter().try_for_each(|part| self.0.write_all(part)).or_machine("answer the mapper")
    }
}

impl Sink for Frames {
    fn put(&mut self, name: &[u8], file: &[u8]) -> Result<Result<(), SkipReason>> {
        self.send(b'R', name, file).map(Ok)
    }

    /// These go to a text file, a line each.
    fn skip(&mut self, name: &[u8], why: &str) -> Result<()> {
        let cell = |text: &str| format::printable(text).replace('\n', "\\n").replace('\t', "\\t");
        self.send(b'S', cell(&String::from_utf8_lossy(name)).as_bytes(), cell(why).as_bytes())
    }
}

fn field(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    let mut bytes = Vec::new();
    input.read_exact(&mut length)?;
    let length = u32::from_be_bytes(length).into();
    if input.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

fn record(input: &mut impl BufRead) -> io::Result<Option<Item>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    Ok(Some(Item { name: field(input)?, file: Ok(field(input)?) }))
}

/// Answers the mapper until it has sent its last record.
pub fn serve(context: &Context, mut runner: Solution, call: &Call, reading: &Reading) -> Result<()> {
    // On a node whose driver is broken, the simulator would take days where the job should fail.
    if let Some(trouble) = runner.device_name().and_then(|_| context.gpus().ok()?.trouble.as_ref()) {
        return Err(Error::machine(trouble));
    }
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    let mut frames = Frames(BufWriter::new(io::stdout()));
    let records =
        std::iter::from_fn(move || record(&mut input).or_machine("read the mapper's records").transpose());
    let (totals, outcome) = stream::run(&mut runner, call, reading, records, &mut frames);
    outcome?;
    for (bin, count) in totals.histogram.iter().enumerate() {
        frames.send(b'H', bin.to_string().as_bytes(), count.to_string().as_bytes())?;
    }
    let device = format!("{TASKS_ON}{}", runner.device_name().unwrap_or("CPU"));
    let counters =
        [("items", totals.done), ("skipped", totals.skipped), ("work", totals.work as u64), (&device, 1)];
    for (name, count) in counters {
        frames.send(b'C', name.as_bytes(), count.to_string().as_bytes())?;
    }
    frames.0.flush().or_machine("answer the mapper")
}

/// Adds the node's name to a fault of its GPU or libraries, with what `parlab doctor` finds there.
pub fn with_diagnosis(error: Error) -> Error {
    if error.exit != Exit::Machine {
        return error;
    }
    let demands = Demands { required: Vec::new(), cards: 0, time_limit: Duration::from_secs(30) };
    let checks = Health::examine(&demands).checks.into_iter().filter(|check| match check.name.as_str() {
        "cuda-compiler" | "cache" => check.status != Status::Ok,
        "driver" => check.status == Status::Fault || check.diagnosis.as_deref() == Some("cards-hidden"),
        name => name.starts_with("card ") && check.status == Status::Fault,
    });
    let findings =
        checks.map(|check| format!("\n`parlab doctor` there says of {}: {}", check.name, check.text));
    Error::machine(format!("on {}: {error}{}", os::host_name(), findings.collect::<String>()))
}
