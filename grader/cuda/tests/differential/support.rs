//! One way to run a kernel `(const T* in, T* out, int n)` on any device.

use parlab_cuda::*;

pub use crate::common::{CLANG, NVRTC, SMALL_BUDGET};

/// Elements in each of a kernel's two buffers.
pub const N: usize = 4096;

pub fn card() -> Box<dyn Device> {
    Card::open(NVRTC.as_ref().expect("a card needs NVRTC"), 0).expect("recording needs a card")
}

/// Loads a source unfused, since which operations a compiler fuses is its own affair.
pub fn load(device: &mut dyn Device, file_name: &str, text: &str) -> ModuleId {
    let source = Source { fuse_multiply_add: false, ..Source::new(file_name, text) };
    device.load(&source).unwrap_or_else(|error| panic!("{file_name}: {error}"))
}

pub struct TestLaunch<'a> {
    pub kernel: &'a str,
    pub shape: LaunchShape,
    pub element: ScalarType,
    pub input: &'a [u8],
    pub output_elements: usize,
}

pub struct LaunchResult {
    pub launched: Result<()>,
    pub output: Vec<u8>,
    pub trace: Trace,
}

/// Runs a kernel with a zeroed output and `n` = [`N`].
pub fn run(device: &mut dyn Device, module: ModuleId, job: &TestLaunch) -> LaunchResult {
    let stream = StreamId::DEFAULT;
    let mut output = vec![0; job.output_elements * job.element.bytes()];
    let buffers = [job.input, &output].map(|bytes| {
        let buffer = device.alloc("buffer", bytes.len()).unwrap();
        device.upload(stream, buffer.at(0), bytes).unwrap();
        buffer
    });
    let kernel = device.find_kernel(module, job.kernel).unwrap();
    let args =
        [Arg::buffer(buffers[0], job.element), Arg::buffer(buffers[1], job.element), Arg::from(N as i32)];
    let launched = device.launch(stream, kernel, &job.shape, &args);
    let launched = launched.and_then(|()| device.download(stream, buffers[1].at(0), &mut output));
    let trace = device.take_trace().unwrap_or_else(|error| panic!("{}: {error}", job.kernel));
    LaunchResult { launched, output, trace }
}

impl LaunchResult {
    /// What was wrong with a run that should have been clean.
    pub fn complaint(&self) -> Option<String> {
        let finding = self
            .trace
            .findings
            .first()
            .map(|finding| format!("line {:?}: {}", finding.line, finding.message));
        finding.or(self.launched.as_ref().err().map(ToString::to_string))
    }
}

/// SplitMix64's output for `index`: fixed inputs that look random.
pub fn scrambled(index: u64) -> u64 {
    let mut bits = (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// A kernel in one of this test's files. A line `// launch: grid=2x2 block=64 ...` before it gives its settings.
pub struct TestKernel<'a> {
    pub name: &'a str,
    pub element: ScalarType,
    /// Its lines, from 1.
    pub lines: std::ops::Range<usize>,
    settings: &'a str,
}

pub fn test_kernels(text: &str) -> Vec<TestKernel<'_>> {
    let lines: Vec<_> = text.lines().collect();
    let entry = |(index, line): (usize, &&str)| {
        let (name, parameters) = lines[index].strip_prefix("__global__ void ")?.split_once("(const ")?;
        let element = match parameters.split_once('*')?.0 {
            "int" => ScalarType::I32,
            "unsigned" => ScalarType::U32,
            "float" => ScalarType::F32,
            "double" => ScalarType::F64,
            other => panic!("{line}: no input of type {other}"),
        };
        let length = lines[index..].iter().position(|line| *line == "}")?;
        let settings = lines[index - 1].strip_prefix("// launch:").unwrap_or("");
        Some(TestKernel { name, element, lines: index + 1..index + 1 + length, settings })
    };
    lines.iter().enumerate().filter_map(entry).collect()
}

impl TestKernel<'_> {
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.split_whitespace().find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }

    fn extent(&self, key: &str, default: &str) -> [u32; 3] {
        let mut sides = self.setting(key).unwrap_or(default).split('x').map(|side| side.parse().unwrap());
        [(); 3].map(|()| sides.next().unwrap_or(1))
    }

    /// `int`s from -1000 to 1000, any `unsigned`, or reals between 0 and 4.
    fn input(&self) -> Vec<u8> {
        let real = |bits: u64| ((bits >> 11) + 1) as f64 / (1u64 << 51) as f64;
        let element = |bits: u64| match self.element {
            ScalarType::I32 => ((bits % 2001) as i32 - 1000).to_le_bytes().to_vec(),
            ScalarType::F32 => (real(bits) as f32).to_le_bytes().to_vec(),
            ScalarType::F64 => real(bits).to_le_bytes().to_vec(),
            _ => (bits as u32).to_le_bytes().to_vec(),
        };
        (0..N as u64).map(scrambled).flat_map(element).collect()
    }

    pub fn run(&self, device: &mut dyn Device, module: ModuleId) -> LaunchResult {
        let shared_bytes = self.extent("shared", "0")[0];
        let shape =
            LaunchShape { grid: self.extent("grid", "16"), block: self.extent("block", "256"), shared_bytes };
        run(
            device,
            module,
            &TestLaunch {
                kernel: self.name,
                shape,
                element: self.element,
                input: &self.input(),
                output_elements: N,
            },
        )
    }
}
