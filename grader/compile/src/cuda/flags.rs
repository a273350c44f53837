//! Reading nvcc's command line.

use parlab_base::error::{Error, Result};
use parlab_base::files;

use super::request::{Language, Phase, Request};

/// The flags that take a value, each with its other spellings. A value follows after `=` or as the next word.
const WITH_VALUE: &[&str] = &[
    "-o --output-file",
    "-x --x",
    "-I --include-path",
    "-D --define-macro",
    "-U --undefine-macro",
    "-L --library-path",
    "-l --library",
    "-O --optimize",
    "-std --std",
    "-include --pre-include",
    "-isystem --system-include",
    "-Xcompiler --compiler-options",
    "-Xlinker --linker-options",
    "-Xptxas --ptxas-options",
    "-ccbin --compiler-bindir",
    "-rdc --relocatable-device-code",
    "-default-stream --default-stream",
    "-run-args --run-args",
    "-optf --options-file",
    "-MF --dependency-output",
    "-MT --dependency-target-name",
    "-arch --gpu-architecture -code --gpu-code -gencode --generate-code -m --machine -t --threads -cudart --cudart \
     -cudadevrt --cudadevrt -keep-dir --keep-dir -Xnvlink --nvlink-options -Xfatbin -dopt --dopt",
    "-maxrregcount --maxrregcount",
    "-fmad --fmad",
    "-ftz --ftz",
    "-prec-div --prec-div",
    "-prec-sqrt --prec-sqrt",
    "-Werror --Werror",
    "-Xcudafe",
    "-diag-suppress --diag-suppress",
    "-diag-warn --diag-warn",
    "-diag-error --diag-error",
];
/// Those whose value may follow at once, as in `-O3`.
const JOINED: [&str; 6] = ["-I", "-D", "-U", "-L", "-l", "-O"];
/// How nvcc's own flags without a value begin, after their dashes.
const OF_NVCC: [&str; 10] = [
    "use_fast_math",
    "use-fast-math",
    "expt-",
    "extended-lambda",
    "restrict",
    "Wno-deprecated",
    "Wreorder",
    "extra-device-vectorization",
    "display-error-number",
    "disable-warnings",
];
/// Files of options that name further ones.
const MAX_DEPTH: usize = 8;

