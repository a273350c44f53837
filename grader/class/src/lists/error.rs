//! Why one of the instructor's tables cannot be read.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ListError {
    #[error(
        "line {line} has more cells than the header; put quotes round a cell that holds `{}`",
        .delimiter.escape_ascii()
    )]
    TooManyCells { line: usize, delimiter: u8 },
    #[error("line {line} opens a quote that is not closed; close it")]
    UnclosedQuote { line: usize },
    #[error("line {line} is longer than 1 MiB; is this a CSV file?")]
    LongLine { line: usize },
    #[error("no column is headed {0}")]
    NoColumn(String),
    #[error("line {line}: `{found}` should be {expected}")]
    BadCell { line: usize, found: String, expected: String },
    #[error("no column of ids was found; the header needs `id`, `username`, `student id` or `email`")]
    NoIdColumn,
    #[error(
        "line {line}: a spreadsheet has rounded the id {id}; format that column as text, and save it again"
    )]
    RoundedId { line: usize, id: String },
    #[error("lines {first} and {second} give the id {id} to two people; correct one")]
    DuplicateId { first: usize, second: usize, id: String },
    #[error(
        "line {line} has a reason and no decision; a new mark goes under `mark`, and not under `current`"
    )]
    ReasonAlone { line: usize },
    #[error("no student is listed under the header")]
    NoStudents,
    #[error(
        "no column for the grade was found; give its heading as `grade_column` under [moodle] in the course file"
    )]
    NoGradeColumn,
    #[error("the course file's `feedback_column` is not among its headings")]
    NoFeedbackColumn,
    #[error(
        "line {line}: `{found}` should be like `Participant 12`; use the file of \"Download grading worksheet\""
    )]
    NotAParticipant { line: usize, found: String },
    #[error("no participant is listed under the header")]
    NoParticipants,
}
