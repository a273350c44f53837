//! The debug information of a PTX module, as a plain tree.

use std::collections::BTreeMap;

use gimli::{AttributeValue, DebugAbbrev, DebugInfo, EndianSlice, LittleEndian};

use super::ptx;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// One entry: a function, a parameter, a type or a member.
pub(super) struct Node {
    pub tag: gimli::DwTag,
    pub name: String,
    pub symbol: Option<String>,
    pub bytes: Option<usize>,
    pub encoding: Option<gimli::DwAte>,
    /// The offset of its type.
    pub ty: Option<usize>,
    pub children: Vec<usize>,
}

/// Entries by their offset in the section.
pub(super) type Tree = BTreeMap<usize, Node>;

/// Reads the tree. Where the information is damaged or absent, the tree is empty.
pub(super) fn read(debug_ptx: &str) -> Tree {
    let info = ptx::section(debug_ptx, ".debug_info");
    let abbreviations = ptx::section(debug_ptx, ".debug_abbrev");
    read_unit(DebugInfo::new(&info, LittleEndian), DebugAbbrev::new(&abbreviations, LittleEndian))
        .unwrap_or_default()
}

/// A module is one unit at offset 0, so offsets in the unit and in the section are the same.
fn read_unit(info: DebugInfo<Bytes>, abbreviations: DebugAbbrev<Bytes>) -> gimli::Result<Tree> {
    let mut tree = Tree::new();
    let Some(unit) = info.units().next()? else { return Ok(tree) };
    let abbreviations = unit.abbreviations(&abbreviations)?;
    let mut entries = unit.entries(&abbreviations);
    let mut ancestors: Vec<usize> = Vec::new();
    while let Some((step, entry)) = entries.next_dfs()? {
        ancestors.truncate(ancestors.len().saturating_add_signed(step - 1));
        let offset = entry.offset().0;
        if let Some(parent) = ancestors.last().and_then(|parent| tree.get_mut(parent)) {
            parent.children.push(offset);
        }
        tree.insert(offset, node(entry)?);
        ancestors.push(offset);
    }
    Ok(tree)
}

fn node(entry: &gimli::DebuggingInformationEntry<Bytes>) -> gimli::Result<Node> {
    let tag = entry.tag();
    let name = String::new();
    let children = Vec::new();
    let mut node = Node { tag, name, symbol: None, bytes: None, encoding: None, ty: None, children };
    let mut attributes = entry.attrs();
    while let Some(attribute) = attributes.next()? {
        match (attribute.name(), attribute.value()) {
            (gimli::DW_AT_name, AttributeValue::String(text)) => {
                node.name = text.to_string_lossy().into_owned()
            }
            (gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name, AttributeValue::String(text)) => {
                node.symbol = Some(text.to_string_lossy().into_owned());
            }
            (gimli::DW_AT_byte_size, value) => node.bytes = value.udata_value().map(|bytes| bytes as usize),
            (gimli::DW_AT_encoding, AttributeValue::Encoding(encoding)) => node.encoding = Some(encoding),
            (gimli::DW_AT_type, AttributeValue::UnitRef(offset)) => node.ty = Some(offset.0),
            (gimli::DW_AT_type, AttributeValue::DebugInfoRef(offset)) => node.ty = Some(offset.0),
            _ => {}
        }
    }
    Ok(node)
}
