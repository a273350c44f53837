//! Which partitions would run this user's job.
//!
//! Slurm accepts a job for a partition that is down, or that is kept for other accounts, and lets it wait for ever. So
//! it is not enough to try.

use std::collections::BTreeMap;
use std::process::Command;

use parlab_base::error::Result;

use super::client;
use super::request::Request;

/// Why a partition is not chosen. Each completes "the partition ...".
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Barrier {
    #[error("is {0}")]
    NotUp(&'static str),
    #[error("is hidden, or closed to your groups")]
    Hidden,
    #[error("is kept for other accounts")]
    Account,
    #[error("is kept for another QOS")]
    Qos,
}

impl Barrier {
    /// Whether Slurm may know better. Its newer releases also admit the accounts below one that is listed.
    pub fn is_doubtful(&self) -> bool {
        matches!(self, Self::Account | Self::Qos)
    }
}

/// The barriers of those partitions that have one.
pub type Barriers = BTreeMap<String, Barrier>;

/// What a job is charged to. A cluster without accounting may know neither.
#[derive(Debug, Default)]
struct Charge {
    account: Option<String>,
    qos: Option<String>,
}

/// What stands in the way of a job with `request`'s account and options.
pub fn barriers(request: &Request) -> Result<Barriers> {
    let states = |flags: &[&str]| -> Result<BTreeMap<String, String>> {
        let mut sinfo = Command::new("sinfo");
        let listing = client::output_of(sinfo.args(flags).args(["--noheader", "--format=%P|%a"]), "")?;
        let rows = listing.lines().filter_map(|line| line.split_once('|'));
        Ok(rows.map(|(name, state)| (name.trim_end_matches('*').to_owned(), state.to_owned())).collect())
    };
    let shown = states(&[])?;
    let rules = client::ask("scontrol", &["--all", "--oneliner", "show", "partition"]);
    let rules = rules.and_then(Result::ok).unwrap_or_default();
    let rules: Vec<_> = rules.lines().map(Rules::parse).collect();
    let charge = if rules.iter().any(Rules::restricts) { Charge::of(request) } else { Charge::default() };
    let barrier = |(name, state): (String, String)| {
        let states = [("down", "down"), ("drain", "being drained"), ("inact", "inactive")];
        let not_up = states.iter().find(|(word, _)| state.starts_with(word));
        let own_rules = rules.iter().find(|rules| rules.0.get("PartitionName") == Some(&name.as_str()));
        let barrier = not_up
            .map(|(_, words)| Barrier::NotUp(words))
            .or((!shown.contains_key(&name)).then_some(Barrier::Hidden))
            .or_else(|| own_rules?.barrier(&charge))?;
        Some((name, barrier))
    };
    Ok(states(&["--all"])?.into_iter().filter_map(barrier).collect())
}

/// What Slurm would say in refusing `request`. This covers a site's own rules, and submits nothing.
pub fn refusal(request: &Request) -> Option<String> {
    let flags = request.flags();
    let trial = |program: &str, job: &str| {
        let arguments: Vec<_> = flags.iter().map(String::as_str).chain(["--test-only", job]).collect();
        client::ask(program, &arguments)?.err()
    };
    // The user's options may be ones that only one of the two knows.
    let refusal = trial("sbatch", "--wrap=true")?;
    trial("srun", "true").and(Some(refusal.message))
}

/// One line of `scontrol show partition`.
struct Rules<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Rules<'a> {
    fn parse(line: &'a str) -> Self {
        Self(line.split_whitespace().filter_map(|setting| setting.split_once('=')).collect())
    }

    fn list(&self, key: &str) -> Option<&str> {
        self.0.get(key).copied().filter(|&list| list != "ALL")
    }

    fn restricts(&self) -> bool {
        ["AllowAccounts", "DenyAccounts", "AllowQos", "DenyQos"].iter().any(|key| self.list(key).is_some())
    }

    /// Slurm reads the list of those that it denies only if there is none of those that it allows.
    fn admits(&self, kind: &str, name: Option<&str>) -> bool {
        let holds =
            |list: &str| list.split(',').any(|one| name.is_some_and(|name| one.eq_ignore_ascii_case(name)));
        match self.list(&format!("Allow{kind}")) {
            Some(allowed) => holds(allowed),
            None => !self.list(&format!("Deny{kind}")).is_some_and(holds),
        }
    }

    fn barrier(&self, charge: &Charge) -> Option<Barrier> {
        // `sinfo` shows an administrator the hidden partitions too.
        if self.0.get("Hidden") == Some(&"YES") {
            Some(Barrier::Hidden)
        } else if !self.admits("Accounts", charge.account.as_deref()) {
            Some(Barrier::Account)
        } else {
            charge.qos.as_deref().filter(|&qos| !self.admits("Qos", Some(qos))).map(|_| Barrier::Qos)
        }
    }
}

impl Charge {
    /// What the request names, or else the environment, or else the user's defaults.
    fn of(request: &Request) -> Self {
        let variable = |names: [&str; 2]| names.iter().find_map(|name| std::env::var(name).ok());
        let first_line = |text: String| text.lines().next().map(|line| line.trim().to_owned());
        let user = client::output_of(Command::new("id").arg("-un"), "").ok().and_then(first_line);
        let stored = |question: &[&str]| {
            let name = format!("user={}", user.as_ref()?);
            let arguments = [&["--noheader", "--parsable2", "show"], question, &[&name]].concat();
            first_line(client::ask("sacctmgr", &arguments)?.ok()?)
        };
        let account = request
            .option("--account", "-A")
            .or(request.account.clone())
            .or_else(|| variable(["SBATCH_ACCOUNT", "SLURM_ACCOUNT"]))
            .or_else(|| stored(&["user", "format=DefaultAccount"]).filter(|name| !name.is_empty()));
        let default_qos = || {
            let account = format!("account={}", account.as_ref()?);
            let line = stored(&["association", "format=DefaultQOS,QOS", &account])?;
            // Without a default, Slurm takes the only QOS that the user has, or else `normal`.
            Some(match line.split_once('|')? {
                ("", only) if !only.is_empty() && !only.contains(',') => only.to_owned(),
                ("", _) => "normal".to_owned(),
                (default, _) => default.to_owned(),
            })
        };
        let qos = request.option("--qos", "-q").or_else(|| variable(["SBATCH_QOS", "SLURM_QOS"]));
        Self { qos: qos.or_else(default_qos), account }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accounts_and_qos_are_admitted_as_slurm_admits_them() {
        let barrier = |rules: &str, account: Option<&str>, qos: Option<&str>| {
            Rules::parse(rules)
                .barrier(&Charge { account: account.map(str::to_owned), qos: qos.map(str::to_owned) })
        };
        assert_eq!(barrier("AllowAccounts=ALL AllowQos=ALL Hidden=NO", None, None), None);
        assert_eq!(barrier("AllowAccounts=physics,cs", Some("CS"), None), None);
        assert_eq!(barrier("AllowAccounts=physics,cs1", Some("cs"), None), Some(Barrier::Account));
        assert_eq!(barrier("AllowAccounts=physics", None, None), Some(Barrier::Account));
        assert_eq!(barrier("DenyAccounts=cs", Some("cs"), None), Some(Barrier::Account));
        assert_eq!(barrier("DenyAccounts=cs AllowQos=high", None, None), None);
        assert_eq!(barrier("AllowQos=high", None, Some("normal")), Some(Barrier::Qos));
        assert_eq!(barrier("DenyQos=normal", None, Some("normal")), Some(Barrier::Qos));
    }
}