impl Request {
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let mut request = Self::default();
        request.read(arguments, 0).map(|()| request)
    }

    fn read(&mut self, arguments: &[String], depth: usize) -> Result<()> {
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let (name, value) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let spellings =
                WITH_VALUE.iter().find(|spellings| spellings.split_whitespace().any(|known| known == name));
            if let Some(flag) = spellings.and_then(|spellings| spellings.split(' ').next()) {
                let missing = || Error::usage(format!("`{name}` needs a value after it"));
                self.set(
                    flag,
                    value.or_else(|| words.next().map(String::as_str)).ok_or_else(missing)?,
                    depth,
                )?;
            } else if !word.starts_with('-') {
                self.inputs.push(word.into());
            } else if !self.switch(word) {
                match JOINED.iter().find(|flag| word.starts_with(*flag)) {
                    Some(flag) => self.set(flag, &word[flag.len()..], depth)?,
                    None => self.pass_on(word)?,
                }
            }
        }
        Ok(())
    }

    fn set(&mut self, flag: &str, value: &str, depth: usize) -> Result<()> {
        let items = || value.split([',', ' ']).filter(|item| !item.is_empty()).map(str::to_owned);
        match flag {
            "-o" => self.output = Some(value.into()),
            "-x" => {
                let language = Language::of(format!("a.{value}").as_ref());
                self.language = Some(
                    language
                        .ok_or_else(|| Error::usage(format!("`-x` takes cu, c++ or c, not `{value}`")))?,
                );
            }
            "-I" | "-U" => self.common.extend(value.split(',').map(|item| format!("{flag}{item}"))),
            "-D" | "-O" => self.common.push(format!("{flag}{value}")),
            "-std" => self.common.push(format!("-std={value}")),
            "-include" | "-isystem" => self.common.extend([flag.to_owned(), value.to_owned()]),
            "-L" | "-l" => self.linker.extend(value.split(',').map(|item| format!("{flag}{item}"))),
            "-Xlinker" => self.linker.extend(items().flat_map(|item| [flag.to_owned(), item])),
            "-Xcompiler" => self.host.extend(
                value
                    .replace("\\,", "\0")
                    .split([',', ' '])
                    .filter(|item| !item.is_empty())
                    .map(|item| item.replace('\0', ",")),
            ),
            "-Xptxas" => {
                self.shows_resources |= items().any(|item| item == "-v" || item == "--verbose");
                self.device.extend([flag.to_owned(), value.to_owned()]);
            }
            "-ccbin" => self.host_compiler = Some(value.into()),
            "-rdc" => self.relocatable = value == "true",
            "-default-stream" => self.per_thread_stream = value == "per-thread",
            "-run-args" => self.run_with.get_or_insert_default().extend(items()),
            "-MF" | "-MT" => self.dependencies.extend([flag.to_owned(), value.to_owned()]),
            "-optf" if depth < MAX_DEPTH => {
                let words = shlex::split(&files::read_text(value.as_ref())?);
                self.read(
                    &words.ok_or_else(|| Error::in_file(value.as_ref(), "a quote is never closed"))?,
                    depth + 1,
                )?;
            }
            "-optf" => return Err(Error::in_file(value.as_ref(), "this file of options names itself")),
            // The code is made for the device that will run it, and linked with the runtime that suits that.
            "-arch" => {}
            _ => self.device.extend([flag.to_owned(), value.to_owned()]),
        }
        Ok(())
    }

    /// Returns whether `word` is a flag without a value that matters here.
    fn switch(&mut self, word: &str) -> bool {
        match word {
            "-c" | "--compile" | "-dw" | "--device-w" => self.phase = Phase::Compile,
            "-dc" | "--device-c" => (self.phase, self.relocatable) = (Phase::Compile, true),
            "-dlink" | "--device-link" => self.phase = Phase::DeviceLink,
            "-lib" | "--lib" => self.phase = Phase::Archive,
            "-shared" | "--shared" => self.shared = true,
            "-run" | "--run" => drop(self.run_with.get_or_insert_default()),
            "-res-usage" | "--resource-usage" => self.shows_resources = true,
            "-g" | "--debug" => self.host.push("-g".into()),
            "-w" => self.common.push(word.into()),
            "-G"
            | "--device-debug"
            | "-lineinfo"
            | "--generate-line-info"
            | "-src-in-ptx"
            | "--source-in-ptx" => self.card.push(word.into()),
            "-MD" | "--generate-dependencies-with-compile" => self.dependencies.push("-MD".into()),
            "-MMD" | "--generate-nonsystem-dependencies-with-compile" => {
                self.dependencies.push("-MMD".into())
            }
            "-MP" | "--generate-dependency-targets" => self.dependencies.push("-MP".into()),
            "-E"
            | "--preprocess"
            | "-M"
            | "--generate-dependencies"
            | "-MM"
            | "-ptx"
            | "--ptx"
            | "-cubin"
            | "--cubin"
            | "-fatbin"
            | "--fatbin"
            | "-cuda"
            | "--cuda"
            | "-V"
            | "--version"
            | "-arch-ls"
            | "--list-gpu-arch"
            | "-code-ls"
            | "--list-gpu-code" => self.phase = Phase::Other(word.into()),
            "-link" | "--link" | "-m64" | "--m64" | "-v" | "--verbose" | "-keep" | "--keep" | "-dlto"
            | "--dlink-time-opt" => {}
            _ => {
                let name = word.trim_start_matches('-');
                return ["forward-unknown-", "allow-unsupported-compiler"]
                    .iter()
                    .any(|start| name.starts_with(start));
            }
        }
        true
    }

    fn pass_on(&mut self, word: &str) -> Result<()> {
        if OF_NVCC.iter().any(|start| word.trim_start_matches('-').starts_with(start)) {
            self.device.push(word.into());
        } else if let Some(items) = word.strip_prefix("-Wl,") {
            self.set("-Xlinker", items, 0)?;
        } else if ["-W", "-f", "-m", "-g", "-pthread", "-pedantic", "-pg"]
            .iter()
            .any(|start| word.starts_with(start))
        {
            self.host.push(word.into());
        } else {
            return Err(Error::usage(format!(
                "`{word}` is not among the flags of nvcc that parlab takes; leave it out, or if it is for the host's \
                 compiler, write `-Xcompiler {word}`"
            )));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Request> {
        Request::parse(&shlex::split(line).unwrap())
    }

    #[test]
    fn every_spelling_of_a_value_reads_the_same() {
        let short = parse("-Iinc -DN=4 -O3 -std=c++14 -o out -rdc=true -lm a.cu").unwrap();
        let long = "--include-path inc --define-macro=N=4 -O 3 --std c++14 --output-file=out \
                    --relocatable-device-code true --library m a.cu";
        assert_eq!(parse(long).unwrap(), short);
        assert_eq!(short.common, ["-Iinc", "-DN=4", "-O3", "-std=c++14"]);
    }

    #[test]
    fn a_makefiles_flags_go_each_to_its_tool() {
        let line = "-gencode arch=compute_35,code=sm_35 -arch=sm_20 -m64 -lineinfo -dc -Xcompiler '-Wall -fopenmp,-fPIC' \
                    --use_fast_math -Wl,-rpath,/x -L/usr/local/cuda/lib64 -Xptxas=-v -march=native a.cu b.o";
        let request = parse(line).unwrap();
        assert_eq!(request.host, ["-Wall", "-fopenmp", "-fPIC", "-march=native"]);
        assert_eq!(request.device, ["--use_fast_math", "-Xptxas", "-v"]);
        assert_eq!(request.linker, ["-Xlinker", "-rpath", "-Xlinker", "/x", "-L/usr/local/cuda/lib64"]);
        assert_eq!((request.card, request.inputs.len()), (vec!["-lineinfo".to_owned()], 2));
        assert!(request.relocatable && request.shows_resources && request.phase == Phase::Compile);
    }

    #[test]
    fn an_unknown_flag_or_a_missing_value_is_named() {
        assert!(parse("--quickly a.cu").unwrap_err().message.starts_with("`--quickly` is not among"));
        assert_eq!(parse("a.cu -o").unwrap_err().message, "`-o` needs a value after it");
    }
}
