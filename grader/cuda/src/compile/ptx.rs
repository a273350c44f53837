//! The little that must be read from PTX text and from the log of ptxas. A card never depends on the
//! simulator's parser.

use crate::Resources;

/// A kernel as the PTX declares it.
pub(super) struct KernelDeclaration<'a> {
    pub symbol: &'a str,
    pub parameter_bytes: Vec<usize>,
    pub launch_bound: Option<u32>,
}

pub(super) fn entries(ptx: &str) -> Vec<KernelDeclaration<'_>> {
    let starts = ptx.match_indices(".entry ").filter(|(at, _)| {
        let before = ptx[..*at].rsplit('\n').next().unwrap_or_default();
        matches!(before.trim(), "" | ".visible" | ".weak")
    });
    starts.filter_map(|(at, word)| entry(&ptx[at + word.len()..])).collect()
}

fn entry(text: &str) -> Option<KernelDeclaration<'_>> {
    let (symbol, rest) = text.split_once('(')?;
    let mut header = String::new();
    for code in rest.lines().map(without_comment) {
        header.extend([code, "\n"]);
        if code.contains(['{', ';']) {
            break;
        }
    }
    let (header, body) = header.split_at(header.find(['{', ';'])?);
    // A header that ends in `;` only declares a kernel that is defined further down.
    body.starts_with('{').then_some(())?;
    let (parameters, directives) = header.split_once(')')?;
    let parameter_bytes = parameters.split(',').filter_map(declared_bytes).collect();
    let launch_bound = directives.lines().find_map(|line| {
        let sides = line.trim().strip_prefix(".maxntid")?.split(',');
        sides
            .map(|side| side.trim().parse().ok())
            .try_fold(1, |all: u32, side| Some(all.saturating_mul(side?)))
    });
    Some(KernelDeclaration { symbol: symbol.trim(), parameter_bytes, launch_bound })
}

fn without_comment(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _)| code)
}

/// The size of `.param .u32 n` or `.param .align 8 .b8 p[16]`.
fn declared_bytes(declaration: &str) -> Option<usize> {
    let bits: usize = declaration
        .split_whitespace()
        .find_map(|word| word.strip_prefix('.')?.strip_prefix(['b', 'u', 's', 'f'])?.parse().ok())?;
    let length = declaration.split_once('[').and_then(|(_, rest)| rest.split(']').next()?.parse().ok());
    Some(bits / 8 * length.unwrap_or(1))
}

/// The symbols of the user's `__constant__` and `__device__` variables.
pub(super) fn variables(ptx: &str) -> Vec<&str> {
    let declarations = ptx.lines().filter_map(|line| {
        let line = line.strip_prefix(".visible ").unwrap_or(line);
        line.strip_prefix(".const ").or_else(|| line.strip_prefix(".global "))
    });
    let symbols =
        declarations.filter_map(|line| line.split(['[', '=', ';']).next()?.split_whitespace().last());
    symbols.filter(|symbol| !is_the_compilers(&plain_name(symbol))).collect()
}

fn is_the_compilers(name: &str) -> bool {
    let indices = ["threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"];
    name.contains('$') || name.starts_with("__") || name.starts_with("nv::") || indices.contains(&name)
}

/// The name in a mangled symbol, with its namespaces and without its template arguments or parameters.
pub(super) fn plain_name(symbol: &str) -> String {
    if symbol.starts_with("__nv_static_") {
        return parlab_sim::source_name(symbol).to_owned();
    }
    let Some(rest) = symbol.strip_prefix("_Z") else { return symbol.to_owned() };
    let nested = rest.starts_with('N');
    let mut rest = rest.trim_start_matches('N');
    let mut parts = Vec::new();
    while let Some((part, after)) = length_prefixed(rest.trim_start_matches('L')) {
        parts.push(part);
        rest = if nested { after } else { "" };
    }
    parts.retain(|part| !part.starts_with("_GLOBAL__N") && !part.starts_with("_INTERNAL"));
    if parts.is_empty() { symbol.to_owned() } else { parts.join("::") }
}

fn length_prefixed(text: &str) -> Option<(&str, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    rest.split_at_checked(digits.parse().ok()?)
}

/// What `ptxas -v` says of one kernel.
pub(super) fn resources(log: &str, symbol: &str) -> Resources {
    let section =
        log.split("Compiling entry function '").find(|part| part.split('\'').next() == Some(symbol));
    let number_before =
        |words: &str| -> Option<u32> { section?.split_once(words)?.0.rsplit(' ').next()?.parse().ok() };
    Resources {
        registers: number_before(" registers"),
        static_shared_bytes: number_before(" bytes smem").unwrap_or(0),
        local_bytes: number_before(" bytes stack frame").unwrap_or(0),
        spill_bytes: number_before(" bytes spill stores").unwrap_or(0),
        launch_bound: None,
    }
}

/// The bytes of a debug section. Addresses and labels, which only an assembler knows, read as zero.
pub(super) fn section(ptx: &str, name: &str) -> Vec<u8> {
    let is_start = |line: &str| line.split_whitespace().take(2).eq([".section", name]);
    let lines = ptx.lines().skip_while(|line| !is_start(line)).skip(1).map(str::trim);
    let mut bytes = Vec::new();
    for line in lines.take_while(|line| !line.starts_with('}')) {
        let Some((directive, values)) = without_comment(line).split_once(char::is_whitespace) else {
            continue;
        };
        let width = match directive {
            ".b8" => 1,
            ".b16" => 2,
            ".b32" => 4,
            ".b64" => 8,
            _ => continue,
        };
        for value in values.split(',') {
            let number = value.trim().parse::<i128>().unwrap_or(0);
            bytes.extend_from_slice(&number.to_le_bytes()[..width]);
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_in_a_kernels_header_change_nothing() {
        let ptx = ".visible .entry first(.param .u64 a)\n.maxntid 8, 4, 2\n{\n}\n\
            .visible .entry second( // a; b)\n.param .u64 a, // .b32, {\n.param .u16 b\n)\n\
            .maxntid 64     // @second\n{\n}\n\
            .visible .entry third()\n.maxntid many\n{\n}";
        let read =
            entries(ptx).into_iter().map(|entry| (entry.symbol, entry.parameter_bytes, entry.launch_bound));
        assert_eq!(
            read.collect::<Vec<_>>(),
            [("first", vec![8], Some(64)), ("second", vec![8, 2], Some(64)), ("third", vec![], None)]
        );
    }
}
