//! The tile store: one SQLite file, laid out as `docs/store-format.md` says.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use glam::UVec2;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row, params};

use super::codec::TILE_SIZE;
use super::{Manifest, codec};
use crate::geo::Node;
use crate::support::{ReadingFile, bad_input, is_bad_input, lock, refuse};
use crate::terrain::MAX_TILE_LEVEL;

const NEWEST_FORMAT: i32 = 3;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"THRS");
const WRITE_FAILED: &str = "cannot write the tile store; is the disk full?";

const SCHEMA: &str = "
    CREATE TABLE manifest (json TEXT NOT NULL);
    CREATE TABLE heights (
        level INTEGER NOT NULL, face INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,
        min_m REAL NOT NULL, max_m REAL NOT NULL, lowest_code INTEGER NOT NULL,
        coverage BLOB, png BLOB NOT NULL, PRIMARY KEY (level, face, x, y));
    CREATE TABLE colors (
        level INTEGER NOT NULL, face INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,
        png BLOB NOT NULL, PRIMARY KEY (level, face, x, y));
    CREATE TABLE crests (
        level INTEGER NOT NULL, face INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL, png BLOB NOT NULL,
        PRIMARY KEY (level, face, x, y));
    CREATE TABLE layers (
        layer INTEGER NOT NULL, level INTEGER NOT NULL, face INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,
        png BLOB, PRIMARY KEY (layer, level, face, x, y));
    CREATE TABLE samples (
        raster INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL,
        step_m REAL NOT NULL, lowest_code INTEGER NOT NULL, voids BLOB, png BLOB, PRIMARY KEY (raster, x, y));";

/// A block of a raster's measured samples, as it is stored.
#[derive(Default)]
pub struct SampleRow {
    pub step_m: f64,
    pub lowest_code: i32,
    /// Marks the samples that were not measured; absent where all were.
    pub voids: Option<Vec<u8>>,
    /// Absent where the height tiles have the same samples.
    pub png: Option<Vec<u8>>,
}

/// A height tile as it is stored.
pub struct HeightRow {
    pub bounds_m: [f32; 2],
    pub lowest_code: i32,
    /// How much of each sample is this level's own data; absent where all of it is.
    pub coverage: Option<Vec<u8>>,
    pub png: Vec<u8>,
}

impl HeightRow {
    /// Heights in metres, and the coverage.
    pub fn decode(&self, origin_m: f64, step_m: f64) -> Result<(Vec<f32>, Option<Vec<u8>>)> {
        let coverage = self.coverage.as_deref().map(|png| codec::decode_coverage(png, TILE_SIZE)).transpose()?;
        Ok((codec::decode_heights(&self.png, TILE_SIZE, origin_m, step_m, self.lowest_code)?, coverage))
    }
}

/// The tile tables. Threads take turns to read bytes, and decode them side by side.
pub struct Tables(Mutex<Connection>);

impl Tables {
    pub fn heights(&self, node: Node) -> Result<Option<HeightRow>> {
        let sql = "SELECT min_m, max_m, lowest_code, coverage, png FROM heights \
                   WHERE level = ? AND face = ? AND x = ? AND y = ?";
        self.row(sql, node, |row| {
            let bounds_m = [row.get(0)?, row.get(1)?];
            Ok(HeightRow { bounds_m, lowest_code: row.get(2)?, coverage: row.get(3)?, png: row.get(4)? })
        })
    }

    pub fn color(&self, node: Node) -> Result<Option<Vec<u8>>> {
        self.row("SELECT png FROM colors WHERE level = ? AND face = ? AND x = ? AND y = ?", node, |row| row.get(0))
    }

