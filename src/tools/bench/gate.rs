//! Holds a report against its baseline, and says what has regressed.

use anyhow::Result;
use serde::Serialize;

use super::compare::{Named, measures_of};
use super::pixels::changed_share;
use super::slowdown::{MEAN, Measure, STATISTICS, Slowdown};
use super::{Report, differences};
use crate::support::refuse;

/// Each limit is a percentage. If any is set, a report with more holes than its baseline fails too.
pub struct Gate {
    pub most_slowdown: Option<f64>,
    /// The times that `most_slowdown` limits, as `--gate-on` names them.
    pub times: Vec<String>,
    pub most_error_gain: Option<f64>,
    pub most_changed_pixels: Option<f64>,
    pub allows_unlike: bool,
}

/// All that `compare --json` says of one report beside its baseline.
#[derive(Serialize)]
pub struct Verdict {
    baseline: String,
    report: String,
    /// Why their times may not compare.
    unlike: Vec<String>,
    times: Vec<Time>,
    /// These two are the baseline's, and then the report's.
    p99_error_px: [Option<f64>; 2],
    holes: [Option<usize>; 2],
    changed_pixel_share: Option<f64>,
    pub regressions: Vec<String>,
}

#[derive(Serialize)]
struct Time {
    name: String,
    ms: [Option<f64>; 2],
    slowdown: Option<Slowdown>,
}

impl Gate {
    pub fn is_on(&self) -> bool {
        self.most_slowdown.or(self.most_error_gain).or(self.most_changed_pixels).is_some()
    }

    /// Refuses what it cannot judge. Regressions call the other report `called`.
    pub fn judge(&self, baseline: &Named, other: &Named, called: &str) -> Result<Verdict> {
        let reports = [&baseline.report, &other.report];
        let in_work = differences::in_work(reports[0], reports[1]);
        let unlike = [in_work.clone(), differences::in_conditions(reports[0], reports[1])].concat();
        let causes = if self.most_slowdown.is_some() { &unlike } else { &in_work };
        if self.is_on() && !self.allows_unlike && !causes.is_empty() {
            refuse!(
                "{} and {} differ in {}, so they do not compare; run both alike, or pass --allow-unlike",
                baseline.name,
                other.name,
                causes.join(", ")
            );
        }
        let mut regressions = self.slowdowns(reports)?;
        regressions.extend(self.error_gain([baseline, other])?);
        regressions.extend(self.changed_pixels([baseline, other])?);
        let holes = reports.map(Report::holes);
        if self.is_on() && matches!(holes, [Some(before), Some(after)] if after > before) {
            regressions.push("has more holes".to_owned());
        }
        let time = |measure: Measure| Time {
            name: measure.name(),
            ms: reports.map(|report| measure.ms_in(&report.timings)),
            slowdown: Slowdown::between(reports[0], reports[1], &measure),
        };
        Ok(Verdict {
            baseline: baseline.name.clone(),
            report: other.name.clone(),
            unlike,
            times: measures_of(&reports, &STATISTICS, &STATISTICS).into_iter().map(time).collect(),
            p99_error_px: reports.map(Report::mesh_error_px),
            holes,
            changed_pixel_share: changed_share(reports[0], reports[1]),
            regressions: regressions.into_iter().map(|text| format!("{called} {text}")).collect(),
        })
    }

    fn slowdowns(&self, [baseline, other]: [&Report; 2]) -> Result<Vec<String>> {
        let mut found = Vec::new();
        let Some(percent) = self.most_slowdown else { return Ok(found) };
        for name in &self.times {
            let measure = measure_called(name, baseline)?;
            let takes_time = |report: &Report| measure.ms_in(&report.timings).is_some_and(|ms| ms > 0.0);
            let what = measure.name();
            if measure.ms_in(&other.timings).is_none() {
                refuse!("--gate-on {name} is a time of the baseline alone; a pass must keep its name");
            }
            match Slowdown::between(baseline, other, &measure) {
                Some(slowdown) if slowdown.exceeds(percent) => {
                    let more = slowdown.share * 100.0;
                    found.push(format!("takes {more:.1}% more time in its {what}, and {percent}% is allowed"));
                }
                None if takes_time(other) => {
                    found.push(format!("takes time in its {what}, where the baseline takes none"))
                }
                _ => {}
            }
        }
        Ok(found)
    }

    fn error_gain(&self, pair: [&Named; 2]) -> Result<Option<String>> {
        let Some(percent) = self.most_error_gain else { return Ok(None) };
        let error_px = |Named { name, report }: &Named| match report.mesh_error_px() {
            Some(error_px) => Ok(error_px),
            None => refuse!("{name} has no error of the mesh; run `tharsis bench` again, with --samples above 0"),
        };
        let [before_px, after_px] = [error_px(pair[0])?, error_px(pair[1])?];
        let complaint =
            format!("has an error of {after_px:.2} px against {before_px:.2}, and {percent}% more is allowed");
        Ok((after_px > before_px * (1.0 + percent / 100.0)).then_some(complaint))
    }

    fn changed_pixels(&self, [baseline, other]: [&Named; 2]) -> Result<Option<String>> {
        let Some(percent) = self.most_changed_pixels else { return Ok(None) };
        let Some(share) = changed_share(&baseline.report, &other.report) else {
            refuse!(
                "{} and {} hold no pixels of the same frames; run `tharsis bench` for both again, with the same --samples",
                baseline.name,
                other.name
            );
        };
        let complaint = format!("differs in {:.2}% of its pixels, and {percent}% is allowed", share * 100.0);
        Ok((share * 100.0 > percent).then_some(complaint))
    }
}

/// From a name such as `p99`, `shade`, `cpu_upload` or `fog.p95`. A pass comes before a step of the CPU.
fn measure_called(name: &str, baseline: &Report) -> Result<Measure> {
    let statistic_called = |word: &str| STATISTICS.into_iter().find(|(own, _)| *own == word);
    let (time, statistic) = match (statistic_called(name), name.rsplit_once('.')) {
        (Some(statistic), _) => ("frame", Some(statistic)),
        (None, Some((time, word))) => (time, statistic_called(word)),
        (None, None) => (name, Some(MEAN)),
    };
    let times: Vec<String> = baseline.timings.named().into_iter().map(|(time, _)| time).collect();
    let as_option = |time: &String| time.replacen(' ', "_", 1);
    let is_called = |own: &&String| *own == time || as_option(own) == time || own.split(' ').nth(1) == Some(time);
    match times.iter().find(is_called).zip(statistic) {
        Some((time, statistic)) => Ok(Measure { time: time.clone(), statistic }),
        None => refuse!(
            "--gate-on {name} is no time of the baseline; give one of {}, and at will .p50, .p95, .p99 or .max",
            times.iter().map(as_option).collect::<Vec<_>>().join(", ")
        ),
    }
}
