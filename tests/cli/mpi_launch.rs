//! How ranks are started: off the network, and under either generation of Open MPI.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

use crate::mpi::{LINEAR, has_mpi, student};
use crate::support::{AssertExt, Sandbox, edited, shipped, skip};

const START: &str = "\n    if world.rank() == root {";

/// Runs `script` in a throwaway network, in which no further namespace can be made.
fn without_namespaces(sandbox: &Sandbox, script: &str) -> Command {
    let prepare = "echo 0 > /proc/sys/user/max_user_namespaces && ip link set lo up && \
                   exec setpriv --bounding-set=-all --inh-caps=-all sh -c \"$0\"";
    let mut command = sandbox.program("unshare");
    command.args(["-Urn", "sh", "-c", prepare, script]).env_remove("PARLAB_MPI_OPEN_NETWORK");
    command
}

/// A student's folder whose solution prints the address of every listener of its network, as the kernel writes it.
fn listing_listeners() -> Option<Sandbox> {
    let list = r#"
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        for line in std::fs::read_to_string(table).unwrap_or_default().lines() {
            let fields: Vec<_> = line.split_whitespace().collect();
            if fields[3] == "0A" { println!("{}", fields[1]); }
        }
    }"#;
    let sandbox = student(&edited(&shipped(LINEAR), START, &format!("{list}{START}")));
    if !without_namespaces(&sandbox, "true").output().is_ok_and(|output| output.status.success()) {
        skip("no throwaway network can be made");
        return None;
    }
    // The crates may have to be fetched, which takes the real network.
    has_mpi().then(|| sandbox.run("check --case alone").code(0)).map(|_| sandbox)
}

#[test]
fn without_a_network_of_its_own_the_launcher_listens_only_on_loopback() {
    let Some(sandbox) = listing_listeners() else { return };
    let track = without_namespaces(&sandbox, "$PARLAB check --case alone --json").assert().code(0).track();
    let printed = track["cases"][0]["printed"].as_str().unwrap();
    assert!(!printed.is_empty() && printed.lines().all(|line| line.contains(" 0100007F:")), "{printed}");
}

#[test]
fn without_a_network_of_its_own_a_confined_submission_runs_only_if_that_is_allowed() {
    let Some(sandbox) = listing_listeners() else { return };
    let check = "$PARLAB check mpi-broadcast --track mpi --case one-byte --confined --json";
    let refused = without_namespaces(&sandbox, check).assert().code(3);
    if refused.stderr_text().contains("Landlock, or root") {
        return skip("this kernel lacks Landlock");
    }
    assert!(format!("{refused:?}").contains("set PARLAB_MPI_OPEN_NETWORK=1"), "{refused:?}");
    let allowed = without_namespaces(&sandbox, check).env("PARLAB_MPI_OPEN_NETWORK", "1").assert().code(0);
    assert!(allowed.stderr_text().contains("ranks can use yours"), "{allowed:?}");
}

/// `PARLAB_TEST_OTHER_MPICC` names the compiler wrapper of a second Open MPI, which is then tried too.
#[test]
fn confined_ranks_can_change_no_files_mode_and_single_copy_is_off() {
    use std::os::unix::fs::PermissionsExt;

    if !has_mpi() {
        return;
    }
    let sandbox = student("");
    let file = sandbox.write("mine.txt", "").path("mine.txt");
    let mode = || std::fs::metadata(&file).unwrap().permissions().mode();
    let before = mode();
    // Open MPI 5 keeps its means of single copy in `mca_smsc`, which is null if there is none.
    let attempt = format!(
        r#"
    let _ = std::fs::set_permissions({file:?}, std::os::unix::fs::PermissionsExt::from_mode(0o777));
    unsafe extern "C" {{ fn dlsym(library: usize, name: *const std::ffi::c_char) -> Option<&'static usize>; }}
    if unsafe {{ dlsym(0, c"mca_smsc".as_ptr()) }}.is_some_and(|&means| means != 0) {{ println!("single copy"); }}"#
    );
    sandbox.write("mpi-broadcast/mpi.rs", edited(&shipped(LINEAR), START, &format!("{attempt}{START}")));
    for compiler in ["mpicc".into()].into_iter().chain(std::env::var_os("PARLAB_TEST_OTHER_MPICC")) {
        let mut check = sandbox.command("check --case whole-pieces --confined --json");
        // As another user, the ranks could not change the file in any case.
        let ran = check.env("MPICC", compiler).env("PARLAB_SKIP_LAYERS", "user").assert();
        if ran.stderr_text().contains("Landlock, or root") {
            return skip("this kernel lacks Landlock");
        }
        let track = ran.code(0).track();
        assert_eq!((track["cases"][0]["printed"].as_str().unwrap_or_default(), mode()), ("", before));
    }
}
