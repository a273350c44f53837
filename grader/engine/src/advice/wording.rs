//! Advice in the words of a student's language.

use parlab_lab::Language;
use parlab_report::Advice;

/// What advice says of Rust, and what it then says of C.
const FOR_C: [(&str, &str); 4] = [
    ("`par_iter`, `par_chunks_mut`", "`#pragma omp parallel for`"),
    ("`par_chunks_mut`", "`#pragma omp parallel for`"),
    ("`gpu.pin` and `gpu.pin_mut`", "`cudaHostRegister`"),
    ("`memcpy_htod_async` and `memcpy_dtoh_async`", "`cudaMemcpyAsync`"),
];

pub fn in_language(advice: Advice, language: Language) -> Advice {
    let phrases = FOR_C.iter().filter(|_| language.is_like_c());
    Advice { text: phrases.fold(advice.text, |text, (old, new)| text.replace(old, new)), ..advice }
}
