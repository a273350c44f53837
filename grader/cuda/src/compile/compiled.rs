//! A compiled source, and finding its kernels and variables by name.

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Fault, Kernel, Result};

/// A source, compiled both ways.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiled {
    /// Optimised PTX with line numbers.
    pub ptx: String,
    /// Unoptimised PTX with debug information.
    pub debug_ptx: String,
    /// What the driver loads: machine code, or PTX with a closing NUL for a card of a generation that the compiler
    /// does not know. clang makes none.
    pub cubin: Option<Vec<u8>>,
    /// The kernels, in the order of their names.
    pub kernels: Vec<Kernel>,
    /// The `__constant__` and `__device__` variables, as (name in the source, symbol).
    pub variables: Vec<(String, String)>,
    /// What the compiler warned of in the user's file.
    pub warnings: Vec<Diagnostic>,
}

impl Compiled {
    /// The position of the kernel with this symbol or name. `tile` finds `tile<32>` if it is the only one.
    pub(crate) fn find_kernel(&self, file_name: &str, name: &str) -> Result<usize> {
        let compact = |name: &str| name.replace(' ', "");
        let wanted = compact(name);
        let tests: [&dyn Fn(&Kernel) -> bool; 2] =
            [&|kernel| kernel.symbol == name || compact(&kernel.name) == wanted, &|kernel| {
                unqualified(&kernel.name) == wanted
            }];
        for test in tests {
            let found: Vec<_> = (0..self.kernels.len()).filter(|&index| test(&self.kernels[index])).collect();
            match found[..] {
                [] => {}
                [only] => return Ok(only),
                _ => {
                    let rivals = quoted(found.iter().map(|&index| self.kernels[index].declaration()));
                    let message = format!("`{name}` could be any of {rivals}; give each a name of its own");
                    return Err(Fault::UnknownName.error(message));
                }
            }
        }
        let present = match self.kernels.is_empty() {
            true => "it has no `__global__` function (a template counts once it is instantiated)".to_owned(),
            false => format!("it has {}", quoted(self.kernels.iter().map(|kernel| kernel.name.clone()))),
        };
        Err(Fault::UnknownName.error(format!("{file_name} has no kernel named `{name}`; {present}")))
    }

    /// The symbol of the variable with this name.
    pub(crate) fn find_variable(&self, file_name: &str, name: &str) -> Result<&str> {
        let found = self.variables.iter().find(|(plain, _)| plain == name);
        let found = found.or_else(|| self.variables.iter().find(|(plain, _)| unqualified(plain) == name));
        found.map(|(_, symbol)| symbol.as_str()).ok_or_else(|| {
            let present = match self.variables.is_empty() {
                true => "none".to_owned(),
                false => quoted(self.variables.iter().map(|(name, _)| name.clone())),
            };
            let message =
                format!("{file_name} has no `__constant__` variable named `{name}`; it has {present}");
            Fault::UnknownName.error(message)
        })
    }
}

/// `tile` for `lab::tile<32>`.
fn unqualified(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name)
}

fn quoted(names: impl Iterator<Item = String>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
