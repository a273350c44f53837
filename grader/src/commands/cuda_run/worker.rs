//! One launch on one device, in a child process: a compiler or a card can crash or hang.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use parlab_cuda::{
    Arg, BufferId, Card, Device, DeviceError, Diagnostic, Fault, Kernel, Mode, Shape, Simulated, Source,
    StreamId, Toolchain, Trace,
};
use serde::{Deserialize, Serialize};

use super::spec::{BufferSpec, Spec, format_element};
use crate::error::{Error, OrMachine, Result};
use crate::files;
use crate::report::Verdict;
use crate::run::Failure;
use crate::run::child::{Ended, run_to_end};

/// Enough for the simulator's memory and its record of who touched what, or for the largest buffer.
const MEMORY_BYTES: u64 = 20 << 30;
const PREVIEWED_ELEMENTS: usize = 8;
const STREAM: StreamId = StreamId::DEFAULT;

/// What to launch.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub toolchain: Toolchain,
    /// `None` for the card.
    pub simulator: Option<Mode>,
    /// The card's number.
    pub ordinal: u32,
    pub source: Source,
    pub kernel: String,
    pub shape: Shape,
    pub args: Vec<Spec>,
    pub constants: Vec<(String, BufferSpec)>,
    pub seed: u64,
    pub dump: Option<PathBuf>,
}

/// What came of it, as far as it got.
#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub warnings: Vec<Diagnostic>,
    pub kernel: Option<Kernel>,
    pub buffers: Vec<BufferAfter>,
    pub trace: Trace,
    pub error: Option<DeviceError>,
}

/// A buffer after the launch.
#[derive(Clone, Serialize, Deserialize)]
pub struct BufferAfter {
    /// Among the arguments, from 0.
    pub position: usize,
    pub name: String,
    pub element: String,
    pub count: usize,
    /// The first few elements.
    pub first: Vec<String>,
}

impl Job {
    /// Runs the job in a child process. The inner error says why the child gave no answer.
    pub fn run_in_child(&self, time_limit: Duration) -> Result<Result<Answer, Box<Failure>>> {
        let folder = tempfile::tempdir().or_machine("make a temporary folder")?;
        let job =
            serde_json::to_vec(self).map_err(|_| Error::usage("a path is not valid Unicode; rename it"))?;
        files::write(&folder.path().join("job.json"), job)?;
        let mut command = Command::new(std::env::current_exe().or_machine("find this program")?);
        command.args(["cuda", "worker"]).arg(folder.path());
        let (ended, printed) = run_to_end(command, time_limit, MEMORY_BYTES)?;
        let failure = match ended {
            Ended::Exited(status) if status.success() => return read_answer(folder.path(), &printed).map(Ok),
            Ended::Exited(status) => {
                Failure::machine(format!("the device process ended ({status}): {}", printed.trim()))
            }
            Ended::OutOfTime => {
                let message =
                    format!("it was still running after {time_limit:?}; `--time-limit` allows more");
                Failure::new(Verdict::TimedOut, "", message)
            }
            Ended::OutOfMemory => {
                Failure::new(Verdict::OverLimit, "", "it took too much memory to compile or run")
            }
            Ended::Flooded => Failure::new(Verdict::OverLimit, "", "it printed too much"),
            Ended::Overstepped(excess) => Failure::new(Verdict::OverLimit, "", format!("it {excess}")),
        };
        Ok(Err(failure))
    }

    fn open(&self) -> parlab_cuda::Result<Box<dyn Device>> {
        match self.simulator {
            Some(mode) => Simulated::open(&self.toolchain, mode),
            None => Card::open(&self.toolchain, self.ordinal)
                .map_err(|error| DeviceError::Machine(error.to_string())),
        }
    }

