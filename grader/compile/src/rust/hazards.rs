//! Reads from a solution's words what, beside the compiler, could make two builds of it behave differently.

use parlab_lab::helpers::rust::tokens;

use crate::unit::Hazards;

/// Without one of these, safe Rust gives threads nothing that both can change, and no order to depend on.
const SHARING: [&str; 12] = [
    "Atomic",
    "Mutex",
    "RwLock",
    "mpsc",
    "Once",
    "par_bridge",
    "find_any",
    "find_map_any",
    "position_any",
    "take_any",
    "skip_any",
    "current_thread_index",
];
/// With these, the order in which messages arrive can decide the answer, whatever the threads.
const MESSAGE_ORDER: [&str; 8] = [
    "any_process",
    "AnyProcess",
    "immediate_probe",
    "immediate_matched_probe",
    "wait_any",
    "wait_some",
    "test_any",
    "test_some",
];

pub fn find(files: &[(&str, &str)]) -> Hazards {
    let words: Vec<&str> = files.iter().flat_map(|(_, text)| tokens(text)).collect();
    let has_any =
        |starts: &[&str]| words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
    Hazards {
        has_unsafe: words.contains(&"unsafe"),
        shares_state: has_any(&SHARING),
        races_messages: has_any(&MESSAGE_ORDER),
        asks_for_target: words.contains(&"target_feature"),
        uses_fences: false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_keyword_itself_is_unsafe_code() {
        let has_unsafe = |source| find(&[("cpu.rs", source)]).has_unsafe;
        for safe in [
            "// No unsafe here.\nfn f() {}",
            "/* a /* nested */ unsafe */ #![forbid(unsafe_code)]",
            r#"let s = "é \" unsafe";"#,
            r###"let s = r##"a "# unsafe"##;"###,
            "/* unsafe",
        ] {
            assert!(!has_unsafe(safe), "{safe}");
        }
        for not_safe in [
            "let q = '\"'; unsafe {}",
            r#"let q = ['\'', '\\']; let s = "\\"; unsafe {}"#,
            "fn f<'a>(x: &'a u8) { unsafe {} }",
            r#"let s = r"\"; /**/ let url = "//"; unsafe {}"#,
            "let r#type = 1 / 2; #[unsafe(no_mangle)]",
        ] {
            assert!(has_unsafe(not_safe), "{not_safe}");
        }
    }
}