    /// Only a store that has the table may be asked.
    pub fn crests(&self, node: Node) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT png FROM crests WHERE level = ? AND face = ? AND x = ? AND y = ?";
        let png: Option<Vec<u8>> = self.row(sql, node, |row| row.get(0))?;
        png.map(|png| codec::decode_coverage(&png, TILE_SIZE)).transpose()
    }

    /// The outer `None` is a tile that was not saved, and the inner one a tile that is all transparent.
    pub fn layer(&self, layer: usize, node: Node) -> Result<Option<Option<Vec<u8>>>> {
        let sql =
            format!("SELECT png FROM layers WHERE layer = {layer} AND level = ? AND face = ? AND x = ? AND y = ?");
        self.row(&sql, node, |row| row.get(0))
    }

    pub fn samples(&self, raster: usize, block: UVec2) -> Result<Option<SampleRow>> {
        let sql = "SELECT step_m, lowest_code, voids, png FROM samples WHERE raster = ? AND x = ? AND y = ?";
        let read = |row: &Row| {
            Ok(SampleRow { step_m: row.get(0)?, lowest_code: row.get(1)?, voids: row.get(2)?, png: row.get(3)? })
        };
        let key = params![raster as i64, block.x, block.y];
        Ok(lock(&self.0).prepare_cached(sql)?.query_row(key, read).optional()?)
    }

    fn count(&self, table: &str) -> Result<u64> {
        Ok(lock(&self.0).query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, i64>(0))? as u64)
    }

    fn row<T>(&self, sql: &str, node: Node, read: impl FnOnce(&Row) -> rusqlite::Result<T>) -> Result<Option<T>> {
        let key = params![node.level, node.face, node.x, node.y];
        Ok(lock(&self.0).prepare_cached(sql)?.query_row(key, read).optional()?)
    }

    fn nodes(&self, sql: &str) -> Result<Vec<Node>> {
        let connection = lock(&self.0);
        let mut statement = connection.prepare(sql)?;
        let node_of = |row: &Row| Ok(Node { level: row.get(0)?, face: row.get(1)?, x: row.get(2)?, y: row.get(3)? });
        let rows = statement.query_map([], node_of)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

/// A finished store, open for reading.
pub struct Store {
    pub manifest: Manifest,
    /// What messages call it.
    pub name: String,
    pub tables: Tables,
    /// Height tiles deeper than the base level.
    pub overlay_tiles: Vec<Node>,
    pub color_tiles: Vec<Node>,
    /// The tiles that any layer has.
    pub layer_tiles: Vec<Node>,
    pub has_crests: bool,
    /// Its file, if that lies in the cache and so can be made again.
    pub cached_at: Option<PathBuf>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        std::fs::File::open(path).reading(path)?;
        // An absolute path cannot be taken for a `file:` URI.
        let connection = Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_ONLY);
        let name = path.display().to_string();
        match Self::read(connection.reading(path)?, name.clone()) {
            Err(error) if !is_bad_input(&error) => {
                refuse!("{name} is not a whole tile store ({error}); import its source again")
            }
            outcome => outcome,
        }
    }

    fn read(connection: Connection, name: String) -> Result<Self> {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
        ensure!(pragma("application_id")? == APPLICATION_ID, "it was not finished by `tharsis import`");
        let version = pragma("user_version")?;
        if version > NEWEST_FORMAT {
            refuse!("{name} has store format {version}, and this tharsis reads up to {NEWEST_FORMAT}; upgrade tharsis");
        }
        // A view in place of a table could run for ever.
        let views: i64 =
            connection.query_row("SELECT count(*) FROM sqlite_schema WHERE type = 'view'", [], |row| row.get(0))?;
        ensure!(views == 0, "it holds views");
        let json: String = connection.query_row("SELECT json FROM manifest", [], |row| row.get(0))?;
        let manifest: Manifest = serde_json::from_str(&json)?;
        manifest.check()?;

        let has_crest_table = connection.table_exists(None, "crests")?;
        let tables = Tables(Mutex::new(connection));
        let has_crests = has_crest_table && tables.count("crests")? > 0;
        let overlay_tiles =
            tables.nodes(&format!("SELECT level, face, x, y FROM heights WHERE level > {}", manifest.base_level))?;
        let color_tiles = tables.nodes("SELECT level, face, x, y FROM colors")?;
        let mut layer_tiles = Vec::new();
        if version >= 3 {
            layer_tiles = tables.nodes("SELECT level, face, x, y FROM layers")?;
            let tiles = manifest.layers.iter().map(|layer| layer.tile_count).sum::<u64>();
            let blocks = manifest.rasters.iter().map(|raster| raster.blocks).fold(0, u64::saturating_add);
            ensure!(layer_tiles.len() as u64 == tiles, "it has lost tiles of its layers");
            ensure!(tables.count("samples")? == blocks, "it has lost measured samples");
        }
        let faces = manifest.shape.roots().count();
        let fits = |node: &Node| {
            node.level <= MAX_TILE_LEVEL && usize::from(node.face) < faces && manifest.shape.contains(*node)
        };
        ensure!(
            overlay_tiles.iter().chain(&color_tiles).chain(&layer_tiles).all(fits),
            "it has tiles outside the terrain"
        );
        ensure!(
            overlay_tiles.iter().all(|node| node.level <= manifest.deepest_level()),
            "it has tiles below its levels"
        );
        let overlay_levels = manifest.levels.iter().skip(usize::from(manifest.base_level) + 1);
        let expected = overlay_levels.map(|level| level.tiles).fold(0, u64::saturating_add);
        let lost = expected.saturating_sub(overlay_tiles.len() as u64);
        ensure!(lost == 0, "it has lost {lost} overlay tiles");
        Ok(Self { manifest, name, tables, overlay_tiles, color_tiles, layer_tiles, has_crests, cached_at: None })
    }

    /// The error for a tile that cannot be read. A cached store is deleted, so that it is made again.
    pub fn report_damage(&self, node: Node, error: &anyhow::Error) -> anyhow::Error {
        let mut remedy = "import its source again";
        if let Some(path) = &self.cached_at {
            // An earlier tile may have seen to that.
            std::fs::remove_file(path).ok();
            remedy = "run tharsis again, and it makes the store anew";
        }
        bad_input!("the tile at {node} in {} is damaged: {error}; {remedy}", self.name)
    }
}

