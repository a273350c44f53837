//! Says where and why a job's tasks have failed.

use parlab_base::error::{Error, Exit};
use parlab_base::format;
use serde::Serialize;

use super::lines::values;

/// What Java says of a SequenceFile that is damaged, or is none.
const INPUT_ERRORS: [&str; 5] =
    ["EOFException", "corrupt", "SequenceFile", "ChecksumException", "ClassCastException"];

/// One attempt at a task.
#[derive(Debug, Serialize)]
pub struct FailedAttempt {
    task: String,
    node: String,
    message: String,
    #[serde(skip)]
    exit: Exit,
}

impl FailedAttempt {
    /// `code` is the native process's exit code, or -1 where that was not to blame.
    fn new(task: &str, node: &str, code: &str, said: &[&str]) -> Self {
        let lines = said.iter().map(|line| line.strip_prefix("error: ").unwrap_or(line));
        let message = lines.collect::<Vec<_>>().join("\n");
        let (exit, message) = match (said.iter().find_map(|line| loaders_complaint(line)), code) {
            (Some(what), _) => (
                Exit::Machine,
                format!(
                    "a library cannot be loaded ({what}); install it there, or submit the job from a machine with the \
                     nodes' system"
                ),
            ),
            (_, "1") => (Exit::FellShort, message),
            (_, "2") => (Exit::Usage, message),
            (_, "-1") if INPUT_ERRORS.iter().any(|word| message.contains(word)) => (
                Exit::Usage,
                format!(
                    "Hadoop cannot read the input ({message}); `parlab run` says what is wrong with it, and keeps what \
                     is whole"
                ),
            ),
            _ if message.contains("memory limit") || message.contains("Java heap space") => (
                Exit::Machine,
                format!(
                    "{message}\nFor large images, give a task more memory, as with -D mapreduce.map.memory.mb=4096. A damaged \
                     input can have the same effect, and `parlab run` would say so"
                ),
            ),
            _ => (Exit::Machine, message),
        };
        Self { task: task.to_owned(), node: node.to_owned(), message, exit }
    }

    /// A sentence for each cause of the attempts that a finished job has survived.
    pub fn summarise(attempts: &[Self]) -> Vec<String> {
        let mut sentences = Vec::new();
        for Self { message, .. } in attempts {
            let nodes = nodes_that_said(attempts, message);
            let sentence = format!("A task failed on {nodes}, and was run again: {message}");
            if !sentences.contains(&sentence) {
                sentences.push(sentence);
            }
        }
        sentences
    }
}

/// The library and its fault, if the system's loader wrote `line`. It ends a program with 127 if a library is absent,
/// but with 1 if a library is too old.
fn loaders_complaint(line: &str) -> Option<&str> {
    match line.split_once("error while loading shared libraries: ") {
        Some((_, what)) => Some(what),
        None => line.split_once("' not found (required by ").and(line.split_once(": ")).map(|(_, what)| what),
    }
}

fn nodes_that_said(attempts: &[FailedAttempt], message: &str) -> String {
    let alike = attempts.iter().filter(|attempt| attempt.message == message);
    let nodes: std::collections::BTreeSet<_> = alike.map(|attempt| attempt.node.clone()).collect();
    format::listed(&Vec::from_iter(nodes))
}

/// Those that the driver's summary lists.
pub(super) fn attempts(summary: &str) -> Vec<FailedAttempt> {
    let attempt = |text: &str| {
        let [task, node, code] = text.lines().next()?.split('\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(FailedAttempt::new(task, node, code, &values(text, "said").collect::<Vec<_>>()))
    };
    format!("\n{summary}").split("\nattempt\t").skip(1).filter_map(attempt).collect()
}

/// Why a job has failed: by the last attempt at the task that Hadoop gave up, or else by Hadoop's own words.
pub(super) fn explain(summary: &str, log: &str) -> Error {
    if let Some(refusal) = values(summary, "refusal").next() {
        let is_usage = ["already exists", "does not exist"].iter().any(|words| refusal.contains(words));
        return Error {
            exit: if is_usage { Exit::Usage } else { Exit::Machine },
            message: format!("Hadoop says: {refusal}"),
        };
    }
    let attempts = attempts(summary);
    let state = values(summary, "state").find(|state| *state != "NA");
    // The local runner gives no reason, and no second attempt.
    if let Some(last) =
        attempts.iter().rfind(|attempt| state.is_none_or(|state| state.contains(&attempt.task)))
    {
        let nodes = nodes_that_said(&attempts, &last.message);
        return Error { exit: last.exit, message: format!("a task failed on {nodes}: {}", last.message) };
    }
    let message: Vec<_> =
        state.into_iter().chain(log.lines().filter(|line| !line.starts_with("SLF4J")).take(12)).collect();
    Error::machine(format!("the job failed; see Hadoop's logs\n{}", message.join("\n")).trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_fails_by_the_task_that_was_given_up_and_not_by_one_that_recovered() {
        let panic = "1\nsaid\terror: it panicked";
        let summary = format!(
            "attempt\tm_0\tn3\t-1\nsaid\tkilled\nattempt\tm_1\tn2\t{panic}\nattempt\tm_1\tn1\t{panic}\n\
             attempt\tm_2\tn3\t-1\nsaid\tkilled\nstate\tTask failed m_1 Job failed as tasks failed."
        );
        let Error { exit, message } = explain(&summary, "");
        assert_eq!((exit, &*message), (Exit::FellShort, "a task failed on n1 and n2: it panicked"));
        assert_eq!(FailedAttempt::summarise(&attempts(&summary)).len(), 2);
        assert_eq!(explain(&summary.replace("Task failed m_1", "Killed."), "").exit, Exit::Machine);
    }

    #[test]
    fn a_library_that_is_too_old_is_the_nodes_fault_whatever_the_exit_code() {
        let said = "./parlab: /lib64/libc.so.6: version `GLIBC_2.34' not found (required by ./parlab)";
        let Error { exit, message } = explain(&format!("attempt\tm_0\tn7\t1\nsaid\t{said}\nstate\tNA"), "");
        assert_eq!(exit, Exit::Machine);
        assert!(
            message.contains("on n7: a library cannot be loaded (/lib64/libc.so.6: version `GLIBC_2.34'")
        );
    }
}
