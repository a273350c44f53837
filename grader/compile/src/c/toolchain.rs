//! The C compilers of this machine, and the flags that every solution gets.

use std::path::{Path, PathBuf};
use std::process::Command;

use parlab_base::error::{Error, Result};
use parlab_base::os;
use parlab_lab::Language;
use parlab_report::Build;

/// Names the compiler to use.
const VARIABLE: &str = "PARLAB_CC";
const HOMEBREW: [&str; 2] = ["/opt/homebrew/opt", "/usr/local/opt"];
const OLDEST_CLANG: u32 = 12;
const NEWEST_CLANG: u32 = 30;
/// Those that find a fault of the code. Others, such as alignment, would fail code that every compiler accepts.
const SANITIZERS: &str =
    "-fsanitize=address,signed-integer-overflow,integer-divide-by-zero,shift-exponent,bounds,null,return";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Family {
    Gcc,
    Clang,
    /// It takes OpenMP's library from Homebrew.
    AppleClang,
}

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub program: PathBuf,
    /// The first line of what it says of itself.
    pub version: String,
    family: Family,
}

/// What to install for `build`.
pub fn advice(build: Build) -> &'static str {
    match (build, cfg!(target_os = "macos")) {
        (Build::Races, false) => {
            "it needs clang with LLVM's OpenMP and Archer: `sudo apt install clang libomp-dev libclang-rt-dev`"
        }
        (Build::Races, true) => "it needs clang with LLVM's OpenMP and Archer: `brew install llvm libomp`",
        (Build::Checked, false) => "they come with GCC: `sudo apt install gcc g++`",
        (_, false) => "install one with `sudo apt install gcc g++`",
        (_, true) => "install one with `xcode-select --install` and `brew install libomp`",
    }
}

