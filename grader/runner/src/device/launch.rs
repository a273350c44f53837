//! One launch of any kernel, outside the labs. This is the device process's side of `parlab cuda run`.

use std::path::{Path, PathBuf};

use parlab_base::{files, hash};
use parlab_cuda::{
    Arg, BufferId, Card, CardModel, Device, DeviceError, Diagnostic, Fault, Kernel, LaunchShape, Simulated,
    SimulatorMode, Source, StreamId, Toolchain, Trace,
};
use parlab_report::launch::BufferAfter;
use serde::{Deserialize, Serialize};

use super::arguments::{ArgumentSpec, BufferSpec, format_element};

const PREVIEWED_ELEMENTS: usize = 8;
const STREAM: StreamId = StreamId::DEFAULT;

/// What to launch.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Launch {
    pub toolchain: Toolchain,
    /// `None` for the card.
    pub simulator: Option<SimulatorMode>,
    /// Whether the simulator checks every block, even of a large launch.
    pub check_all: bool,
    /// The card whose time the simulator estimates. It then runs only a sample of a large launch.
    pub estimated_card: Option<CardModel>,
    /// The card's number.
    pub ordinal: u32,
    pub source: Source,
    pub kernel: String,
    pub shape: LaunchShape,
    pub args: Vec<ArgumentSpec>,
    pub constants: Vec<(String, BufferSpec)>,
    pub seed: u64,
    pub dump: Option<PathBuf>,
}

/// What came of it, as far as it got.
#[derive(Default, Serialize, Deserialize)]
pub struct LaunchResult {
    pub warnings: Vec<Diagnostic>,
    pub kernel: Option<Kernel>,
    pub buffers: Vec<BufferAfter>,
    pub trace: Trace,
    pub error: Option<DeviceError>,
}

impl Launch {
    /// Does the launch in this process.
    pub(super) fn run(&self) -> LaunchResult {
        let mut result = LaunchResult::default();
        let outcome = self.open().and_then(|mut device| {
            let launched = self.launch(device.as_mut(), &mut result);
            launched.and(device.take_trace().map(|trace| result.trace = trace))
        });
        LaunchResult { error: outcome.err(), ..result }
    }

    fn open(&self) -> parlab_cuda::Result<Box<dyn Device>> {
        match self.simulator {
            Some(mode) => match &self.estimated_card {
                Some(card) => Simulated::open_estimating(&self.toolchain, mode, card),
                None => Simulated::open(&self.toolchain, mode),
            },
            None => Card::open(&self.toolchain, self.ordinal)
                .map_err(|error| DeviceError::Machine(error.to_string())),
        }
    }

    fn launch(&self, device: &mut dyn Device, result: &mut LaunchResult) -> parlab_cuda::Result<()> {
        let module = device.load(&self.source)?;
        result.warnings = device.warnings(module)?.to_vec();
        let id = device.find_kernel(module, &self.kernel)?;
        let kernel = result.kernel.insert(device.kernel(id)?.clone()).clone();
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
        device.sample_large_launches(!self.check_all);
        let launched = device.launch(STREAM, id, &self.shape, &args);
        // What a kernel wrote before the simulator stopped it helps to see how far it got.
        if let Ok(()) | Err(DeviceError::Solution { fault: Fault::Finding | Fault::Endless, .. }) = launched {
            for (position, pair) in args.iter().zip(&self.args).enumerate() {
                if let (Arg::Buffer { place, .. }, ArgumentSpec::Buffer(spec)) = pair {
                    result.buffers.push(self.read_back(device, place.buffer, spec, &kernel, position)?);
                }
            }
        }
        launched
    }

    fn contents(&self, spec: &BufferSpec, position: usize) -> parlab_cuda::Result<Option<Vec<u8>>> {
        let contents = spec.contents(hash::derive_seed(self.seed, &position.to_string()));
        contents.map_err(|error| Fault::BadArguments.error(error.message))
    }

    fn argument(
        &self,
        device: &mut dyn Device,
        kernel: &Kernel,
        position: usize,
    ) -> parlab_cuda::Result<Arg> {
        let spec = match &self.args[position] {
            &ArgumentSpec::Scalar { ty, bits } => return Ok(Arg::Scalar { ty, bits }),
            ArgumentSpec::Buffer(spec) => spec,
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
