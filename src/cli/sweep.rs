//! `tharsis sweep`

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::timing::{TimingArguments, parse_repeats};
use crate::Error;
use crate::scene::{Scene, SceneSource, TerrainSettings};
use crate::support::{Progress, check_writable, refuse, write_file, write_json};
use crate::tools::bench::{Bench, Outcome, Report, Setting, Stopwatch, Sweep, Trace, plot};
use crate::world::World;

const MAX_COMBINATIONS: usize = 256;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: SceneSource,
    /// A scene key, and the values to try for it
    #[arg(long, value_name = "KEY=A,B,...", required = true, value_parser = parse_choices)]
    vary: Vec<Choices>,
    /// Write every combination's figures and report
    #[arg(long, value_name = "OUT")]
    json: Option<PathBuf>,
    /// Write a row for each combination
    #[arg(long, value_name = "OUT")]
    csv: Option<PathBuf>,
    /// Plot time against error
    #[arg(long, value_name = "OUT.svg")]
    svg: Option<PathBuf>,
    /// Run each combination this many times, taking turns
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = parse_repeats())]
    repeat: usize,
    #[command(flatten)]
    timing: TimingArguments,
}

/// The values to try for one key.
#[derive(Clone)]
struct Choices {
    key: String,
    values: Vec<String>,
}

fn parse_choices(text: &str) -> Result<Choices, &'static str> {
    const EXPECTED: &str = "expected a key and its values, as in lod.grid=16,32,64";
    let (key, list) = text.split_once('=').ok_or(EXPECTED)?;
    let values = split_at_outer_commas(list);
    if values.iter().any(String::is_empty) {
        return Err(EXPECTED);
    }
    Ok(Choices { key: key.trim().to_owned(), values })
}

/// A comma within brackets or quotes belongs to its value.
fn split_at_outer_commas(list: &str) -> Vec<String> {
    let mut values = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut open_quote = None;
    for (index, letter) in list.char_indices() {
        match (open_quote, letter) {
            (Some(quote), _) if letter == quote => open_quote = None,
            (None, '"' | '\'') => open_quote = Some(letter),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth -= 1,
            (None, ',') if depth == 0 => {
                values.push(list[start..index].trim().to_owned());
                start = index + 1;
            }
            _ => {}
        }
    }
    values.push(list[start..].trim().to_owned());
    values
}

/// One combination, as far as it has come. An error ends it, and no other.
struct Trial {
    settings: Vec<Setting>,
    scene: Result<Scene, Error>,
    bench: Option<Bench>,
    report: Option<Report>,
}

/// The terrain that was used last. Only one is open at a time, so memory does not grow with the combinations.
#[derive(Default)]
struct OpenTerrain(Option<(Scene, World)>);

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let timing = &arguments.timing;
    if arguments.svg.is_some() && timing.samples == Some(0) {
        refuse!("--svg plots time against error, which --samples 0 does not measure");
    }
    let trial = |settings: Vec<Setting>| {
        let mut source = arguments.scene.clone();
        source.overrides.extend(settings.iter().map(Setting::assignment));
        Trial { settings, scene: source.load().map_err(Error::from), bench: None, report: None }
    };
    let mut trials: Vec<Trial> = combinations(&arguments.vary)?.into_iter().map(trial).collect();
    let scenes = scenes_left(&trials)?;
    check_one_gpu(&scenes, timing.window)?;
    for output in [&arguments.json, &arguments.csv, &arguments.svg, &timing.trace].into_iter().flatten() {
        check_writable(output, arguments.scene.file.iter().chain(scenes.iter().flat_map(|scene| scene.files())))?;
    }
    let mut stopwatch = timing.open_stopwatch(scenes[0])?;
    take_turns(&mut trials, arguments, &mut stopwatch)?;
    scenes_left(&trials)?;

    // A failure that is not the settings' own may be the product's or the machine's.
    let is_unsound = |trial: &&Trial| trial.scene.as_ref().is_err_and(|error| !matches!(error, Error::Input(_)));
    let failures = trials.iter().filter(is_unsound).count();
    let outcome = |Trial { settings, scene, report, .. }: Trial| Outcome {
        settings: settings.iter().map(Setting::published).collect(),
        report: scene.map(|_| report.expect("each trial that is left has finished")).map_err(|error| error.to_string()),
    };
    let sweep = Sweep::new(trials.into_iter().map(outcome).collect());
    for warning in &sweep.warnings {
        tracing::warn!("{warning}");
    }
    if let Some(path) = &arguments.json {
        write_json(path, &sweep)?;
    }
    if let Some(path) = &arguments.csv {
        sweep.write_csv(path)?;
    }
    if let Some(path) = &arguments.svg {
        write_file(path, |file| Ok(file.write_all(plot::trade_offs(&sweep).as_bytes())?))?;
    }
    stopwatch.trace.map_or(Ok(()), Trace::write)?;
    sweep.print(out)?;
    ensure!(failures == 0, "{failures} of the combinations failed");
    Ok(())
}

