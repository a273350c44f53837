//! Which files a lab's track takes in each language.

use crate::lab::Lab;
use crate::language::Language;
use crate::track::Track;

impl Lab {
    /// The language of the files that `lab.toml` lists for `track`. The ladder is written in it.
    pub fn own_language(&self, track: Track) -> Language {
        let listed =
            self.manifest.tracks.get(&track).map(|plan| plan.files.get_ref().as_slice()).unwrap_or_default();
        let is_listed = |language: &Language| listed.contains(&language.main_file(track));
        Language::of_track(track).into_iter().find(is_listed).unwrap_or_default()
    }

    /// The files that `track` must have in `language`. The main file is among them.
    pub fn files(&self, track: Track, language: Language) -> Vec<String> {
        let Some(plan) = self.manifest.tracks.get(&track) else {
            return Vec::from_iter((track == self.baseline_track()).then(|| language.main_file(track)));
        };
        let (own, language) = (self.own_language(track), language.on(track));
        let listed = plan.files.get_ref().iter().cloned();
        if language == own {
            return listed.collect();
        }
        let headers = listed.filter(|file| own.is_like_c() && language.is_like_c() && file.ends_with(".h"));
        [language.main_file(track)].into_iter().chain(headers).collect()
    }

    /// Every file that any track takes in any language.
    pub fn possible_files(&self) -> Vec<String> {
        let of_track = |track| {
            Language::of_track(track).into_iter().flat_map(move |language| self.files(track, language))
        };
        self.tracks().flat_map(of_track).collect()
    }
}
