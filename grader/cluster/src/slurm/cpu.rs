//! Which processor a node has, so that programs can be built for it elsewhere.

use std::process::Stdio;

use parlab_base::error::{Error, Result};
use parlab_base::terminal;

use super::client;
use super::request::Request;

/// The hidden command that prints [`node_cpu`].
pub const CPU_COMMAND: &str = "__cpu";

/// rustc's name for the highest standard level that this processor meets. The names sort by level.
pub fn node_cpu() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)+) => { $(is_x86_feature_detected!($feature))&&+ };
        }
        let levels = [
            has!("sse4.2" "ssse3" "popcnt" "cmpxchg16b"),
            has!("avx2" "fma" "bmi1" "bmi2" "f16c" "lzcnt" "movbe"),
            has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"),
        ];
        ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"][levels.iter().take_while(|&&met| met).count()]
    }
    #[cfg(not(target_arch = "x86_64"))]
    "generic"
}

/// The [`node_cpu`] of a node that fits `request`. `parlab` is this program's path, quoted for the shell.
pub fn query(request: &Request, parlab: &str) -> Result<String> {
    terminal::clear_progress();
    terminal::note("Asking a node for its processor.");
    let printed =
        client::srun(&request.for_probe(), &format!("exec {parlab} {CPU_COMMAND}"), Stdio::piped())?;
    // A site's prologue may print first.
    printed.and_then(|printed| Some(printed.lines().last()?.trim().to_owned())).ok_or_else(|| {
        Error::machine(format!("no job could run; the reason is above. Nodes must see {parlab}, and your course may need --partition or --account"))
    })
}