/// Every way to pick one value for each key. The last key changes fastest.
fn combinations(all_choices: &[Choices]) -> Result<Vec<Vec<Setting>>> {
    let mut combinations = vec![Vec::new()];
    for Choices { key, values } in all_choices {
        if all_choices.iter().filter(|choices| choices.key == *key).count() > 1 {
            refuse!("{key} is varied twice; list all its values in one --vary");
        }
        if combinations.len() * values.len() > MAX_COMBINATIONS {
            refuse!("that makes over {MAX_COMBINATIONS} combinations; vary fewer keys or values");
        }
        let mut longer = Vec::new();
        for combination in &combinations {
            let settings = values.iter().map(|value| Setting { key: key.clone(), value: value.clone() });
            longer.extend(settings.map(|setting| [&combination[..], &[setting]].concat()));
        }
        combinations = longer;
    }
    Ok(combinations)
}

/// Those of the trials that have not ended. If there are none, it is the first one's error.
fn scenes_left(trials: &[Trial]) -> Result<Vec<&Scene>> {
    let scenes: Vec<&Scene> = trials.iter().filter_map(|trial| trial.scene.as_ref().ok()).collect();
    match &trials[0].scene {
        Err(error) if scenes.is_empty() => Err(error.clone().into()),
        _ => Ok(scenes),
    }
}

fn check_one_gpu(scenes: &[&Scene], is_in_a_window: bool) -> Result<()> {
    let first = scenes[0];
    for scene in scenes {
        if scene.gpu.device != first.gpu.device || scene.gpu.validation != first.gpu.validation {
            refuse!("a sweep opens one GPU, so gpu.device and gpu.validation cannot vary; use `bench` and `compare`");
        }
        let needs_another_window = scene.window != first.window || scene.gpu.present_mode != first.gpu.present_mode;
        if is_in_a_window && needs_another_window {
            refuse!(
                "a sweep opens one window, so [window] and gpu.present_mode cannot vary; use `bench` and `compare`"
            );
        }
    }
    Ok(())
}

/// Whether a world that was opened for one can serve the other.
fn have_one_terrain(one: &Scene, other: &Scene) -> bool {
    let shaping = |scene: &Scene| TerrainSettings { exaggeration: 1.0, ..scene.terrain.clone() };
    let fetching = |scene: &Scene| (scene.streaming.disk_mb, scene.streaming.offline, scene.streaming.timeout_seconds);
    shaping(one) == shaping(other) && fetching(one) == fetching(other) && one.has_same_contents(other)
}

impl OpenTerrain {
    fn world_of(&mut self, scene: &Scene) -> Result<World> {
        // The old one goes before the new one is opened.
        self.0.take_if(|(opened_for, _)| !have_one_terrain(opened_for, scene));
        let (_, world) = match &mut self.0 {
            Some(open) => open,
            none => none.insert((scene.clone(), World::open(scene.clone())?)),
        };
        world.with_given_scene(scene)
    }
}

impl Trial {
    /// Does nothing once it has ended.
    fn step(&mut self, terrain: &mut OpenTerrain, step: impl FnOnce(&mut Self, &World) -> Result<()>) {
        let Ok(scene) = &self.scene else { return };
        if let Err(error) = terrain.world_of(scene).and_then(|world| step(self, &world)) {
            self.scene = Err(error.into());
            self.bench = None;
        }
    }

    fn bench(&mut self) -> &mut Bench {
        self.bench.as_mut().expect("the first step makes it")
    }
}

/// Rounds go forwards and backwards in turn, so that a GPU that slows as it warms favours no combination.
fn take_turns(trials: &mut [Trial], arguments: &Arguments, stopwatch: &mut Stopwatch) -> Result<()> {
    let first_alike = |trial: &Trial| {
        let scene = trial.scene.as_ref().ok()?;
        trials.iter().position(|other| other.scene.as_ref().is_ok_and(|other| have_one_terrain(scene, other)))
    };
    let mut order: Vec<usize> = (0..trials.len()).collect();
    order.sort_by_cached_key(|&index| first_alike(&trials[index]));

    let terrain = &mut OpenTerrain::default();
    let mut frames = 0;
    for &index in &order {
        trials[index].step(terrain, |trial, world| {
            let bench = trial.bench.insert(arguments.timing.bench(world, &stopwatch.gpu)?);
            frames += bench.frames_per_run(world) * arguments.repeat;
            bench.time_first_frame(world, stopwatch, Instant::now())
        });
    }
    arguments.timing.check_length(frames)?;

    let progress = Progress::new("sweeping");
    progress.add_work(((arguments.repeat + 1) * trials.len()) as u64);
    for _ in 0..arguments.repeat {
        order.reverse();
        for &index in &order {
            trials[index].step(terrain, |trial, world| trial.bench().time_a_run(world, stopwatch));
            progress.advance(1)?;
        }
    }
    for &index in order.iter().rev() {
        trials[index].step(terrain, |trial, world| {
            let (report, _) = trial.bench.take().expect("the first step makes it").finish(world)?;
            trial.report = Some(Report { worst_frames: Vec::new(), earlier_arrivals: Default::default(), ..report });
            Ok(())
        });
        progress.advance(1)?;
    }
    progress.finish();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_outer_commas_part_values() {
        assert_eq!(split_at_outer_commas("a, [1,2],'x,y',{b=1,c=\"]\"}"), ["a", "[1,2]", "'x,y'", "{b=1,c=\"]\"}"]);
    }
}
