//! A scratch folder to run tharsis in, generated terrain, and a camera that shares no code with the product.

mod desktop;
mod frame;
mod grid;
mod server;

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use desktop::Desktop;
pub use frame::{Camera, Frame};
pub use grid::{Grid, Random, letter_f};
use serde_json::Value;
pub use server::{Reply, Request, Server};

/// Spares `bench` the many frames in which each sample's light and antialiasing settle.
pub const NO_HISTORY: &str = "--set gpu.keep_light=false --set view.antialiasing=none";

const CHECKED: &str = "--set gpu.validation=true --set view.samples=1";

const PATIENCE: Duration = Duration::from_secs(240);

/// Kept when its test fails, so that the pictures can be looked at.
pub struct Lab(tempfile::TempDir);

/// How a process ended, and what it wrote.
pub struct Outcome {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

pub struct Judged {
    /// The greatest p99 error of any frame.
    pub worst_px: f64,
    /// Of all frames together.
    pub holes: u64,
}

impl Drop for Lab {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            eprintln!("this test's files are in {}", self.0.path().display());
        }
    }
}

impl Lab {
    /// Its cache holds the built-in Mars, which is imported once for all tests.
    pub fn new() -> Self {
        static IMPORT: std::sync::LazyLock<(String, Vec<u8>, std::time::SystemTime)> = std::sync::LazyLock::new(|| {
            let lab = Lab::with_no_cache();
            lab.ok("tharsis info");
            let name = format!("cache/tharsis/{}", lab.files("cache/tharsis")[0]);
            (name.clone(), lab.read(&name), lab.path(&name).metadata().unwrap().modified().unwrap())
        });
        let (name, bytes, modified) = &*IMPORT;
        let lab = Self::with_no_cache();
        std::fs::create_dir_all(lab.path("cache/tharsis")).unwrap();
        lab.write(name, bytes);
        // With another time, the store would count as written to.
        std::fs::File::options().write(true).open(lab.path(name)).unwrap().set_modified(*modified).unwrap();
        lab
    }

