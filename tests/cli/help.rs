//! `--help`, and shell completions.

use assert_cmd::assert::OutputAssertExt;

use crate::support::{AssertExt, Sandbox};

#[test]
fn every_command_shows_an_example() {
    let sandbox = Sandbox::new();
    let mut waiting = vec![String::new()];
    let mut without = Vec::new();
    while let Some(command) = waiting.pop() {
        let help = sandbox.run(&format!("{command} --help")).code(0).stdout_text();
        let listed =
            help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names =
            listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        let below: Vec<_> =
            names.filter(|&name| name != "help").map(|name| format!("{command} {name}")).collect();
        if below.is_empty()
            && !help.lines().any(|line| line.starts_with("  ") && line.contains(&format!("parlab{command}")))
        {
            without.push(command);
        }
        waiting.extend(below);
    }
    assert_eq!(without, [""; 0]);
}

#[test]
fn bash_completes_commands_and_the_names_of_labs() {
    let sandbox = Sandbox::new();
    sandbox.write("complete.bash", sandbox.run("completions bash").code(0).stdout_text());
    let complete = |words: &str| {
        let script = format!(
            "source complete.bash; COMP_WORDS=(parlab {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _parlab parlab ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        sandbox.program("bash").args(["-c", &script]).assert().stdout_text()
    };
    assert_eq!([complete("div"), complete("check nb"), complete("_")], ["diverge\n", "nbody\n", "\n"]);
}
