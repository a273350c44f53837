//! A user's file as the function's input, and the first output array as a file.

use parlab_reference::formats::image::{self, Gray};
use parlab_reference::formats::{npy, table};
use parlab_reference::{Array, BadInput, Exported, Imported, Precision, Setting, Settings, Values};

use super::array_file::{self, is_image};
use super::definition::{Custom, Sources};
use super::inputs::Plan;
use super::parameter::Parameter;

/// The option that picks a table's columns.
const COLUMN: &str = "column";

impl Custom {
    /// `file` fills the sparse matrix, or else the first input array.
    pub(crate) fn import_from(
        &self,
        sources: Sources,
        file: &[u8],
        options: &Settings,
        precision: Precision,
    ) -> Result<Imported, BadInput> {
        let spec = &self.spec;
        let first =
            || spec.all().filter(|array| array.is_read()).take(1).map(|array| array.name.as_str()).collect();
        let given: Vec<_> = spec.sparse.as_ref().map_or_else(first, |sparse| sparse.arrays().collect());
        let array = given.first().and_then(|name| spec.named(name));
        let array = array
            .ok_or_else(|| BadInput::new("this lab reads no file, since its function has no input array"))?;
        let mut options = options.clone();
        let columns = match options.0.get(COLUMN).cloned().filter(|_| spec.named(COLUMN).is_none()) {
            Some(Setting::Text(names)) => options.0.remove(COLUMN).map(|_| names).unwrap_or_default(),
            _ => String::new(),
        };
        options.0.retain(|name, _| array.shape.iter().all(|axis| axis.as_name() != Some(name)));
        // The options are tried before the file is read.
        let plan = Plan::new(spec, &options, precision, &given)?;
        let mut loaded = array_file::load(spec, array, file, "the file", &columns, plan.precision())?;
        if let Some(lacking) =
            given.iter().find(|name| loaded.arrays.iter().all(|(array, _)| array.name != **name))
        {
            return Err(BadInput::new(format!(
                "a .npy file holds one array, and none for `{lacking}`; use Matrix Market or a list of edges"
            )));
        }
        let output = spec.outputs().find(|output| !spec.is_length(&output.name)).unwrap_or(array).clone();
        let names = loaded.names.take().filter(|_| output.name == array.name);
        let inputs = self.carry_out(&plan, sources, 0, loaded)?;
        let extents = output.extents(&inputs);
        let extensions = if is_image(&output) { image::EXTENSIONS } else { &[] };
        let export = move |outputs: &Values, extension: &str| {
            let bytes =
                encode(&output, outputs.array(&output.name), extents.clone(), names.as_deref(), extension)?;
            Ok(Exported { bytes, summary: Vec::new() })
        };
        Ok(Imported { inputs, extensions, export: Box::new(export) })
    }
}

fn encode(
    output: &Parameter,
    values: &Array,
    mut extents: Vec<usize>,
    names: Option<&[String]>,
    extension: &str,
) -> Result<Vec<u8>, BadInput> {
    if output.length().is_some() {
        extents[0] = values.len() / output.lanes();
    }
    let width = if let [_, .., last] = extents[..] { last.max(1) } else { 1 };
    if is_image(output) {
        return Gray { width, height: extents[0], pixels: values.bytes().to_vec() }.encode(extension);
    }
    if extension == "npy" {
        return Ok(npy::encode(&extents, values));
    }
    let row =
        |start: usize| table::line((start..start + width).map(|index| values.show(index)), extension, false);
    let header = names.map(|names| table::line(names, extension, true));
    Ok(header.into_iter().chain((0..values.len()).step_by(width).map(row)).collect::<String>().into_bytes())
}
