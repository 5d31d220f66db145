//! The materials of a glTF file, and their pictures.

use std::collections::HashMap;
use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use glam::{Affine2, Vec2, Vec3};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{MagFilter, WrappingMode};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use image::imageops::{self, FilterType};
use image::{ImageReader, RgbaImage};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::document::Document;
use super::primitive::NO_MATERIAL;
use super::{MAX_PICTURES, largest_picture_side};
use crate::constants::{WRAP_CLAMP, WRAP_MIRROR, WRAP_REPEAT};
use crate::formats::Notes;
use crate::formats::texture::LARGEST_READ_SIDE;
use crate::plan::{Mesh, MeshMaterial, MeshTexture};

/// A picture whose texels should show as squares is enlarged to this, since all are filtered alike.
const BLOCKY_SIDE: u32 = 512;

/// glTF's own, and what stands in for blending.
const USUAL_CUTOFF: f32 = 0.5;

/// What every use of a texture has, whatever it is used for.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextureUse {
    index: Index<json::Texture>,
    #[serde(default)]
    tex_coord: u32,
}

/// As `KHR_texture_transform` has it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: Vec2,
    rotation: f32,
    scale: Option<Vec2>,
    tex_coord: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
struct WantedPicture {
    image: Index<json::Image>,
    is_blocky: bool,
}

/// Reads the materials that the triangles use, and renumbers the triangles from the file's list to the mesh's.
pub fn add_those_in_use(mesh: &mut Mesh, document: &Document, notes: &mut Notes) -> Result<()> {
    let mut in_mesh = HashMap::new();
    let mut wanted = Vec::new();
    let mut has_blending = false;
    for triangle in &mut mesh.triangles {
        let in_file = triangle.material;
        triangle.material = *in_mesh.entry(in_file).or_insert(mesh.materials.len() as u32);
        let is_new = in_mesh.len() > mesh.materials.len();
        if !is_new {
            continue;
        }
        if in_file == NO_MATERIAL {
            // glTF's default is metal, but programs leave the material out of what they mean to be plain.
            mesh.materials.push(MeshMaterial::MATTE);
        } else {
            let source = document.get(Index::<json::Material>::new(in_file))?;
            has_blending |= source.alpha_mode == Checked::Valid(AlphaMode::Blend);
            mesh.materials.push(material_of(document, source, &mut wanted)?);
        }
    }
    if has_blending {
        notes.warn(format!(
            "{}: what it blends is drawn whole, or left out where its alpha is under a half",
            document.name
        ));
    }
    let side = largest_picture_side(wanted.len());
    // A few at a time, which bounds the memory of their files.
    for batch in wanted.chunks(rayon::current_num_threads().min(4)) {
        let files = batch.iter().map(|wanted| file_of(document, wanted.image, notes)).collect::<Result<Vec<_>>>()?;
        let decode = |(file, wanted): (&Vec<u8>, &WantedPicture)| {
            decode(file, side, wanted.is_blocky).with_context(|| format!("image {}", wanted.image))
        };
        mesh.pictures.extend(files.par_iter().zip(batch).map(decode).collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

/// Null if it is not there.
fn extension(owner: &impl Serialize, name: &str) -> serde_json::Value {
    serde_json::to_value(owner).unwrap_or_default()["extensions"][name].clone()
}

fn material_of(document: &Document, source: &json::Material, wanted: &mut Vec<WantedPicture>) -> Result<MeshMaterial> {
    let surface = &source.pbr_metallic_roughness;
    let strength = extension(source, "KHR_materials_emissive_strength")["emissiveStrength"].as_f64().unwrap_or(1.0);
    Ok(MeshMaterial {
        color: surface.base_color_factor.0.into(),
        emissive: Vec3::from(source.emissive_factor.0) * strength as f32,
        metal: surface.metallic_factor.0,
        roughness: surface.roughness_factor.0,
        normal_scale: source.normal_texture.as_ref().map_or(1.0, |texture| texture.scale),
        occlusion_strength: source.occlusion_texture.as_ref().map_or(1.0, |texture| texture.strength.0),
        cutoff: match source.alpha_mode {
            Checked::Valid(AlphaMode::Mask) => Some(source.alpha_cutoff.map_or(USUAL_CUTOFF, |cutoff| cutoff.0)),
            Checked::Valid(AlphaMode::Blend) => Some(USUAL_CUTOFF),
            _ => None,
        },
        is_double_sided: source.double_sided,
        is_unlit: !extension(source, "KHR_materials_unlit").is_null(),
        textures: [
            texture_of(document, &surface.base_color_texture, wanted)?,
            texture_of(document, &surface.metallic_roughness_texture, wanted)?,
            texture_of(document, &source.normal_texture, wanted)?,
            texture_of(document, &source.occlusion_texture, wanted)?,
            texture_of(document, &source.emissive_texture, wanted)?,
        ],
    })
}

fn texture_of(
    document: &Document,
    of_material: &Option<impl Serialize>,
    wanted: &mut Vec<WantedPicture>,
) -> Result<Option<MeshTexture>> {
    let Some(of_material) = of_material else { return Ok(None) };
    let TextureUse { index, tex_coord } = serde_json::from_value(serde_json::to_value(of_material)?)?;
    let transform: Option<TextureTransform> = serde_json::from_value(extension(of_material, "KHR_texture_transform"))?;
    let transform = transform.unwrap_or_default();
    let uv_set = transform.tex_coord.unwrap_or(tex_coord);
    ensure!(uv_set < 2, "it uses TEXCOORD_{uv_set}, and only the first two sets are read");

    let texture = document.get(index)?;
    let sampler = texture.sampler.map(|sampler| document.get(sampler)).transpose()?.cloned().unwrap_or_default();
    let as_webp: Option<Index<_>> = serde_json::from_value(extension(texture, "EXT_texture_webp")["source"].clone())?;
    let is_blocky = sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest));
    let own = WantedPicture { image: as_webp.unwrap_or(texture.source), is_blocky };
    let picture = wanted.iter().position(|&other| other == own).unwrap_or(wanted.len());
    if picture == wanted.len() {
        wanted.push(own);
    }
    ensure!(wanted.len() <= MAX_PICTURES, "it has over the limit of {MAX_PICTURES} pictures");

    let wrap = |mode| match mode {
        Checked::Valid(WrappingMode::ClampToEdge) => WRAP_CLAMP,
        Checked::Valid(WrappingMode::MirroredRepeat) => WRAP_MIRROR,
        _ => WRAP_REPEAT,
    };
    // With v running down the picture, glTF's anticlockwise is a negative angle.
    let scale = transform.scale.unwrap_or(Vec2::ONE);
    let transform = Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset);
    Ok(Some(MeshTexture { picture, uv_set, transform, wraps: [sampler.wrap_s, sampler.wrap_t].map(wrap) }))
}

