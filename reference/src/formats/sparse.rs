//! Sparse matrices and graphs: Matrix Market files, and lists of edges.

use super::text::{self, grouped};
use crate::BadInput;

/// How a Matrix Market file starts, in small letters.
const BANNER: &str = "%%matrixmarket";
/// The most rows or columns. A file of a few bytes can name any number, and each takes memory.
pub const MAX_SIDE: usize = 1 << 27;

/// One stored value.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub value: f64,
}

/// A matrix, or a graph whose edges lead from row to column. Both count from 0.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Sparse {
    pub height: usize,
    pub width: usize,
    /// By row, and then by column. One that a file repeats is repeated here.
    pub entries: Vec<Entry>,
}

/// Whether `text` is a Matrix Market file.
pub fn is_matrix_market(text: &str) -> bool {
    text.trim_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

/// The lines that hold more than a comment, each with its number and its cells.
fn lines(text: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    let cells = text.lines().map(|line| {
        let data = line.split(['#', '%']).next().unwrap_or_default();
        data.split(|c: char| c.is_whitespace() || ",;\"".contains(c))
            .filter(|cell| !cell.is_empty())
            .collect::<Vec<_>>()
    });
    (1..).zip(cells).filter(|(_, cells)| !cells.is_empty())
}

fn refusal(line: usize, why: impl std::fmt::Display) -> BadInput {
    BadInput::new(format!("line {line}: {why}"))
}

fn shown(cell: &str) -> String {
    format!("{:?}", cell.chars().take(40).collect::<String>())
}

fn whole(line: usize, cell: &str, range: std::ops::RangeInclusive<usize>) -> Result<usize, BadInput> {
    // NumPy's `savetxt` writes even whole numbers as 1.000e+00.
    let number = cell.parse().ok().filter(|number: &f64| number.fract() == 0.0 && *number >= 0.0);
    number.map(|number| number as usize).filter(|number| range.contains(number)).ok_or_else(|| {
        let [low, high] = [range.start(), range.end()].map(|&end| grouped(end as u64));
        refusal(line, format!("{} is not a whole number from {low} to {high}", shown(cell)))
    })
}

fn value(line: usize, cell: &str) -> Result<f64, BadInput> {
    let number = cell.replace('\u{2212}', "-").parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| refusal(line, format!("{} is not a finite number", shown(cell))))
}

impl Sparse {
    /// Reads a Matrix Market file, which its first line shows, or else a list of edges.
    pub fn decode(file: &[u8]) -> Result<Self, BadInput> {
        let text = text::decode(file);
        let mut matrix =
            if is_matrix_market(&text) { Self::matrix_market(&text) } else { Self::edges(&text) }?;
        matrix.sort();
        Ok(matrix)
    }

    fn sort(&mut self) {
        self.entries.sort_by_key(|entry| (entry.row, entry.column));
    }

    /// Each line has two vertices, and perhaps a weight. The first line may name the columns.
    fn edges(text: &str) -> Result<Self, BadInput> {
        let is_heading =
            |(_, cells): &(usize, Vec<&str>)| cells.iter().all(|cell| cell.starts_with(char::is_alphabetic));
        let mut lines = lines(text).peekable();
        if let Some((line, names)) = lines.next_if(is_heading) {
            let is_one_of = |words: &[&str], name: &str| words.contains(&name.to_lowercase().as_str());
            let is_weight =
                |name: &&str| is_one_of(&["weight", "value", "cost", "length", "id", "index"], name);
            if names.iter().take(2).any(is_weight)
                || is_one_of(&["target", "to", "dst", "dest", "destination"], names[0])
            {
                return Err(refusal(line, "put the columns in this order: source, target, and any weight"));
            }
        }
        let columns = lines.peek().map(|(_, cells)| cells.len());
        let columns = columns
            .ok_or_else(|| BadInput::new("the file holds no edges; write two vertices on each line"))?;
        let entry = |(line, cells): (usize, Vec<&str>)| {
            if cells.len() != columns || !(2..=3).contains(&columns) {
                let why = "every line must have the same: two vertices, or two vertices and a weight with a decimal point";
                return Err(refusal(
                    line,
                    format!("{}, where {why}", text::counted(cells.len(), "cell", "cells")),
                ));
            }
            let vertex = |cell| whole(line, cell, 0..=MAX_SIDE - 1).map(|vertex| vertex as u32);
            let value = cells.get(2).map_or(Ok(1.0), |cell| value(line, cell))?;
            Ok(Entry { row: vertex(cells[0])?, column: vertex(cells[1])?, value })
        };
        let entries: Vec<_> = lines.map(entry).collect::<Result<_, _>>()?;
        let side = entries.iter().map(|entry| entry.row.max(entry.column) as usize + 1).max().unwrap_or(0);
        Ok(Self { height: side, width: side, entries })
    }

