//! Body tables as people save them.

use parlab_reference::formats::bodies::Bodies;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn two_bodies() -> Bodies {
    let mut bodies = Bodies::default();
    bodies.push(1.5, [1.0, -2.0, 3.0], [0.25, 0.0, 6e-3]);
    bodies.push(2.0, [0.0; 3], [0.0; 3]);
    bodies
}

#[test]
fn every_spelling_gives_the_same_bodies() {
    for table in [
        "1.5 1 -2 3 .25 0 6e-3\n2 0 0 0 0 0 0",
        "\u{feff}# a comment\r\n1.5\t1\t-2\t3\t.25\t0\t6D-3 # another\r\n\r\n2\t0\t0\t0\t0\t0\t0\r\n",
        "mass,x,y,z,vx,vy,vz\n1.5, 1, -2, 3, 0.25, 0, 0.006,\n,,,,,,\n2,0,0,0,0,0,0\n",
        "sep=;\nRun 7, 2024\nm;x;y;z;vx;vy;vz\n1,5;1;\u{2212}2;3;0,25;0;0,006\n2;0;0;0;0;0;0\n",
        "\"1,5\",1,-2,3,\"0,25\",0,\"0,006\"\n2,0,0,0,0,0,0\n",
        "-1 1.5 1 -2 3 .25 0 6e-3\n-1 2 0 0 0 0 0 0\n",
        "Name,X (au),Y (au),Z (au),V_x,V_y,V_z,Mass [kg],note\n\"Sun, the #1\",1,-2,3,.25,0,.006,1.5,big\nb,0,0,0,0,0,0,2\n",
    ] {
        assert_eq!(Bodies::read(table.as_bytes()), Ok(two_bodies()), "{table}");
        let utf16: Vec<u8> = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Bodies::read(&utf16), Ok(two_bodies()), "{table} as UTF-16");
    }
}

#[test]
fn a_bad_table_names_its_line_and_cause() {
    for (table, message) in [
        ("", "holds no bodies"),
        ("1 2 3 4 5 6", "line 1: 6 columns"),
        ("1 2 x3 4 5 6 7\n1 2 3 4 5 6 7", "line 1: y is \"x3\""),
        ("1 2 3 4 5 6 7\n\n1 2 3 4 5 6", "line 3: vz is missing"),
        ("1 2 3 4 5 6 7\n1 2 3 4 5 6 7 8", "line 2: 8 columns"),
        ("1,2,3,4,5,6,7\n1,2,3,#N/A,5,6,7", "line 2: z is \"#N/A\""),
        ("1 2 3 4 5 6 nan", "not a finite number"),
        ("-1 2 3 4 5 6 7", "the mass is -1"),
        ("0.5 1 2 3 4 5 6 7", "8 columns"),
        ("1,234;0.5;0;0;0;0;0", "thousands or decimals"),
        ("m x y vx vy\n1 2 3 4 5", "0 columns for `z`"),
    ] {
        let error = Bodies::read(table.as_bytes()).unwrap_err().message;
        assert!(error.contains(message), "{table}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_written_table_keeps_every_digit(
        rows in prop::collection::vec(prop::array::uniform7(prop::num::f64::NORMAL | prop::num::f64::ZERO), 1..5),
        extension in "txt|csv|tsv",
    ) {
        let mut bodies = Bodies::default();
        for [mass, x, y, z, vx, vy, vz] in rows {
            bodies.push(mass.abs(), [x, y, z], [vx, vy, vz]);
        }
        prop_assert_eq!(Bodies::read(bodies.write(&extension).as_bytes()), Ok(bodies));
    }

    #[test]
    fn junk_is_refused_or_gives_finite_bodies(table in "([0-9]{1,2}[ ,;\t]|[-.\"#exm\n\u{e9}]){0,60}") {
        if let Ok(bodies) = Bodies::read(table.as_bytes()) {
            prop_assert!(!bodies.mass.is_empty());
            prop_assert!(bodies.position.as_flattened().iter().chain(&bodies.mass).all(|number| number.is_finite()));
        }
    }
}
