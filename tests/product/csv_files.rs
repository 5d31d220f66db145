//! CSV as people save it.

use crate::support::*;

/// Rows of x, y and height for a 4 x 3 grid, out of order.
fn rows(separator: &str) -> Vec<String> {
    (0..12)
        .map(|at| at * 5 % 12)
        .map(|at| format!("{}{separator}{}{separator}{}.5", at % 4 * 10, at / 4 * 10, 100 + at * at))
        .collect()
}

#[test]
fn every_way_to_save_a_grid_gives_the_same_heights() {
    let lab = Lab::new();
    let plain = rows(",").join("\n");
    let utf16: Vec<u8> =
        format!("\u{feff}x\ty\tz\r\n{}", rows("\t").join("\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let reordered: Vec<_> =
        rows(",").iter().map(|row| row.split(',').rev().chain(["ok"]).collect::<Vec<_>>().join(",")).collect();
    let texts = [
        format!("x,y,height\n{plain}\n"),
        plain.clone(),
        format!("\u{feff}X,Y,HEIGHT\r\n{}\r\n\r\n", rows(",").join("\r\n\r\n")),
        format!(
            "Survey of 2024;;\n;;\nEasting;Northing;Elevation (m)\n{}\n;;\n",
            rows(";").join("\n").replace('.', ",")
        ),
        format!("# x y z\n{}", rows("   ").join("\n")),
        format!("\"x\",\"y\",\"z\"\r\"{}\"", rows("\",\"").join("\"\r\"")),
        format!("height,y,x,note\n{}", reordered.join("\n")),
        "164.5,181.5,200.5,221.5\n116.5,125.5,136.5,149.5\n100.5,101.5,104.5,109.5\n".to_owned(),
    ];
    for (index, bytes) in texts.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
        lab.write(&format!("{index}.CSV"), bytes);
        let heights = lab.probe(
            &format!("{index}.CSV --set terrain.spacing=10"),
            &[[0.0, 0.0], [30.0, 0.0], [10.0, 10.0], [30.0, 20.0]],
        );
        assert_eq!(heights, [100.5, 109.5, 125.5, 221.5], "file {index}");
    }
}

#[test]
fn units_and_degrees_in_the_header_are_used() {
    let lab = Lab::new();
    lab.write("map.csv", "Latitude,Longitude,Elevation (km)\n10,-70,1\n10,-69,2\n11,-70,3\n11,-69,4\n");
    assert_near(
        &lab.probe("map.csv --set terrain.radius=6378137", &[[-69.0, 10.0], [290.0, 11.0]]),
        &[2000.0, 3000.0],
        0.1,
    );
}

#[test]
fn a_bad_or_ambiguous_file_is_refused_with_its_line() {
    let lab = Lab::new();
    for (text, words) in [
        ("x,y,z\r\n\r\n0,0,1\r\n1,0,2\r\n0,1,1O\r\n1,1,4\r\n", ["line 5", "1O"]),
        ("1,2,3,4\n5,6,8\n", ["line 2", "3 cells"]),
        ("x,y,z\n0,0,1\n1,0,2\n0,1,3\n1,1,4\n1,0,9\n", ["line 6", "second, different height"]),
        ("x\ty\tz\n0\t0\t1,200\n1\t0\t1,300\n0\t1\t1,250\n1\t1\t990\n", ["line 2", "thousands"]),
        ("x,y,z\n0.1,7.3,1\n5.7,0.2,2\n5.8,3.1,3\n90,3.15,4\n", ["map.csv", "grid"]),
    ] {
        lab.write("map.csv", text);
        lab.refuses("tharsis info map.csv", &words);
    }
}

#[test]
fn any_unit_in_a_title_is_used_or_refused() {
    let lab = Lab::new();
    let write = |title: &str| lab.write("map.csv", format!("x,y,{title}\n0,0,1000\n9,0,1000\n0,9,1000\n9,9,1000\n"));
    for (title, metres) in [
        ("Elevation a.m.s.l. (ft)", 304.8),
        ("Height [yd]", 914.4),
        ("height in feet", 304.8),
        ("elev_cm", 10.0),
        ("Z (US survey feet)", 304.8006),
        ("Height (m a.s.l.)", 1000.0),
        ("Depth (m)", -1000.0),
    ] {
        write(title);
        assert_near(&lab.probe("map.csv", &[[0.0, 0.0]]), &[metres], 1e-4);
        assert_eq!(lab.warnings("map.csv"), "", "{title}");
    }
    write("Height (cubits)");
    lab.refuses("tharsis info map.csv", &["cubits", "terrain.unit"]);
}

#[test]
fn labels_round_a_matrix_and_columns_after_a_point_are_no_heights() {
    let lab = Lab::new();
    for text in [
        ",0,1,2,3\n0,50,52,57,51\n1,40,47,41,44\n2,30,31,39,36\n",
        "\"\",\"V1\",\"V2\",\"V3\",\"V4\"\n\"1\",50,52,57,51\n\"2\",40,47,41,44\n\"3\",30,31,39,36\n",
        "y,500,510,520,530\n200,30,31,39,36\n210,40,47,41,44\n220,50,52,57,51\n",
        &rows(" ").iter().map(|row| row.replace("109.5", "36") + " 255\n").collect::<String>(),
    ] {
        lab.write("map.txt", text);
        let scene = "map.txt --set terrain.spacing=10";
        assert_eq!(numbers(&lab.info(scene)["size"]), [4.0, 3.0], "{text}");
        assert_eq!(lab.probe(scene, &[[30.0, 0.0]]), [36.0], "{text}");
    }
}

#[test]
fn no_row_is_dropped_unsaid() {
    let lab = Lab::new();
    lab.write("map.csv", "spacing 30\n,,60,\n50,50,50,50\n,,,\n22,22,22,22\n10,10,10,10\n");
    assert_eq!(numbers(&lab.info("map.csv")["size"]), [4.0, 5.0]);
    assert_eq!(lab.probe("map.csv", &[[60.0, 120.0], [0.0, 90.0]]), [60.0, 50.0]);
    assert_has(&lab.info("map.csv")["inferred"].to_string(), &["line 4", "a row of voids"]);
    lab.write("map.csv", "50,50,50,50\n,,,\n22,22,22,22\n10,10,10,10\n");
    lab.refuses("tharsis info map.csv", &["line 2", "NaN"]);
}

#[test]
fn a_large_file_of_text_is_refused_within_a_memory_cap() {
    let lab = Lab::new();
    for ending in ["\n", ","] {
        lab.write("text.csv", format!("a,b{ending}").repeat(10 << 20));
        lab.refuses("prlimit --data=300000000 tharsis info text.csv", &["text.csv", "no row"]);
    }
}

#[test]
fn grouped_thousands_minutes_and_a_comment_that_states_units_are_read() {
    let lab = Lab::new();
    for (text, at, metres) in [
        ("x,y,z\n\"1,000\",0,\"1,200.25\"\n\"1,010\",0,9\n\"1,000\",9,9\n\"1,010\",9,\"2,000\"\n", [10.0, 9.0], 2000.0),
        ("lat;lon;z\n0°0'S;9°W;1\n0°0'S;8°30'W;2\n0°30'S;9°W;3\n0°30'S;8°30'W;4\n", [-8.5, -0.5], 4.0),
        ("# units: feet, nodata: -1\nx,y,z\n0,0,-1\n1000,0,1000\n0,1000,1000\n1000,1000,500\n", [304.8, 304.8], 152.4),
        ("cellsize 30\n1,5,2,8\n3,9,4,7\n", [90.0, 30.0], 8.0),
    ] {
        lab.write("map.csv", text);
        assert_near(&lab.probe("map.csv --set terrain.radius=6378137", &[at]), &[metres], 1e-3);
        assert!(numbers(&lab.info("map.csv --set terrain.radius=6378137")["height_range"])[0] > 0.0, "{text}");
    }
}