    fn matrix_market(text: &str) -> Result<Self, BadInput> {
        let banner = text.trim_start().lines().next().unwrap_or_default().to_lowercase();
        let [
            _,
            "matrix",
            layout @ ("coordinate" | "array"),
            field @ ("real" | "double" | "integer" | "pattern"),
            symmetry @ ("general" | "symmetric" | "skew-symmetric"),
        ] = banner.split_whitespace().collect::<Vec<_>>()[..]
        else {
            let kinds =
                "a matrix of real, integer or pattern values that is general, symmetric or skew-symmetric";
            return Err(refusal(1, format!("parlab reads {kinds}; complex values it does not")));
        };
        let is_dense = layout == "array";
        let mut lines = lines(text);
        let (line, sizes) =
            lines.next().ok_or_else(|| BadInput::new("the file ends before the matrix's size"))?;
        if sizes.len() != 3 - usize::from(is_dense) {
            return Err(refusal(
                line,
                "this line gives the rows, the columns, and for a sparse matrix the entries",
            ));
        }
        let (height, width) = (whole(line, sizes[0], 1..=MAX_SIDE)?, whole(line, sizes[1], 1..=MAX_SIDE)?);
        if symmetry != "general" && height != width {
            return Err(refusal(line, format!("a {symmetry} matrix must be square")));
        }
        // A dense file goes column by column, and of a symmetric matrix holds the lower triangle.
        let skipped = usize::from(symmetry == "skew-symmetric");
        let first_row = |column| if symmetry == "general" { 0 } else { column + skipped };
        let mut places =
            (0..width).flat_map(|column| (first_row(column)..height).map(move |row| (row, column)));
        let promised = match (is_dense, symmetry) {
            (false, _) => whole(line, sizes[2], 0..=1 << 30)?,
            (true, "general") => height * width,
            (true, _) => (height - skipped) * (height - skipped + 1) / 2,
        };
        let wanted = if is_dense { 1 } else { 3 - usize::from(field == "pattern") };
        let (mut entries, mut found) = (Vec::new(), 0);
        for (line, cells) in lines {
            if cells.len() != wanted {
                let cells = text::counted(cells.len(), "cell", "cells");
                return Err(refusal(
                    line,
                    format!("{cells}, where an entry has {wanted}; write decimals with a point"),
                ));
            }
            let (row, column) = match is_dense {
                true => places.next().unwrap_or_default(),
                false => (whole(line, cells[0], 1..=height)? - 1, whole(line, cells[1], 1..=width)? - 1),
            };
            let value = if wanted == 2 { 1.0 } else { value(line, cells[wanted - 1])? };
            let (row, column) = (row as u32, column as u32);
            found += 1;
            entries.push(Entry { row, column, value });
            if symmetry != "general" && row != column {
                entries.push(Entry {
                    row: column,
                    column: row,
                    value: if skipped == 1 { -value } else { value },
                });
            }
        }
        if found != promised {
            let (promised, found) = (text::counted(promised, "entry", "entries"), grouped(found as u64));
            return Err(refusal(
                line,
                format!("this promises {promised}, and the file has {found}; is it cut short?"),
            ));
        }
        entries.retain(|entry| !is_dense || entry.value != 0.0);
        Ok(Self { height, width, entries })
    }

