//! Kernels' signatures. PTX gives only the parameters' sizes; the debug information gives their names and
//! types, through any macro, typedef or template.

use gimli::constants as dw;

use super::dwarf::{self, Node, Tree};
use super::ptx;
use crate::{Kernel, Parameter, ParameterKind, Resources, ScalarType};

/// How far typedefs, pointers and members are followed.
const MAX_TYPE_DEPTH: usize = 32;

/// The kernels, and the variables as (name, symbol).
pub(super) fn read(optimised: &str, log: &str, debug_ptx: &str) -> (Vec<Kernel>, Vec<(String, String)>) {
    let types = Types(dwarf::read(debug_ptx));
    let mut kernels: Vec<_> = ptx::entries(optimised).iter().map(|entry| types.kernel(entry, log)).collect();
    kernels.sort_by(|a, b| (&a.name, &a.symbol).cmp(&(&b.name, &b.symbol)));
    let variables = ptx::variables(optimised).into_iter();
    (kernels, variables.map(|symbol| (ptx::plain_name(symbol), symbol.to_owned())).collect())
}

struct Types(Tree);

impl Types {
    fn kernel(&self, entry: &ptx::KernelDeclaration, log: &str) -> Kernel {
        let function = self.0.values().find(|node| {
            node.tag == dw::DW_TAG_subprogram && node.symbol.as_deref().unwrap_or(&node.name) == entry.symbol
        });
        let declared: Vec<_> = function
            .iter()
            .flat_map(|function| self.children(function, dw::DW_TAG_formal_parameter))
            .collect();
        let described = declared.len() == entry.parameter_bytes.len();
        let parameters = entry.parameter_bytes.iter().enumerate().map(|(index, &bytes)| match described {
            true => self.parameter(declared[index], bytes),
            false => {
                let spelling = format!("<{bytes} bytes>");
                Parameter { name: String::new(), spelling, bytes, kind: ParameterKind::Opaque }
            }
        });
        let template_arguments =
            function.and_then(|function| Some(&function.name[function.name.find('<')?..]));
        Kernel {
            name: ptx::plain_name(entry.symbol) + template_arguments.unwrap_or_default(),
            symbol: entry.symbol.to_owned(),
            parameters: parameters.collect(),
            resources: Resources { launch_bound: entry.launch_bound, ..ptx::resources(log, entry.symbol) },
        }
    }

    fn parameter(&self, node: &Node, bytes: usize) -> Parameter {
        let kind = match self.underlying(node) {
            Some(pointer) if pointer.tag == dw::DW_TAG_pointer_type => {
                let pointee = self.underlying(pointer);
                ParameterKind::Pointer {
                    element: pointee.and_then(|pointee| self.element(pointee, 0)),
                    pointee_bytes: pointee.and_then(|pointee| pointee.bytes).unwrap_or(0),
                }
            }
            other => {
                let scalar = other.and_then(scalar).filter(|scalar| scalar.bytes() == bytes);
                scalar.map_or(ParameterKind::Opaque, ParameterKind::Scalar)
            }
        };
        Parameter { name: node.name.clone(), spelling: self.spelling(self.type_of(node), 0), bytes, kind }
    }

    fn children<'a>(&'a self, node: &'a Node, tag: gimli::DwTag) -> impl Iterator<Item = &'a Node> {
        node.children.iter().filter_map(|child| self.0.get(child)).filter(move |child| child.tag == tag)
    }

    fn type_of(&self, node: &Node) -> Option<&Node> {
        self.0.get(&node.ty?)
    }

    /// A node's type without typedefs and qualifiers.
    fn underlying(&self, node: &Node) -> Option<&Node> {
        let aliases =
            [dw::DW_TAG_typedef, dw::DW_TAG_const_type, dw::DW_TAG_volatile_type, dw::DW_TAG_restrict_type];
        let chain = std::iter::successors(self.type_of(node), |node| self.type_of(node));
        chain.take(MAX_TYPE_DEPTH).find(|node| !aliases.contains(&node.tag))
    }

    /// The one scalar that a type is made of.
    fn element(&self, node: &Node, depth: usize) -> Option<ScalarType> {
        let inner = |node| self.element(self.underlying(node).filter(|_| depth < MAX_TYPE_DEPTH)?, depth + 1);
        match node.tag {
            _ if node.name == "__half2" => Some(ScalarType::F16),
            dw::DW_TAG_array_type => inner(node),
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type if node.name != "__half" => {
                let mut members = self.children(node, dw::DW_TAG_member).map(inner);
                let first = members.next()??;
                members.all(|member| member == Some(first)).then_some(first)
            }
            _ => scalar(node),
        }
    }

    fn spelling(&self, node: Option<&Node>, depth: usize) -> String {
        let Some(node) = node.filter(|_| depth < MAX_TYPE_DEPTH) else { return "void".to_owned() };
        let inner = || self.spelling(self.type_of(node), depth + 1);
        match node.tag {
            dw::DW_TAG_pointer_type => format!("{}*", inner()),
            dw::DW_TAG_reference_type => format!("{}&", inner()),
            dw::DW_TAG_array_type => format!("{}[]", inner()),
            // A `const` on the parameter itself means nothing to the caller.
            dw::DW_TAG_const_type if depth > 0 => format!("const {}", inner()),
            dw::DW_TAG_const_type | dw::DW_TAG_volatile_type | dw::DW_TAG_restrict_type => {
                self.spelling(self.type_of(node), depth + usize::from(depth > 0))
            }
            _ => node.name.clone(),
        }
    }
}

fn scalar(node: &Node) -> Option<ScalarType> {
    if node.name == "__half" {
        return Some(ScalarType::F16);
    }
    let (float, signed) = match (node.tag, node.encoding) {
        (dw::DW_TAG_enumeration_type, _) => (false, true),
        (_, Some(dw::DW_ATE_float)) => (true, false),
        (_, Some(dw::DW_ATE_signed | dw::DW_ATE_signed_char)) => (false, true),
        (_, Some(_)) => (false, false),
        (_, None) => return None,
    };
    let class = (float, signed, node.bytes?);
    ScalarType::ALL.into_iter().find(|ty| (ty.is_float(), ty.is_signed_integer(), ty.bytes()) == class)
}