    fn launch(&self, device: &mut dyn Device, answer: &mut Answer) -> parlab_cuda::Result<()> {
        let module = device.load(&self.source)?;
        answer.warnings = device.warnings(module)?.to_vec();
        let id = device.find_kernel(module, &self.kernel)?;
        let kernel = answer.kernel.insert(device.kernel(id)?.clone()).clone();
        for (position, (name, spec)) in (self.args.len()..).zip(&self.constants) {
            device.write_constant(
                STREAM,
                module,
                name,
                &self.contents(spec, position)?.unwrap_or_default(),
            )?;
        }
        let args = (0..self.args.len()).map(|position| self.argument(device, &kernel, position));
        let args = args.collect::<parlab_cuda::Result<Vec<_>>>()?;
        device.time_kernels_closely()?;
        let launched = device.launch(STREAM, id, &self.shape, &args);
        // What a kernel wrote before the simulator stopped it helps to see how far it got.
        if let Ok(()) | Err(DeviceError::Solution { fault: Fault::Finding | Fault::Endless, .. }) = launched {
            for (position, pair) in args.iter().zip(&self.args).enumerate() {
                if let (Arg::Buffer { place, .. }, Spec::Buffer(spec)) = pair {
                    answer.buffers.push(self.read_back(device, place.buffer, spec, &kernel, position)?);
                }
            }
        }
        launched
    }

    fn contents(&self, spec: &BufferSpec, position: usize) -> parlab_cuda::Result<Option<Vec<u8>>> {
        let contents = spec.contents(files::derive_seed(self.seed, &position.to_string()));
        contents.map_err(|error| Fault::BadArguments.error(error))
    }

    fn argument(
        &self,
        device: &mut dyn Device,
        kernel: &Kernel,
        position: usize,
    ) -> parlab_cuda::Result<Arg> {
        let spec = match &self.args[position] {
            &Spec::Scalar { ty, bits } => return Ok(Arg::Scalar { ty, bits }),
            Spec::Buffer(spec) => spec,
        };
        let buffer = device.alloc(&name_of(kernel, position), spec.bytes())?;
        if let Some(bytes) = self.contents(spec, position)? {
            device.upload(STREAM, buffer.at(0), &bytes)?;
        }
        Ok(Arg::buffer(buffer, spec.ty))
    }

    fn read_back(
        &self,
        device: &mut dyn Device,
        buffer: BufferId,
        spec: &BufferSpec,
        kernel: &Kernel,
        position: usize,
    ) -> parlab_cuda::Result<BufferAfter> {
        let previewed = spec.count.min(PREVIEWED_ELEMENTS) * spec.ty.bytes();
        let mut bytes = vec![0; if self.dump.is_some() { spec.bytes() } else { previewed }];
        device.download(STREAM, buffer.at(0), &mut bytes)?;
        if let Some(folder) = &self.dump {
            files::write(&dump_file(folder, position), &bytes)
                .map_err(|error| DeviceError::Machine(error.message))?;
        }
        let first = bytes[..previewed]
            .chunks(spec.ty.bytes())
            .map(|element| format_element(spec.ty, element))
            .collect();
        Ok(BufferAfter {
            position,
            name: name_of(kernel, position),
            element: spec.ty.to_string(),
            count: spec.count,
            first,
        })
    }
}

/// Where `--dump` writes an argument.
pub fn dump_file(folder: &Path, position: usize) -> PathBuf {
    folder.join(format!("arg{position}.bin"))
}

fn name_of(kernel: &Kernel, position: usize) -> String {
    let name = kernel.parameters.get(position).map(|parameter| parameter.name.clone());
    name.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("arg{position}"))
}

/// On a card it is the driver that prints, straight to the child's output.
fn read_answer(folder: &Path, printed: &str) -> Result<Answer> {
    let bytes = std::fs::read(folder.join("answer.json")).or_machine("read the device's answer")?;
    let mut answer: Answer = serde_json::from_slice(&bytes).or_machine("read the device's answer")?;
    answer.trace.printed += printed;
    Ok(answer)
}

/// The child's side.
pub fn serve(folder: &Path) -> Result<()> {
    let job = files::read(&folder.join("job.json"), files::MAX_DATA_BYTES)?;
    let job: Job = serde_json::from_slice(&job).or_machine("read the job")?;
    let mut answer = Answer::default();
    let outcome = job.open().and_then(|mut device| {
        let launched = job.launch(device.as_mut(), &mut answer);
        launched.and(device.take_trace().map(|trace| answer.trace = trace))
    });
    answer.error = outcome.err();
    files::write(&folder.join("answer.json"), serde_json::to_vec(&answer).or_machine("write the answer")?)
}
