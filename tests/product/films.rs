//! Films as PNGs and as videos, whole and in ranges, and how they fail.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const LAMBERT: &str = "--set view.mode=lambert";

/// A lab with a map, and the arguments for a flight of one second over it.
fn lab_and_scene(size: [u32; 2]) -> (Lab, String) {
    let lab = Lab::new();
    Grid::new(65, 65, |x, y| 4.0 * (x / 4.0).sin() * (y / 5.0).cos()).save(&lab, "map.r32");
    let path = Camera::path(&[10.0, 40.0].map(|north| Camera::new([32.0, north, 20.0], 0.0, -60.0)));
    (lab, format!("map.r32 {path} --set 'window.size={size:?}' --set view.atmosphere=none --set view.materials=false"))
}

fn picture(lab: &Lab, name: &str) -> Frame {
    Frame::read(&lab.path(name), None)
}

/// Puts a shell script in ffmpeg's place, and returns the words that run tharsis with it.
fn tharsis_with_ffmpeg(lab: &Lab, script: &str) -> &'static str {
    std::fs::create_dir_all(lab.path("bin")).unwrap();
    lab.write("bin/ffmpeg", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(lab.path("bin/ffmpeg"), std::fs::Permissions::from_mode(0o755)).unwrap();
    "env PATH=bin:/usr/bin:/bin tharsis"
}

fn partial_files(lab: &Lab) -> Vec<String> {
    lab.files(".").into_iter().filter(|name| name.ends_with(".partial")).collect()
}

#[test]
fn a_range_has_the_names_and_the_bytes_of_the_whole_film() {
    let (lab, scene) = lab_and_scene([32, 18]);
    let whole = lab.ok(&format!("tharsis render {scene} --fps 5 --frames whole"));
    assert_has(&whole.err, &["made 6 frames", "frames a second"]);
    lab.ok(&format!("tharsis render {scene} --fps 5 --frames part --range 3-5"));
    assert_eq!(lab.files("part"), ["00003.png", "00004.png", "00005.png"]);
    for name in lab.files("part") {
        assert!(lab.read(&format!("part/{name}")) == lab.read(&format!("whole/{name}")), "{name}");
    }
}

#[test]
fn a_frame_in_pieces_with_a_legend_and_many_samples_equals_that_frame_alone() {
    let (lab, scene) = lab_and_scene([6, 1600]);
    let scene = format!("{scene} {LAMBERT} --set view.samples=9 --set view.legend=true");
    lab.ok(&format!("tharsis render {scene} --set gpu.validation=true --fps 2 --frames film"));
    let alone = lab.render(&format!("{scene} --time 0.5"));
    assert_eq!(alone.differing(&picture(&lab, "film/00001.png"), 0.0), 0);
    assert!(alone.differing(&picture(&lab, "film/00002.png"), 0.0) > 1000);
}

#[test]
fn a_video_holds_the_frames_in_order_whatever_its_name_and_size() {
    let (lab, scene) = lab_and_scene([63, 35]);
    let name = "-a: 100%d.mp4";
    lab.ok(&format!("tharsis render {scene} --fps 7.5 --range 1-6 --frames film '--video={name}'"));
    let fields = "stream=width,height,r_frame_rate,nb_frames";
    let found = lab.ok(&format!("ffprobe -v error -show_entries {fields} -of csv=p=0 'file:{name}'")).out;
    assert_eq!(found.trim(), "64,36,15/2,6");

    lab.ok(&format!("ffmpeg -v error -i 'file:{name}' -vf format=rgb24,crop=63:35:0:0 %05d.png"));
    let names = lab.files("film");
    assert_eq!(names.len(), 6);
    for name in &names {
        let decoded = picture(&lab, name);
        let differing = |other: &&String| decoded.differing(&picture(&lab, &format!("film/{other}")), 10.0);
        assert_eq!(names.iter().min_by_key(differing), Some(name));
        assert!(differing(&name) < 63 * 35 / 5, "{name}: {}", differing(&name));
    }
}

#[test]
fn a_missing_or_failing_ffmpeg_is_named_and_the_old_video_stays() {
    let (lab, scene) = lab_and_scene([32, 18]);
    lab.write("old.mp4", "old");
    let render = format!("render {scene} {LAMBERT} --video old.mp4");
    lab.run(&format!("env PATH=nowhere tharsis {render}")).failed(1, &["needs ffmpeg", "install"]);

    let fails_at_the_end = tharsis_with_ffmpeg(&lab, "cat; echo disk full >&2; exit 3");
    lab.run(&format!("{fails_at_the_end} {render} --fps 2")).failed(1, &["ffmpeg", "old.mp4", "disk full"]);

    let fails_at_once = tharsis_with_ffmpeg(&lab, "echo no such encoder >&2; exit 1");
    lab.run(&format!("{fails_at_once} {render} --fps 1000 --frames film")).failed(1, &["no such encoder"]);
    assert!(lab.files("film").len() < 500, "the film went on");

    assert_eq!(lab.text("old.mp4"), "old");
    assert_eq!(partial_files(&lab), [""; 0]);
}

#[test]
fn a_frame_that_cannot_be_written_ends_the_film_and_its_video() {
    let (lab, scene) = lab_and_scene([32, 18]);
    std::fs::create_dir_all(lab.path("film/00002.png")).unwrap();
    lab.refuses(&format!("tharsis render {scene} {LAMBERT} --fps 1000 --frames film --video a.mp4"), &["00002.png"]);
    assert!(lab.files("film").len() < 500, "the film went on");
    assert!(!lab.path("a.mp4").exists());
    assert_eq!(partial_files(&lab), [""; 0]);
}

#[test]
fn ctrl_c_leaves_no_video_even_if_ffmpeg_starts_late() {
    let (lab, scene) = lab_and_scene([32, 18]);
    let late = "cat >frames.raw; PATH=/usr/bin:/bin ffmpeg \"$@\" <frames.raw; touch ended";
    let tharsis = tharsis_with_ffmpeg(&lab, late);
    let film = lab.start(&mut lab.command(&format!("{tharsis} render {scene} --fps 1000 --video a.mp4")));
    wait_until("a frame", || lab.path("frames.raw").metadata().is_ok_and(|file| file.len() > 0));
    film.signal("INT");
    assert_eq!(film.finish().status, Some(130));
    wait_until("ffmpeg to end", || lab.path("ended").exists());
    assert!(!lab.path("a.mp4").exists());
    assert_eq!(partial_files(&lab), [""; 0]);
}

#[test]
fn a_bad_range_or_video_name_is_refused() {
    let (lab, scene) = lab_and_scene([32, 18]);
    let refuses = |options: &str, words: &[&str]| lab.refuses(&format!("tharsis render {scene} {options}"), words);
    refuses("--frames film --range 20-31", &["31 frames", "0-30"]);
    refuses("--frames film --range 5-4", &["after the last"]);
    refuses("--frames film --range 5", &["0-99"]);
    refuses("-o a.png --range 0-1", &["--frames"]);
    refuses("-o a.png --video a.mp4", &["cannot be used with"]);
    refuses("--video a.gif", &[".mp4"]);
    refuses("--video nowhere/a.mp4", &["nowhere/a.mp4"]);
    refuses("--video map.r32", &["would replace an input"]);
    lab.ok("mkfifo pipe.mp4");
    refuses("--video pipe.mp4", &["pipe or a device"]);
    assert!(!lab.path("film").exists());
}