/// A store being written. Its tiles can be read back meanwhile.
pub struct StoreWriter {
    pub tables: Tables,
}

impl StoreWriter {
    /// Writes into the empty file at `path`, or with `None` into memory.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let connection = match path {
            Some(path) => Connection::open(std::path::absolute(path)?)?,
            None => Connection::open_in_memory()?,
        };
        // The file gets its name only once it is whole, so it needs no journal. Larger pages would waste
        // more beside each tile.
        connection
            .execute_batch("PRAGMA page_size = 4096; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;")?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self { tables: Tables(Mutex::new(connection)) })
    }

    pub fn put_heights(&self, node: Node, row: &HeightRow) -> Result<()> {
        let HeightRow { bounds_m: [min_m, max_m], lowest_code, coverage, png } = row;
        let values = params![node.level, node.face, node.x, node.y, min_m, max_m, lowest_code, coverage, png];
        self.put("INSERT INTO heights VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
    }

    pub fn put_color(&self, node: Node, png: &[u8]) -> Result<()> {
        self.put("INSERT INTO colors VALUES (?, ?, ?, ?, ?)", params![node.level, node.face, node.x, node.y, png])
    }

    pub fn put_crests(&self, node: Node, png: &[u8]) -> Result<()> {
        self.put("INSERT INTO crests VALUES (?, ?, ?, ?, ?)", params![node.level, node.face, node.x, node.y, png])
    }

    /// `png` is `None` for a tile that is all transparent.
    pub fn put_layer(&self, layer: usize, node: Node, png: Option<Vec<u8>>) -> Result<()> {
        let values = params![layer as i64, node.level, node.face, node.x, node.y, png];
        self.put("INSERT INTO layers VALUES (?, ?, ?, ?, ?, ?)", values)
    }

    pub fn put_samples(&self, raster: usize, block: UVec2, row: &SampleRow) -> Result<()> {
        let values = params![raster as i64, block.x, block.y, row.step_m, row.lowest_code, row.voids, row.png];
        self.put("INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    }

    fn put(&self, sql: &str, values: &[&dyn rusqlite::ToSql]) -> Result<()> {
        lock(&self.tables.0).prepare_cached(sql)?.execute(values).context(WRITE_FAILED)?;
        Ok(())
    }

    /// Marks the store as whole.
    pub fn finish(self, manifest: &Manifest, name: String) -> Result<Store> {
        self.put("INSERT INTO manifest VALUES (?)", params![serde_json::to_string(manifest)?])?;
        let connection = self.tables.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        // A second transaction, so that the mark reaches the file after every tile.
        let mark = format!("COMMIT; PRAGMA user_version = {NEWEST_FORMAT}; PRAGMA application_id = {APPLICATION_ID};");
        connection.execute_batch(&mark).context(WRITE_FAILED)?;
        Store::read(connection, name)
    }
}