impl Toolchain {
    /// Those that might serve `build`, best first.
    pub fn candidates(build: Build) -> Result<impl Iterator<Item = Self>> {
        let chosen = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()).map(|name| {
            let unknown = || {
                Error::machine(format!(
                    "{VARIABLE} names {}, which is neither GCC nor clang here",
                    name.display()
                ))
            };
            Self::named(name.as_ref()).ok_or_else(unknown)
        });
        let chosen = chosen.transpose()?;
        let is_only_choice = chosen.is_some() && !matches!(build, Build::Checked | Build::Races);
        let names = ["cc", "gcc", "clang"].map(PathBuf::from).into_iter();
        let names = names.chain(HOMEBREW.map(|folder| Path::new(folder).join("llvm/bin/clang")));
        let names =
            names.chain((OLDEST_CLANG..NEWEST_CLANG).rev().map(|version| format!("clang-{version}").into()));
        let others = names.filter(move |_| !is_only_choice).filter_map(|name| Self::named(&name));
        Ok(chosen
            .into_iter()
            .chain(others)
            .filter(move |found| build != Build::Races || found.family == Family::Clang))
    }

    fn named(name: &Path) -> Option<Self> {
        let found = os::find_program(name.as_os_str())?;
        // A link to ccache, or Apple's stand-in for every tool, goes by the name that it is called by.
        let program = found.canonicalize().ok().filter(|real| !real.ends_with("ccache")).unwrap_or(found);
        let said = Command::new(&program).arg("--version").output().ok()?.stdout;
        let said = String::from_utf8_lossy(&said);
        let family = match &said {
            said if said.contains("Apple clang") => Family::AppleClang,
            said if said.contains("clang") => Family::Clang,
            said if said.contains("Free Software Foundation") => Family::Gcc,
            _ => return None,
        };
        Some(Self { program, version: said.lines().next()?.to_owned(), family })
    }

    fn root(&self) -> &Path {
        self.program.ancestors().nth(2).unwrap_or(Path::new("/usr"))
    }

    /// What it reads and runs.
    pub fn files(&self) -> Vec<PathBuf> {
        let own = ["lib", "lib64", "libexec/gcc", "include/c++"].map(|part| self.root().join(part));
        own.into_iter().chain([self.program.clone()]).collect()
    }

    /// The library that tells the race detector what OpenMP's constructs mean.
    fn archer(&self) -> Option<PathBuf> {
        let name = format!("libarcher.{}", std::env::consts::DLL_EXTENSION);
        let said = Command::new(&self.program).arg(format!("-print-file-name={name}")).output().ok()?.stdout;
        let places = [String::from_utf8_lossy(&said).trim().into(), self.root().join("lib").join(name)];
        places.into_iter().filter(|path| path.is_absolute()).find_map(|path| path.canonicalize().ok())
    }

    /// The flags that come before the lab's own; `None` if it cannot make `build`.
    pub fn flags(&self, language: Language, build: Build, target_cpu: &str) -> Option<Vec<String>> {
        let mut flags = vec!["-D_GNU_SOURCE=1", "-fdiagnostics-color=never", "-Wall", "-Werror=return-type"];
        // As in Rust, the compiler neither fuses nor reorders arithmetic, and `sqrt` is one instruction.
        flags.extend(["-ffp-contract=off", "-fno-math-errno"]);
        // A huge local array then ends at the stack's guard, and not in other memory.
        flags.extend(
            cfg!(all(target_os = "linux", target_arch = "x86_64")).then_some("-fstack-clash-protection"),
        );
        flags.extend(match language {
            Language::C => &[
                "-std=gnu17",
                "-Werror=implicit-function-declaration",
                "-Werror=incompatible-pointer-types",
                "-Werror=int-conversion",
            ][..],
            _ => &["-std=gnu++17", "-Wno-sign-compare"],
        });
        flags.extend(match build {
            Build::Checked => &[
                "-O0",
                "-g",
                "-DSANITIZED",
                SANITIZERS,
                "-fno-sanitize-recover=all",
                "-D_GLIBCXX_ASSERTIONS",
            ][..],
            Build::Races => &["-O0", "-g", "-DSANITIZED", "-fsanitize=thread"],
            Build::Unoptimised => &["-O0"],
            Build::Debug => &["-O0", "-g"],
            _ => &["-O3"],
        });
        flags.extend(
            (build == Build::Checked && self.fills_variables()).then_some("-ftrivial-auto-var-init=pattern"),
        );
        let mut flags: Vec<_> = flags.into_iter().map(str::to_owned).chain(target_flag(target_cpu)).collect();
        if build == Build::Races {
            flags.push(format!("-DRACE_TOOL={:?}", self.archer()?));
        }
        if self.family == Family::AppleClang {
            let library = HOMEBREW
                .map(|folder| Path::new(folder).join("libomp"))
                .into_iter()
                .find(|folder| folder.is_dir())?;
            let library = library.display();
            flags.extend([
                "-Xpreprocessor".to_owned(),
                "-fopenmp".to_owned(),
                format!("-I{library}/include"),
                format!("-L{library}/lib"),
            ]);
        } else {
            flags.push("-fopenmp".to_owned());
        }
        Some(flags)
    }

    /// GCC has learned that in version 12.
    fn fills_variables(&self) -> bool {
        let number = self
            .version
            .rsplit(") ")
            .next()
            .and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        self.family != Family::Gcc || number >= Some(12)
    }

    pub fn libraries(&self, language: Language) -> Vec<String> {
        let mut libraries = Vec::from_iter((self.family == Family::AppleClang).then(|| "-lomp".to_owned()));
        let of_cpp =
            if cfg!(target_os = "macos") && self.family != Family::Gcc { "-lc++" } else { "-lstdc++" };
        libraries.extend((language != Language::C).then(|| of_cpp.to_owned()));
        if self.root() != Path::new("/usr") {
            libraries.extend(
                ["lib", "lib64"].map(|folder| format!("-Wl,-rpath,{}", self.root().join(folder).display())),
            );
        }
        libraries
    }
}

/// For a processor as rustc names it.
pub fn target_flag(target_cpu: &str) -> Option<String> {
    let flag = if cfg!(target_arch = "x86_64") { "-march" } else { "-mcpu" };
    (target_cpu != "generic").then(|| format!("{flag}={target_cpu}"))
}

/// The version of the compiler that would make `build` of a solution in C, or what to install. It builds nothing.
pub fn c_compiler(build: Build) -> Result<String> {
    let found =
        Toolchain::candidates(build)?.find(|found| found.flags(Language::C, build, "generic").is_some());
    found
        .map(|found| found.version)
        .ok_or_else(|| Error::machine(format!("none is installed; {}", advice(build))))
}
