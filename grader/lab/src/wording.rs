//! A lab's handout and hints, in a student's language.

use parlab_base::error::Result;

use crate::lab::Lab;
use crate::language::Language;

/// In a handout, each of these stands on a line by itself.
const FOR_RUST: &str = "<!-- rust -->";
const FOR_C: &str = "<!-- c -->";
const FOR_ALL: &str = "<!-- all -->";

impl Lab {
    /// The same lab, with the hints and causes that suit `language`.
    pub fn speaking(&self, language: Language) -> Self {
        let mut lab = Self { spoken: language, ..self.clone() };
        if !language.is_like_c() {
            return lab;
        }
        let choose = |usual: &mut Vec<String>, for_c: &Option<Vec<String>>| {
            *usual = for_c.as_ref().unwrap_or(usual).iter().map(|text| in_words_of(language, text)).collect();
        };
        for plan in lab.manifest.tracks.values_mut() {
            choose(&mut plan.hints, &plan.c_hints);
            choose(&mut plan.speed_hints, &plan.c_speed_hints);
        }
        for explanation in lab.manifest.diagnoses.values_mut() {
            choose(&mut explanation.hints, &explanation.c_hints);
            explanation.cause =
                in_words_of(language, explanation.c_cause.as_ref().unwrap_or(&explanation.cause));
        }
        lab
    }

    /// Its README.md for a student who has chosen `language`.
    pub fn handout(&self, language: Language) -> Result<Option<String>> {
        Ok(self.folder.text("README.md")?.map(|text| in_words_of(language, &parts_for(language, &text))))
    }
}

/// What is written for C names C's files, and serves C++ too.
fn in_words_of(language: Language, text: &str) -> String {
    let mut text = language.with_own_names(text);
    if language == Language::Cpp {
        for file in ["cpu.c", "mpi.c", "tests.c"] {
            text = text.replace(&format!("{file}pp"), file).replace(file, &format!("{file}pp"));
        }
    }
    text
}

fn parts_for(language: Language, text: &str) -> String {
    let mut is_shown = true;
    let shown = text.split_inclusive('\n').filter(|line| {
        is_shown = match line.trim() {
            FOR_RUST => !language.is_like_c(),
            FOR_C => language.is_like_c(),
            FOR_ALL => true,
            _ => return is_shown,
        };
        false
    });
    shown.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handout_shows_only_the_parts_for_its_language() {
        let text = "Edit cpu.rs.\n<!-- rust -->\nrayon\n<!-- c -->\nOpenMP in cpu.c\n<!-- all -->\nThen kernel.cu.\n";
        let shown = |language| in_words_of(language, &parts_for(language, text));
        assert_eq!(shown(Language::Rust), "Edit cpu.rs.\nrayon\nThen kernel.cu.\n");
        assert_eq!(shown(Language::C), "Edit cpu.c.\nOpenMP in cpu.c\nThen gpu.cu.\n");
        assert_eq!(shown(Language::Cpp), "Edit cpu.cpp.\nOpenMP in cpu.cpp\nThen gpu.cu.\n");
    }
}
