//! A race detector's report, and which of OpenMP's usual mistakes it shows.

use parlab_cuda::FindingKind;
use parlab_report::Diagnosis;

use super::reports::{Reading, Report};
use super::source::{self, Construct, assignment, mentions};

/// A statement that changes a variable.
struct Write<'a> {
    /// Such as `sum` or `a[i + 1]`.
    target: &'a str,
    /// The variable in that.
    name: &'a str,
    /// Whether the new value is made from the old.
    is_update: bool,
}

impl<'a> Write<'a> {
    /// The one whose operator stands at `at`.
    fn at(code: &'a str, at: usize) -> Option<Self> {
        let operator = assignment(&code[at..])?;
        let after = &code[at + operator.len()..];
        let word = |text: &'a str| text.split(|letter| !source::is_word(letter)).next().unwrap_or_default();
        let target = Some(source::operand_before(&code[..at]))
            .filter(|target| !target.is_empty())
            .unwrap_or(word(after));
        let name = Some(word(target.trim_start_matches('*'))).filter(|name| !name.is_empty())?;
        let value = after.split(';').next().unwrap_or_default();
        let compact = |text: &str| text.replace(' ', "");
        Some(Self { target, name, is_update: operator != "=" || mentions(&compact(value), &compact(target)) })
    }

    fn is_scalar(&self) -> bool {
        !self.target.contains('[')
    }
}

/// Where two accesses lie in the code. The first is a write.
struct Race<'a> {
    code: &'a str,
    at: [usize; 2],
    both_write: bool,
}

pub fn read<'a>(report: &'a Report) -> Option<Reading<'a>> {
    let [first, second, ..] = &report.stacks[..] else { return None };
    let writes = |stack: &super::reports::Stack| stack.heading.to_lowercase().contains("write");
    // Which of the two came first is a matter of chance, and should not show.
    let mut pair = [first, second];
    pair.sort_by_key(|stack| {
        (stack.place.is_none(), !writes(stack), stack.place.as_ref().map(|place| (place.line, place.column)))
    });
    let place = pair[0].place.as_ref().filter(|_| report.text.starts_with("data race"))?;
    let other = pair[1].place.as_ref().filter(|_| pair[1].heading.contains(" of size "));

    let code = report.code(place);
    let in_file = other.filter(|other| other.path == place.path).unwrap_or(place);
    let at = [place, in_file].map(|place| source::offset(&code, place.line, place.column));
    let race = Race { code: &code, at, both_write: writes(pair[1]) };
    let write = Write::at(&code, at[0]);
    let in_block =
        || report.parameter_at(report.between("Location is heap block", " allocated")?.rsplit(' ').next()?);
    let variable = write.as_ref().map(|write| write.name.to_owned()).or_else(in_block);
    let (diagnosis, advice) =
        write.as_ref().and_then(|write| race.mistake(write)).unwrap_or((Diagnosis::DataRace, String::new()));

    let what = write
        .as_ref()
        .map(|write| write.target)
        .or(variable.as_deref())
        .map_or("memory".to_owned(), |name| format!("`{name}`"));
    let verbs = pair.map(|stack| if writes(stack) { "writes" } else { "reads" });
    let there = match other {
        Some(other) if other.line == place.line => " on the same line".to_owned(),
        Some(other) => format!(" on line {}", other.line),
        None => String::new(),
    };
    let message = format!(
        "one thread {} {what} here while another {} it{there}, and nothing orders the two{advice}",
        verbs[0], verbs[1]
    );
    Some(Reading { kind: FindingKind::DataRace, diagnosis, variable, message, place: Some(place), other })
}