    pub fn with_no_cache() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = std::fs::read_dir(self.path(folder))
            .unwrap()
            .map(|file| file.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// A command line, in which the word `tharsis` is the binary under test.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap().into_iter();
        let mut words =
            words.map(|word| if word == "tharsis" { env!("CARGO_BIN_EXE_tharsis").to_owned() } else { word });
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.0.path()).env("XDG_CACHE_HOME", self.path("cache"));
        // Compiling shaders would take most of each run, so the driver's cache of them is shared.
        command.env("MESA_SHADER_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/shader-cache"));
        // No test may reach the real services.
        command.env("THARSIS_MIRROR", "http://127.0.0.1:0").env("NO_PROXY", "127.0.0.1");
        command.env("XDG_RUNTIME_DIR", self.0.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn start(&self, command: &mut Command) -> Running {
        let out = tempfile::NamedTempFile::new().unwrap();
        let err = tempfile::NamedTempFile::new().unwrap();
        let child = command.stdin(Stdio::null()).stdout(out.reopen().unwrap()).stderr(err.reopen().unwrap()).spawn();
        Running {
            child: child.unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/setup test")),
            out,
            err,
        }
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.start(&mut self.command(line)).finish()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Outcome {
        self.run(line).succeeded()
    }

    /// Expects exit status 2 and a message with all of `words`.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        self.run(line).failed(2, words);
    }

    #[track_caller]
    pub fn info(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("tharsis info {arguments} --json")).out).unwrap()
    }

    /// Those of `info`, a line each.
    #[track_caller]
    pub fn warnings(&self, arguments: &str) -> String {
        let info = self.info(arguments);
        let warnings = info["warnings"].as_array().unwrap();
        warnings.iter().map(|warning| warning.as_str().unwrap()).collect::<Vec<_>>().join("\n")
    }

    /// NaN for `nodata`.
    #[track_caller]
    pub fn probe(&self, arguments: &str, points: &[[f64; 2]]) -> Vec<f64> {
        let points: String = points.iter().map(|[x, y]| format!(" --at {x},{y}")).collect();
        let out = self.ok(&format!("tharsis probe {arguments}{points}")).out;
        out.lines().map(|line| if line == "nodata" { f64::NAN } else { line.parse().unwrap() }).collect()
    }

    /// What `tharsis export` writes to `out.tif`.
    #[cfg(feature = "gdal")]
    #[track_caller]
    pub fn export(&self, arguments: &str) -> Grid {
        self.ok(&format!("tharsis export {arguments} -o out.tif"));
        Grid::read(self, "out.tif")
    }

    /// Draws under the validation layer, which fails the run on any message. It takes one sample a pixel, unless the
    /// `arguments` ask for more.
    #[track_caller]
    pub fn render(&self, arguments: &str) -> Frame {
        self.ok(&format!("tharsis render {CHECKED} {arguments} -o frame.png --depth frame.npy"));
        Frame::read(&self.path("frame.png"), Some(&self.path("frame.npy")))
    }

    /// For tests of something else, since shadows take most of the time in which the driver compiles a new shader.
    #[track_caller]
    pub fn render_unshadowed(&self, arguments: &str) -> Frame {
        self.render(&format!("--set view.shadows=false {arguments}"))
    }

    /// As [`Self::render`] from each camera. It is one process, since the driver's compiling takes most of a run.
    #[track_caller]
    pub fn render_each(&self, arguments: &str, cameras: &[Camera]) -> Vec<Frame> {
        let row = |Camera { position, heading, pitch, .. }: &Camera| {
            format!("{:?},{:?},{:?},{heading:?},{pitch:?},0\n", position.x, position.y, position.z)
        };
        self.write("poses.csv", "x,y,z,heading,pitch,roll\n".to_owned() + &cameras.iter().map(row).collect::<String>());
        self.ok(&format!("tharsis render {CHECKED} {arguments} --poses poses.csv --frames frames --channels depth"));
        let path = |index: usize, ending: &str| self.path(&format!("frames/{index:05}.{ending}"));
        let read = |index| Frame::read(&path(index, "png"), Some(&path(index, "depth.npy")));
        let frames = (0..cameras.len()).map(read).collect();
        std::fs::remove_dir_all(self.path("frames")).unwrap();
        frames
    }

    /// Has `bench` score a frame from every one of the cameras.
    #[track_caller]
    pub fn judge(&self, arguments: &str, cameras: &[Camera]) -> Judged {
        let options =
            "--set view.mode=lambert --set gpu.validation=true --still 1 --warmup 0 --samples 1000 --json judged.json";
        self.ok(&format!("tharsis bench {arguments} {} {options}", Camera::path(cameras)));
        let samples = self.json("judged.json")["samples"].as_array().unwrap().clone();
        assert_eq!(samples.len(), cameras.len());
        let worst_px = samples.iter().filter_map(|sample| sample["p99_px"].as_f64()).reduce(f64::max).unwrap();
        let holes = samples.iter().map(|sample| sample["holes"].as_u64().unwrap()).sum();
        Judged { worst_px, holes }
    }
}

/// A process that is killed when it is dropped.
pub struct Running {
    pub child: Child,
    out: tempfile::NamedTempFile,
    err: tempfile::NamedTempFile,
}

impl Running {
    pub fn out(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.out).unwrap()).into_owned()
    }

    pub fn err(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.err).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_for(&mut self, words: &str) {
        wait_until(words, || self.err().contains(words) || self.child.try_wait().unwrap().is_some());
        assert!(self.err().contains(words), "it ended without {words:?}: {}", self.err());
    }

    pub fn signal(&self, name: &str) {
        Command::new("sh").args(["-c", "kill -s $0 $1", name, &self.child.id().to_string()]).status().unwrap();
    }

    pub fn finish(mut self) -> Outcome {
        wait_until("the process to end", || self.child.try_wait().unwrap().is_some());
        Outcome { status: self.child.wait().unwrap().code(), out: self.out(), err: self.err() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn failed(&self, status: i32, words: &[&str]) {
        assert!(
            self.status == Some(status) && !self.err.contains("panicked"),
            "status {:?}: {}{}",
            self.status,
            self.out,
            self.err
        );
        assert_has(&self.err, words);
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in: {text}");
    }
}

/// NaN matches only NaN.
#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near =
        |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance || found.is_nan() && expected.is_nan();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(near),
        "{found:?} is not within {tolerance} of {expected:?}"
    );
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// The numbers under a title of a CSV table that has no quotes. NaN for an empty cell.
#[track_caller]
pub fn column_of(table: &str, title: &str) -> Vec<f64> {
    let column = table.lines().next().unwrap().split(',').position(|each| each == title).unwrap();
    table.lines().skip(1).map(|line| line.split(',').nth(column).unwrap().parse().unwrap_or(f64::NAN)).collect()
}
