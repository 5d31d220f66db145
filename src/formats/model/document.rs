//! A glTF file's JSON and its buffers. Nothing in it is trusted: each index and each range is checked where it is used.

use std::cell::Cell;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use gltf::json::{self, Index, root::Get};
use serde_json::Value;

use crate::formats::{Notes, listed};
use crate::scene::file_name_of;

/// Of a file, and of all its buffers together.
const MAX_BYTES: u64 = 1 << 30;

/// All the numbers that its accessors may give. A small file can name one large accessor many times.
const MAX_NUMBERS: usize = 1 << 28;

const EXTENSIONS: [&str; 5] = [
    "EXT_texture_webp",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub struct Document {
    pub name: String,
    pub root: json::Root,
    folder: PathBuf,
    buffers: Vec<Vec<u8>>,
    numbers_left: Cell<usize>,
}

impl Document {
    pub fn open(path: &Path, notes: &mut Notes) -> Result<Self> {
        let bytes = read_file(path, notes)?;
        let (text, mut binary) = split(&bytes)?;
        let name = file_name_of(path);
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        let json: Value = serde_json::from_slice(text).context("it is not glTF; export it as .glb or .gltf")?;
        check_features(&json, &name, notes)?;
        let mut document = Self {
            name,
            root: serde_json::from_value(json).context("it is not valid glTF")?,
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            buffers: Vec::new(),
            numbers_left: Cell::new(MAX_NUMBERS),
        };
        let mut total_bytes = 0;
        for buffer in &document.root.buffers {
            // One with no URI is the binary chunk, or stands in for what an extension would unpack.
            let own = buffer.uri.as_ref().map(|uri| document.fetch(uri, notes)).transpose()?;
            let bytes = own.or_else(|| binary.take()).unwrap_or_default();
            total_bytes += bytes.len() as u64;
            ensure!(total_bytes <= MAX_BYTES, "its buffers are over the limit of {} MB", MAX_BYTES >> 20);
            document.buffers.push(bytes);
        }
        Ok(document)
    }

    pub fn get<T>(&self, index: Index<T>) -> Result<&T>
    where
        json::Root: Get<T>,
    {
        let kind = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default().to_lowercase();
        self.root.get(index).with_context(|| format!("it names {kind} {index}, which it does not have"))
    }

    pub fn bytes_of(&self, index: Index<json::buffer::View>) -> Result<&[u8]> {
        let view = self.get(index)?;
        let buffer = self.buffers.get(view.buffer.value());
        let from_start = buffer.and_then(|buffer| buffer.get(view.byte_offset.unwrap_or_default().0 as usize..));
        let bytes = from_start.and_then(|bytes| bytes.get(..view.byte_length.0 as usize));
        bytes.with_context(|| format!("buffer view {index} runs past its buffer; check that the files are complete"))
    }

    /// Counts work that is about to be done.
    pub fn spend(&self, numbers: usize) -> Result<()> {
        let left = self.numbers_left.get().checked_sub(numbers);
        self.numbers_left.set(left.with_context(|| format!("it holds over the limit of {MAX_NUMBERS} numbers"))?);
        Ok(())
    }

    /// Embedded bytes, or those of a file that is named from the model's folder.
    pub fn fetch(&self, uri: &str, notes: &mut Notes) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, text) = data.split_once(";base64,").context("an embedded file is not in base64")?;
            return base64::prelude::BASE64_STANDARD.decode(text).context("an embedded file is damaged");
        }
        // Some exporters on Windows write its separator.
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/");
        let is_relative =
            Path::new(&name).components().all(|part| !matches!(part, Component::RootDir | Component::Prefix(_)));
        ensure!(is_relative && !uri.contains(':'), "it names a file by a URL or a whole path; put the file beside it");
        read_file(&self.folder.join(&name), notes).context(name)
    }
}

fn read_file(path: &Path, notes: &mut Notes) -> Result<Vec<u8>> {
    notes.depend_on(path);
    let facts = path.metadata()?;
    ensure!(facts.is_file(), "it is not a file");
    ensure!(facts.len() <= MAX_BYTES, "it is over the limit of {} MB", MAX_BYTES >> 20);
    Ok(std::fs::read(path)?)
}

/// Into its JSON, and the binary chunk of a .glb.
fn split(bytes: &[u8]) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
    const HEADER_BYTES: usize = 12;
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.to_vec(), None));
    }
    // The library takes the header's own length from this one unchecked.
    let stated_bytes = bytes.get(8..HEADER_BYTES).map_or(0, bytemuck::pod_read_unaligned::<u32>) as usize;
    ensure!((HEADER_BYTES..=bytes.len()).contains(&stated_bytes), "it is cut short or damaged");
    let file = gltf::Glb::from_slice(&bytes[..stated_bytes]).context("it is damaged, or not glTF 2.0")?;
    Ok((file.json.into_owned(), file.bin.map(Into::into)))
}

fn check_features(json: &Value, name: &str, notes: &mut Notes) -> Result<()> {
    ensure!(json["asset"]["version"].as_str().is_some_and(|version| version.starts_with("2.")), "it is not glTF 2.0");
    let lacking = |list: &str| -> Vec<&str> {
        let names = json[list].as_array().into_iter().flatten().filter_map(Value::as_str);
        names.filter(|name| !EXTENSIONS.contains(name)).collect()
    };
    let required = lacking("extensionsRequired");
    if !required.is_empty() {
        bail!("it needs {}, which tharsis lacks; export it without that", listed(&required));
    }
    let optional = lacking("extensionsUsed");
    if !optional.is_empty() {
        notes.warn(format!("{name} is drawn without {}, as its file allows", listed(&optional)));
    }
    Ok(())
}
