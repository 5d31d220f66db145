//! `tharsis sweep`

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};

use super::timing::{TimingArguments, parse_repeats};
use crate::scene::{Scene, SceneSource};
use crate::support::{check_writable, refuse, write_file, write_json};
use crate::tools::bench::{Bench, Setting, Stopwatch, Sweep, Trace, plot};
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

pub fn run(arguments: &Arguments, out: &mut dyn Write) -> Result<()> {
    let timing = &arguments.timing;
    if arguments.svg.is_some() && timing.samples == 0 {
        refuse!("--svg plots time against error, which --samples 0 does not measure");
    }
    let combinations = combinations(&arguments.vary)?;
    let scenes = load_scenes(arguments, &combinations)?;
    for output in [&arguments.json, &arguments.csv, &arguments.svg, &timing.trace].into_iter().flatten() {
        check_writable(output, arguments.scene.file.iter().chain(scenes.iter().flat_map(Scene::files)))?;
    }
    let worlds = open_worlds(scenes)?;
    let mut stopwatch = timing.open_stopwatch(&worlds[0].scene)?;
    let mut benches = timing.benches(worlds, arguments.repeat, &stopwatch.gpu)?;
    take_turns(&mut benches, arguments.repeat, &mut stopwatch)?;

    let mut results = Vec::new();
    for (settings, bench) in combinations.into_iter().zip(benches) {
        let (report, _) = bench.finish()?;
        results.push((settings.iter().map(Setting::published).collect::<Result<_>>()?, report));
    }
    let sweep = Sweep::new(results);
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
    sweep.print(out)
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

/// The scene of each combination. All are checked before any is timed.
fn load_scenes(arguments: &Arguments, combinations: &[Vec<Setting>]) -> Result<Vec<Scene>> {
    let mut scenes = Vec::new();
    for settings in combinations {
        let assignments: Vec<String> = settings.iter().map(Setting::assignment).collect();
        let mut source = arguments.scene.clone();
        source.overrides.extend(assignments.iter().cloned());
        scenes.push(source.load().with_context(|| format!("with {}", assignments.join(" ")))?);
    }
    let first = &scenes[0];
    for scene in &scenes {
        if scene.gpu.device != first.gpu.device || scene.gpu.validation != first.gpu.validation {
            refuse!("a sweep opens one GPU, so gpu.device and gpu.validation cannot vary; use `bench` and `compare`");
        }
        let needs_another_window = scene.window != first.window || scene.gpu.present_mode != first.gpu.present_mode;
        if arguments.timing.window && needs_another_window {
            refuse!(
                "a sweep opens one window, so [window] and gpu.present_mode cannot vary; use `bench` and `compare`"
            );
        }
    }
    Ok(scenes)
}

/// Scenes of the same terrain share it.
fn open_worlds(scenes: Vec<Scene>) -> Result<Vec<World>> {
    let mut worlds: Vec<World> = Vec::new();
    for scene in scenes {
        let is_alike = |world: &&World| world.scene.terrain == scene.terrain && world.scene.needs_same_engine(&scene);
        let world = match worlds.iter().find(is_alike) {
            Some(alike) => alike.with_scene(scene),
            None => World::open(scene)?,
        };
        world.check_against_terrain()?;
        worlds.push(world);
    }
    Ok(worlds)
}

/// Rounds go forwards and backwards in turn, so that a GPU that slows as it warms favours no combination.
fn take_turns(benches: &mut [Bench], rounds: usize, stopwatch: &mut Stopwatch) -> Result<()> {
    for bench in benches.iter_mut() {
        bench.time_first_frame(stopwatch, Instant::now())?;
    }
    let progress = indicatif::ProgressBar::new((rounds * benches.len()) as u64);
    let mut order: Vec<usize> = (0..benches.len()).collect();
    for _ in 0..rounds {
        for &index in &order {
            benches[index].time_a_run(stopwatch)?;
            progress.inc(1);
        }
        order.reverse();
    }
    progress.finish_and_clear();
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