fn file_of(document: &Document, index: Index<json::Image>, notes: &mut Notes) -> Result<Vec<u8>> {
    let image = document.get(index)?;
    match image.buffer_view {
        Some(view) => Ok(document.bytes_of(view)?.to_vec()),
        None => document.fetch(image.uri.as_ref().with_context(|| format!("image {index} has no data"))?, notes),
    }
}

fn decode(file: &[u8], largest_side: u32, is_blocky: bool) -> Result<RgbaImage> {
    let open = || ImageReader::new(Cursor::new(file)).with_guessed_format();
    let (columns, rows) = open()?.into_dimensions().context("it is no PNG, JPEG or WebP")?;
    ensure!(
        (1..=LARGEST_READ_SIDE).contains(&columns.max(rows)),
        "it is {columns} x {rows}, over the limit of {LARGEST_READ_SIDE} a side"
    );
    let picture = open()?.decode()?.into_rgba8();
    let fitted = |own: u32| if is_blocky { own * (BLOCKY_SIDE / own.max(1)).max(1) } else { own }.min(largest_side);
    let size = (fitted(columns), fitted(rows));
    let filter = if is_blocky { FilterType::Nearest } else { FilterType::Triangle };
    Ok(if size == (columns, rows) { picture } else { imageops::resize(&picture, size.0, size.1, filter) })
}
