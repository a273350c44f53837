//! Body tables as people save them.

use parlab_reference::formats::bodies::{Bodies, OtherColumn};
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
        "# x y z vx vy vz mass\n1 -2 3 .25 0 6e-3 1.5\n0 0 0 0 0 0 2\n",
        "# x,y,z,vx,vy,vz,m\n# written by a script\n1 -2 3 .25 0 6e-3 1.5\n0 0 0 0 0 0 2\n",
        "% Columns: x y z vx vy vz m\n1,-2,3,.25,0,6e-3,1.5\n0,0,0,0,0,0,2\n",
        "#x (au) y (au) z (au) vx vy vz mass_kg\n1 -2 3 .25 0 6e-3 1.5\n0 0 0 0 0 0 2\n",
        "x,y,z,vx,vy,vz,mass\nm,m,m,m/s,m/s,m/s,kg\n1,-2,3,.25,0,6e-3,1.5\n0,0,0,0,0,0,2\n",
        ",x,y,z,vx,vy,vz,mass\n0,1,-2,3,.25,0,6e-3,1.5\n1,0,0,0,0,0,0,2\n",
        "\"x\" \"y\" \"z\" \"vx\" \"vy\" \"vz\" \"m\"\n\"1\" 1 -2 3 .25 0 6e-3 1.5\n\"2\" 0 0 0 0 0 0 2\n",
        "| m | x | y | z | vx | vy | vz |\n|--|--|--|--|--|--|--|\n| 1.5 | 1 | -2 | 3 | .25 | 0 | 6e-3 |\n|2|0|0|0|0|0|0|\n",
        "# Two bodies that fall towards each other\n1.5 1 -2 3 .25 0 6e-3\n2 0 0 0 0 0 0",
        "# Each row is the mass, then x y z, then vx vy vz.\n2\n0.0\n1.5 1 -2 3 .25 0 6e-3\n2 0 0 0 0 0 0",
        "# [x, y, z, vx, vy, vz, m]\n1 -2 3 .25 0 6e-3 1.5\n# x y z vx vy vz m\n0 0 0 0 0 0 2\n",
        "Two stars, mass ratio 3 to 4\n1.5 1 -2 3 .25 0 6e-3\n2 0 0 0 0 0 0",
        "Name,X (au),Y (au),Z (au),V_x,V_y,V_z,Mass [kg],note\n\"Sun, the #1\",1,-2,3,.25,0,.006,1.5,big\nb,0,0,0,0,0,0,2\n",
    ] {
        assert_eq!(Bodies::read(table.as_bytes()).map(|read| read.0), Ok(two_bodies()), "{table}");
        let utf16: Vec<u8> = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Bodies::read(&utf16).map(|read| read.0), Ok(two_bodies()), "{table} as UTF-16");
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
        ("m x y z vx vy\n1 2 3 4 5 6", "0 columns for `vz`"),
        ("# q1 q2 q3 p1 p2 p3 w\n1 2 3 4 5 6 7", "line 1: the header has 0 columns for `mass`"),
        ("east,north,up,u,v,w,weight\n1,2,3,4,5,6,7", "line 1: the header has 0 columns for `mass`"),
        (
            "# Each row is x y z and vx vy vz, with the mass last.\n1 2 3 4 5 6 7",
            "line 1: this seems to name",
        ),
        (
            "# 1 x\n# 2 y\n# 3 z\n# 4 vx\n# 5 vy\n# 6 vz\n# 7 mass\n1 2 3 4 5 6 7",
            "line 1: this seems to name",
        ),
        ("# east north height speed course climb weight\n1 2 3 4 5 6 7", "line 1: the header has 0 columns"),
        ("# position velocity mass\n1 2 3 4 5 6 7", "line 1: this seems to name"),
        ("1 2 3 4 5 6 7\n# x y z vx vy vz mass\n1 2 3 4 5 6 7", "line 2: this names other columns"),
        ("name m x y z vx vy vz\nAlpha Centauri 1 2 3 4 5 6 7", "line 2: 9 columns"),
        ("m x y z vx vy vz\n1 2 3 4 5 6 7 8", "line 1: this seems to name"),
        ("name,m,x,y,z,vx,vy,vz\nSun\nb,1,2,3,4,5,6,7", "line 2: mass is missing"),
        ("name,m,x,y,z,vx,vy,vz\nb,1,2,3,4,5,6,7\nTotal,1,2,3,4,5,6,7", "line 3: \"Total\" sums up"),
        ("1\n1e9\n1 2 3 4 5 a.gif\n1 2 3 4 5 b.gif", "promising 1 bodies"),
    ] {
        let error = Bodies::read(table.as_bytes()).unwrap_err().message;
        assert!(error.contains(message), "{table}: {error}");
    }
}

#[test]
fn bodies_in_a_plane_are_read_and_keep_their_names() {
    for (table, name) in [
        ("x y vx vy mass picture\n1 2 3 4 5 sun.gif\n", "picture"),
        ("1\n2.5e11\n 1 2 3 4 5 sun.gif\n\nOne star, and 0 planets that go round it.\n", "picture"),
        ("Body;m;x;y;vx;vy\nsun.gif;5;1;2;3;4\n", "Body"),
    ] {
        let (bodies, others) = Bodies::read(table.as_bytes()).unwrap();
        let written = format!("mass,x,y,z,vx,vy,vz,{name}\n5.0,1.0,2.0,0.0,3.0,4.0,0.0,sun.gif\n");
        assert_eq!(bodies.write(&others, "csv"), written);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_written_table_keeps_every_digit(
        rows in prop::collection::vec(prop::array::uniform7(prop::num::f64::NORMAL | prop::num::f64::ZERO), 1..5),
        extension in "txt|csv|tsv",
        name in "[=A-Z][a-z ,;#\"9]{0,8}[a-z]",
    ) {
        let mut bodies = Bodies::default();
        for [mass, x, y, z, vx, vy, vz] in rows {
            bodies.push(mass.abs(), [x, y, z], [vx, vy, vz]);
        }
        let others = vec![OtherColumn { name: "name".to_owned(), cells: vec![name; bodies.mass.len()] }];
        prop_assert_eq!(Bodies::read(bodies.write(&others, &extension).as_bytes()), Ok((bodies, others)));
    }

    #[test]
    fn junk_is_refused_or_gives_finite_bodies(table in "([0-9]{1,2}[ ,;\t]|[-.\"#exm\n\u{e9}]){0,60}") {
        if let Ok((bodies, _)) = Bodies::read(table.as_bytes()) {
            prop_assert!(!bodies.mass.is_empty());
            prop_assert!(bodies.position.as_flattened().iter().chain(&bodies.mass).all(|number| number.is_finite()));
        }
    }
}