    /// The same graph, with the reverse of every edge that lacks one.
    #[must_use]
    pub fn undirected(mut self) -> Self {
        let reversed = self.entries.iter().map(|&Entry { row, column, value }| Entry {
            row: column,
            column: row,
            value,
        });
        let is_lacking = |entry: &Entry| {
            self.entries
                .binary_search_by_key(&(entry.row, entry.column), |known| (known.row, known.column))
                .is_err()
        };
        let lacking: Vec<_> = reversed.filter(is_lacking).collect();
        self.entries.extend(lacking);
        self.sort();
        let side = self.height.max(self.width);
        Self { height: side, width: side, ..self }
    }

    /// Where each row's entries start, and then where the last row's end.
    pub fn row_starts(&self) -> Vec<u32> {
        let mut starts = vec![0; self.height + 1];
        self.entries.iter().for_each(|entry| starts[entry.row as usize + 1] += 1);
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        starts
    }

    /// Every value, row by row. Repeated entries are added up.
    pub fn dense(&self) -> Result<Vec<f64>, BadInput> {
        if self.height * self.width > MAX_SIDE {
            return Err(BadInput::new(
                "written out in full, this matrix has more than 2^27 values; use a smaller one",
            ));
        }
        let mut values = vec![0.0; self.height * self.width];
        self.entries
            .iter()
            .for_each(|entry| values[entry.row as usize * self.width + entry.column as usize] += entry.value);
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn dense(text: &str) -> Result<Vec<f64>, String> {
        Sparse::decode(text.as_bytes()).and_then(|matrix| matrix.dense()).map_err(|error| error.message)
    }

    #[test]
    fn each_layout_of_matrix_market_gives_the_whole_matrix() {
        let read = |rest: &str| dense(&format!("%%MatrixMarket matrix {rest}")).unwrap();
        assert_eq!(
            read("coordinate real general\n% note\n2 3 2\n2 1 -1.5\n1 3 2e0\n"),
            [0.0, 0.0, 2.0, -1.5, 0.0, 0.0]
        );
        assert_eq!(read("coordinate pattern symmetric\r\n2 2 2\r\n1 1\r\n2 1\r\n"), [1.0, 1.0, 1.0, 0.0]);
        assert_eq!(read("array integer general\n2 2\n1\n2\n3\n4\n"), [1.0, 3.0, 2.0, 4.0]);
        assert_eq!(read("array real symmetric\n2 2\n1\n2\n3\n"), [1.0, 2.0, 2.0, 3.0]);
        assert_eq!(read("array real skew-symmetric\n2 2\n5\n"), [0.0, -5.0, 5.0, 0.0]);
    }

    #[test]
    fn a_file_that_could_be_misread_is_refused() {
        let banner = "%%MatrixMarket matrix coordinate real general\n";
        for (text, words) in [
            (format!("{banner}2 2 2\n1 1 1\n"), "cut short"),
            (format!("{banner}2 2 1\n0 1 1\n"), "from 1 to 2"),
            (format!("{banner}2 2 1\n1 1 1,5\n"), "with a point"),
            (banner.replace("real", "complex"), "complex"),
            ("0 4000000000\n".to_owned(), "from 0 to 134,217,727"),
            ("target,source\n0,1\n".to_owned(), "in this order"),
            ("3 3 2\n0 1\n1 2\n".to_owned(), "line 2: 2 cells"),
        ] {
            assert!(dense(&text).unwrap_err().contains(words), "{text}");
        }
    }

    #[test]
    fn edges_gain_only_the_reverses_that_they_lack() {
        let graph = Sparse::decode(b"# From\tTo\n0\t1\n1\t0\n3\t1\n").unwrap().undirected();
        assert_eq!(graph.row_starts(), [0, 1, 3, 3, 4]);
        assert_eq!(Vec::from_iter(graph.entries.iter().map(|entry| entry.column)), [1, 0, 3, 1]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn whatever_is_read_lies_inside_the_matrix(
            kind in "(|%%MatrixMarket matrix (array|coordinate) (real|pattern) (general|symmetric|skew-symmetric)\n)",
            body in "([0-3]( [0-3]){0,2}\n){0,5}",
        ) {
            if let Ok(matrix) = Sparse::decode((kind + &body).as_bytes()) {
                prop_assert!(matrix.entries.iter().all(|entry| (entry.row as usize) < matrix.height && (entry.column as usize) < matrix.width));
                prop_assert_eq!(matrix.row_starts()[matrix.height] as usize, matrix.entries.len());
            }
        }
    }
}
