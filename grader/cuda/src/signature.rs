//! A kernel's parameters and resources, and whether arguments fit them.

use serde::{Deserialize, Serialize};

use crate::{Arg, Fault, Result, ScalarType};

/// What the compiler knows about one `__global__` function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    /// The name in the source, such as `step` or `tile<32>`.
    pub name: String,
    /// The name in the PTX, which is mangled unless the kernel is `extern "C"`.
    pub symbol: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// What one thread and one block of it need.
    pub resources: Resources,
}

/// What a kernel needs of a multiprocessor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    /// Registers of a thread. Unknown under clang, which stops before registers are assigned.
    pub registers: Option<u32>,
    /// `__shared__` arrays of a block.
    pub static_shared_bytes: u32,
    /// A thread's stack: arrays that are not kept in registers, and spills.
    pub local_bytes: u32,
    /// Bytes stored because registers ran out.
    pub spill_bytes: u32,
    /// The block size that `__launch_bounds__` promised not to exceed.
    pub launch_bound: Option<u32>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name; empty where the source gives none.
    pub name: String,
    /// Its type as the source spells it, such as `const Real*`.
    pub spelling: String,
    /// Its size in the parameter block.
    pub bytes: usize,
    /// What can be passed for it.
    pub kind: ParameterKind,
}

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParameterKind {
    /// A buffer.
    Pointer {
        /// The scalar that the pointee is made of: `F32` for `float*` and `float4*`. `None` for `void*` and
        /// for structures of mixed types.
        element: Option<ScalarType>,
        /// The size of the pointee.
        pointee_bytes: usize,
    },
    /// A number.
    Scalar(ScalarType),
    /// A structure by value, or a type that the compiler did not describe. Only its size is checked.
    Opaque,
}

impl Kernel {
    /// The declaration, such as `scale(float* x, int n)`.
    pub fn declaration(&self) -> String {
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::declaration).collect();
        format!("{}({})", self.name, parameters.join(", "))
    }

    /// Checks the number and the types of a launch's arguments.
    pub fn check_arguments(&self, args: &[Arg]) -> Result<()> {
        if args.len() != self.parameters.len() {
            let wanted = self.parameters.len();
            return Err(Fault::BadArguments.error(format!(
                "the kernel `{}` takes {wanted} argument{}, but the launch passes {}",
                self.declaration(),
                if wanted == 1 { "" } else { "s" },
                args.len()
            )));
        }
        let mut pairs = self.parameters.iter().zip(args).enumerate();
        match pairs.find(|(_, (parameter, arg))| !parameter.accepts(arg)) {
            None => Ok(()),
            Some((index, (parameter, arg))) => Err(Fault::BadArguments.error(format!(
                "parameter {} of the kernel `{}` is `{}`, which takes {}, but the launch passes {}",
                index + 1,
                self.name,
                parameter.declaration(),
                parameter.wanted(),
                describe(arg)
            ))),
        }
    }
}

impl Parameter {
    fn declaration(&self) -> String {
        format!("{} {}", self.spelling, self.name).trim().to_owned()
    }

    fn accepts(&self, arg: &Arg) -> bool {
        match (self.kind, *arg) {
            (ParameterKind::Pointer { element, pointee_bytes }, Arg::Buffer { element: held, .. }) => {
                element.is_none_or(|wanted| may_view(held, wanted, pointee_bytes))
            }
            (ParameterKind::Scalar(wanted), Arg::Scalar { ty, .. }) => same_but_for_sign(wanted, ty),
            (ParameterKind::Opaque, Arg::Scalar { ty, .. }) => ty.bytes() == self.bytes,
            (ParameterKind::Opaque, Arg::Buffer { .. }) => self.bytes == size_of::<u64>(),
            _ => false,
        }
    }

    fn wanted(&self) -> String {
        match self.kind {
            ParameterKind::Pointer { element: Some(element), .. } => format!("a buffer of {element}"),
            ParameterKind::Pointer { element: None, .. } => "a buffer".to_owned(),
            ParameterKind::Scalar(ty) => format!("one {ty}"),
            ParameterKind::Opaque => {
                format!("{} bytes by value (pass a structure's fields one by one)", self.bytes)
            }
        }
    }
}

fn same_but_for_sign(a: ScalarType, b: ScalarType) -> bool {
    a.bytes() == b.bytes() && a.is_float() == b.is_float()
}

/// Whether a kernel can mean to read a buffer of `held` through a pointer to `wanted`.
///
/// Reading bytes several at a time through `unsigned*` or `int4*` is a technique; through `int*` or
/// `float*` it is a slip.
fn may_view(held: ScalarType, wanted: ScalarType, pointee_bytes: usize) -> bool {
    let is_vector = pointee_bytes > wanted.bytes();
    let packs_bytes = held.bytes() == 1 && !wanted.is_float() && (is_vector || !wanted.is_signed_integer());
    // Stable Rust has no `f16`, so host code keeps halves as their bits.
    let half_as_bits = wanted == ScalarType::F16 && held == ScalarType::U16;
    let as_raw_bytes = pointee_bytes == 1 && !held.is_float();
    same_but_for_sign(held, wanted) || packs_bytes || half_as_bits || as_raw_bytes
}

fn describe(arg: &Arg) -> String {
    match arg {
        Arg::Buffer { element, .. } => format!("a buffer of {element}"),
        Arg::Scalar { ty, .. } => format!("one {ty}"),
    }
}