impl Race<'_> {
    /// The mistake that the code around the race shows, with a sentence to add on what to do.
    fn mistake(&self, write: &Write) -> Option<(Diagnosis, String)> {
        let constructs = source::constructs(self.code);
        let line = |construct: &Construct| source::line_of(self.code, construct.start);
        let (earlier, later) = (self.at[0].min(self.at[1]), self.at[0].max(self.at[1]));
        let is_between = |construct: &&Construct| construct.body.end > earlier && construct.body.end <= later;
        let is_left =
            |construct: &&Construct| self.at.iter().filter(|at| construct.body.contains(at)).count() == 1;
        let mut unwaited = constructs.iter().filter(|construct| mentions(construct.directive, "nowait"));
        if let Some(construct) = unwaited.clone().find(is_between).or_else(|| unwaited.find(is_left)) {
            let advice = format!(
                ". The `nowait` on line {} lets a thread go on while others are still in that construct; take it out",
                line(construct)
            );
            return Some((Diagnosis::NeedlessNowait, advice));
        }

        let is_shared_out = |construct: &&Construct| {
            ["parallel", "for", "taskloop"].iter().any(|word| mentions(construct.directive, word))
        };
        let region = constructs
            .iter()
            .filter(is_shared_out)
            .rfind(|construct| self.at.iter().all(|at| construct.body.contains(at)))?;
        let is_loop = mentions(region.directive, "for") || mentions(region.directive, "taskloop");
        let is_inside = |construct: &Construct| {
            construct.start > region.start && self.at.iter().any(|at| construct.body.contains(at))
        };
        if constructs.iter().any(is_inside) || mentions(region.directive, "sections") {
            return None;
        }
        let (name, body, line) = (write.name, &self.code[region.body.clone()], line(region));
        if !is_loop && !write.is_scalar() {
            let runs_whole_loop = body
                .trim_start_matches(|letter: char| letter == '{' || letter.is_whitespace())
                .starts_with("for");
            let advice = format!(
                ". `parallel` alone has every thread run the whole loop; write `parallel for` on line {line}"
            );
            return (runs_whole_loop && !body.contains("omp_get_thread_num"))
                .then_some((Diagnosis::MissingFor, advice));
        }

        let private = format!(
            ". All threads share one `{name}`; declare it inside the loop, or add `private({name})` on line {line}"
        );
        let carried = format!(
            ". One turn of the loop on line {line} needs what another does to `{name}`, so its turns cannot run in any order"
        );
        let reduction = match write.is_scalar() && write.target == name {
            true => format!(
                ". Each thread needs a `{name}` of its own, and those must be combined: add a `reduction` of `{name}` on line {line}"
            ),
            false => format!(
                ". Several turns of the loop on line {line} update the same value; use a `reduction`, or `#pragma omp atomic`"
            ),
        };
        Some(match self.kind_of_sharing(write, region)? {
            Diagnosis::MissingPrivate => (Diagnosis::MissingPrivate, private),
            Diagnosis::MissingReduction => (Diagnosis::MissingReduction, reduction),
            other => (other, carried),
        })
    }

    fn kind_of_sharing(&self, write: &Write, region: &Construct) -> Option<Diagnosis> {
        let body = &self.code[region.body.clone()];
        // Each use of the variable in the region, with the write that it is the target of.
        let uses: Vec<_> = source::places(body, write.name)
            .map(|at| (at, write_to(self.code, region.body.start + at)))
            .collect();
        let counter = body.split_once('=').map_or("", |(head, _)| source::operand_before(head));
        let begins_afresh =
            uses.first().and_then(|(_, first)| first.as_ref()).is_some_and(|first| !first.is_update);
        let is_scratch =
            write.is_scalar() || !mentions(write.target, counter) && self.is_local(write.name, region);
        if begins_afresh && is_scratch {
            return Some(Diagnosis::MissingPrivate);
        }
        if !write.is_scalar() {
            let is_same_update = write.is_update
                && (self.both_write
                    || self.statement(self.at[0]) == self.statement(self.at[1]) && self.reads_target(write));
            let other_write =
                || Write::at(self.code, self.at[1]).is_some_and(|other| other.target != write.target);
            return match () {
                _ if is_same_update => Some(Diagnosis::MissingReduction),
                _ if !self.both_write || other_write() => Some(Diagnosis::LoopCarriedDependence),
                _ => None,
            };
        }
        // A total is only ever updated, or compared before it is replaced. A running value is used for other things.
        let only_feeds_itself = |&(at, _): &(usize, _)| {
            let statement = self.statement(region.body.start + at);
            let is_within = |(at, own): &(usize, Option<Write>)| {
                own.is_some() && statement.contains(&(region.body.start + at))
            };
            let is_index = body[..at].trim_end().ends_with('[');
            !is_index && uses.iter().any(is_within)
        };
        Some(if uses.iter().all(only_feeds_itself) {
            Diagnosis::MissingReduction
        } else {
            Diagnosis::LoopCarriedDependence
        })
    }

    /// From the semicolon before `at` to the one after it.
    fn statement(&self, at: usize) -> std::ops::Range<usize> {
        self.code[..at].rfind(';').unwrap_or(0)
            ..self.code[at..].find(';').map_or(self.code.len(), |end| at + end)
    }

    /// Whether the second access is to the write's own target: by its operator, or spelt the same.
    fn reads_target(&self, write: &Write) -> bool {
        self.at[0] == self.at[1] || self.code[self.at[1]..].starts_with(write.target)
    }

    /// Whether `name` is first named in a function's body before `region`, and so is no parameter.
    fn is_local(&self, name: &str, region: &Construct) -> bool {
        let before = &self.code[..region.start];
        let first = source::places(before, name).next();
        first.is_some_and(|at| before[..at].matches('(').count() == before[..at].matches(')').count())
    }
}

