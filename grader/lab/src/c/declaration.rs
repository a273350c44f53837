//! The parameters of a lab's function in C.

use parlab_reference::mpi::{Distributed, ParameterView};
use parlab_reference::{Access, Kind, Precision, Signature};

/// The header that every solution sees, whether or not it includes it.
pub const HEADER: &str = "lab.h";
/// The width beyond which a declaration is broken.
const COLUMNS: usize = 110;

const REAL: &str = "#if REAL_IS_DOUBLE\ntypedef double Real;\n#else\ntypedef float Real;\n#endif\n\n";
const RANKS: &str = "#include <mpi.h>

// One launch serves every case, so under the grader this stands for just the ranks of the case in hand.
#ifdef PARLAB_GRADER
extern MPI_Comm parlab_world;
#undef MPI_COMM_WORLD
#define MPI_COMM_WORLD parlab_world
#endif

";
const REAL_DATATYPE: &str =
    "// What MPI calls `Real`.\n#define REAL_DATATYPE (REAL_IS_DOUBLE ? MPI_DOUBLE : MPI_FLOAT)\n\n";

/// Which of a call's arrays, whole numbers or real numbers a parameter takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Array(usize),
    Count(usize),
    Real(usize),
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    /// Of an array, that of its elements, with any `const`.
    pub element: String,
    pub lanes: usize,
    pub slot: Slot,
}

impl Parameter {
    /// Its type, as in a cast.
    pub fn type_name(&self) -> String {
        match (self.slot, self.lanes) {
            (Slot::Array(_), 1) => format!("{} *", self.element),
            (Slot::Array(_), lanes) => format!("{} (*)[{lanes}]", self.element),
            _ => self.element.clone(),
        }
    }

    pub fn declaration(&self) -> String {
        let Self { name, element, lanes, slot } = self;
        match (slot, lanes) {
            (Slot::Array(_), 1) => format!("{element} *{name}"),
            (Slot::Array(_), _) => format!("{element} {name}[][{lanes}]"),
            _ => format!("{element} {name}"),
        }
    }
}

/// What a solution in C must define.
#[derive(Debug, Clone)]
pub struct Interface {
    pub function: String,
    pub parameters: Vec<Parameter>,
    /// The call's array that takes the length which it returns, if it returns one.
    pub returned: Option<usize>,
    /// Empty if the function has no `Real`.
    precisions: Vec<Precision>,
    has_ranks: bool,
}

impl Interface {
    /// The sizes that the arrays imply stand before the first parameter that is no array.
    pub fn new(signature: &Signature, distributed: Option<&dyn Distributed>) -> Self {
        let mut taken = [0; 3];
        let mut next = |kind: usize| {
            taken[kind] += 1;
            [Slot::Array, Slot::Count, Slot::Real][kind](taken[kind] - 1)
        };
        let mut parameters = Vec::new();
        for parameter in signature.declared() {
            let view = distributed.and_then(|problem| problem.view(&parameter.name));
            let (element, lanes, slot) = match parameter.kind {
                Kind::Array { element, lanes, access } => {
                    let element =
                        if view == Some(ParameterView::Number) { "size_t" } else { element.c_name() };
                    (format!("{}{element}", if access == Access::In { "const " } else { "" }), lanes, next(0))
                }
                Kind::Count if view == Some(ParameterView::Rank) => ("int".to_owned(), 1, next(1)),
                Kind::Count => ("size_t".to_owned(), 1, next(1)),
                Kind::Real => ("Real".to_owned(), 1, next(2)),
                Kind::Scalar(element) => {
                    (element.c_name().to_owned(), 1, next(1 + usize::from(element.is_float())))
                }
            };
            parameters.push(Parameter { name: parameter.name.clone(), element, lanes, slot });
        }
        let at = parameters.iter().take_while(|parameter| matches!(parameter.slot, Slot::Array(_))).count();
        let implied = signature.implied.iter().map(|size| Parameter {
            name: size.name.clone(),
            element: "size_t".to_owned(),
            lanes: 1,
            slot: next(1),
        });
        parameters.splice(at..at, implied);
        let returned = signature.returns_length().then_some(taken[0]);
        let precisions = signature.precisions.iter().copied().filter(|_| signature.has_real()).collect();
        Self {
            function: signature.function.clone(),
            parameters,
            returned,
            precisions,
            has_ranks: distributed.is_some(),
        }
    }

    /// On as many lines as it needs.
    pub fn declaration(&self) -> String {
        let mut text =
            format!("{} {}(", if self.returned.is_some() { "size_t" } else { "void" }, self.function);
        let indent = text.len();
        for (index, parameter) in self.parameters.iter().map(Parameter::declaration).enumerate() {
            let column = text.len() - text.rfind('\n').map_or(0, |end| end + 1);
            match index {
                0 => {}
                _ if column + parameter.len() > COLUMNS => text += &format!(",\n{:indent$}", ""),
                _ => text += ", ",
            }
            text += &parameter;
        }
        text + ")"
    }

    /// The text of [`HEADER`].
    pub fn header(&self) -> String {
        let real = match self.precisions[..] {
            [] => String::new(),
            [.., last] => {
                let about = match self.precisions.len() {
                    1 => "",
                    _ => "// The grader builds your code twice: with `Real` as float, and as double.\n",
                };
                format!(
                    "{about}#ifndef REAL_IS_DOUBLE\n#define REAL_IS_DOUBLE {}\n#endif\n{REAL}",
                    u8::from(last == Precision::F64)
                )
            }
        };
        let ranks = match (self.has_ranks, real.is_empty()) {
            (false, _) => String::new(),
            (true, true) => RANKS.to_owned(),
            (true, false) => format!("{RANKS}{REAL_DATATYPE}"),
        };
        include_str!("lab.h").replace("// PARTS\n", &(real + &ranks))
    }
}