/// The write whose target begins at `at`.
fn write_to(code: &str, at: usize) -> Option<Write<'_>> {
    let mut depth = 0;
    let is_past = |letter: char| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        depth <= 0 && !(source::is_word(letter) || letter.is_whitespace() || "].".contains(letter))
    };
    let before = code[..at].trim_end();
    match before.ends_with("++") || before.ends_with("--") {
        true => Write::at(code, before.len() - 2),
        false => Write::at(code, at + code[at..].find(is_past)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mistake in a loop whose write has `@` before its operator, and whose other access has `$`, or is that write.
    fn mistake(directive: &str, body: &str) -> Option<Diagnosis> {
        let marked = format!(
            "void f(int *a, int n) {{ int t[3], j, s;\n#pragma omp {directive}\nfor (int i = 0; i < n; i++) {{ {body} }}\n}}"
        );
        let offset = |mark| marked.find(mark).map(|at| marked[..at].replace(['@', '$'], "").len());
        let code = marked.replace(['@', '$'], "");
        let race = Race {
            code: &code,
            at: [offset('@')?, offset('$').or(offset('@'))?],
            both_write: offset('$').is_none(),
        };
        race.mistake(&Write::at(&code, race.at[0])?).map(|(diagnosis, _)| diagnosis)
    }

    #[test]
    fn the_code_around_a_race_tells_its_kind() {
        use Diagnosis::*;
        for (body, expected) in [
            ("for (j = 0; j < n; j@++) a[i] += j;", Some(MissingPrivate)),
            ("s = 0; s @+= a[i]; a[i] = s;", Some(MissingPrivate)),
            ("t[0] @= a[i]; a[i] = t[0];", Some(MissingPrivate)),
            ("s @+= a[i];", Some(MissingReduction)),
            ("s @= $s + a[i];", Some(MissingReduction)),
            ("if (a[i] > $s) { s @= a[i]; }", Some(MissingReduction)),
            ("t[a[i]]@++;", Some(MissingReduction)),
            ("a[i] @= $a[i + 1];", Some(LoopCarriedDependence)),
            ("a[i] @+= $a[i - 1];", Some(LoopCarriedDependence)),
            ("a[s@++] = i;", Some(LoopCarriedDependence)),
            ("a[i] = $s; s @+= i;", Some(LoopCarriedDependence)),
            ("a[i / 2] @= i;", None),
        ] {
            assert_eq!(mistake("parallel for", body), expected, "{body}");
        }
        assert_eq!(mistake("parallel", "a[i] @= i;"), Some(MissingFor));
    }
}
