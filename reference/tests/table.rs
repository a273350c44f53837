//! Tables of numbers as people save them.

use parlab_reference::formats::table::{self, Request, Table};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn read(text: &str, width: Option<usize>, columns: &[&str]) -> Result<Table<f64>, String> {
    let request =
        Request { name: "x", width, columns, how_to_choose: "--set", cell: "a number", max_values: 64 };
    let parse = |cell: &str| cell.parse().ok().filter(|number: &f64| number.is_finite());
    table::read(text.as_bytes(), &request, parse).map_err(|error| error.message)
}

#[test]
fn every_spelling_gives_the_same_matrix() {
    for text in [
        "1.5 2\n-3 4\n",
        "Results of run 7\n\n1,5;2\n\u{2212}3;4\n",
        "# a b\n1.5\t2\n-3\t4\n",
        ",0,1\n0,1.5,2\n1,-3,4\n",
        "id,a,b\n1,1.5,2\nid,a,b\n2,-3,4\n",
        "name,a,when,b,note\nPlanet 9,1.5,2024-01-31,2\n\"b, c\",-3,2024-02-01,4,odd\n",
        ",,\n,a,b\n,1.5,2\n,-3,4\n",
        "1,5 2\n-3 4,0\n",
        "```csv\nname,a,b\n,1.5,2\n,-3,4\n```\n",
        "day,a,b\n,kg,m/s\n5 Jan 2024,1.5,2\n6 Jan 2024,-3,4\n",
    ] {
        let table = read(text, None, &[]).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!((table.values, table.width), (vec![1.5, 2.0, -3.0, 4.0], 2), "{text}");
    }
}

#[test]
fn columns_are_chosen_by_name_and_keep_it() {
    let text = "# t,X (m),y\n0 1 2\n3 4 5\n";
    let names = |names: &[&str]| Some(names.iter().map(|&name| name.to_owned()).collect());
    assert_eq!(
        read(text, Some(1), &[]),
        Ok(Table { values: vec![1.0, 4.0], width: 1, names: names(&["X (m)"]) })
    );
    assert_eq!(
        read(text, None, &["y", "t"]),
        Ok(Table { values: vec![2.0, 0.0, 5.0, 3.0], width: 2, names: names(&["y", "t"]) })
    );
    assert_eq!(read("1 2 3", Some(1), &[]), Ok(Table { values: vec![1.0, 2.0, 3.0], width: 1, names: None }));
    assert!(read(text, Some(1), &["z"]).unwrap_err().ends_with("it has \"t\", \"X (m)\", \"y\""));
}

#[test]
fn no_row_is_dropped_or_guessed_at() {
    for (text, width, message) in [
        ("1,5\n2,5\n", Some(1), "line 1: 2 cells"),
        ("1.5kg\n2\n", Some(1), "line 1: \"1.5kg\" is not"),
        ("NA\n2\n", Some(1), "line 1: \"NA\" is not"),
        ("a,b\n1,2\n", Some(1), "line 1: `x` takes 1 number from each row, not 2"),
        ("name,a\nAda,\nBo,2\n", Some(1), "line 2: column 2 is empty"),
        ("name,a\nAda,\"1,250.5\"\nBo,2\n", Some(1), "line 2: \"1,250.5\" is not"),
        ("name,a\nAda,unknown\nBo,2\n", Some(1), "line 2: \"unknown\" is not"),
        ("height\nabout 12\n2\n3\n", Some(1), "line 2: 2 columns"),
        ("height\n?\n2\n", Some(1), "line 2: \"?\" is not"),
        ("name,a\nAda,1\n\"B\no\",2\n", Some(1), "line 3: a cell in quotes goes on"),
        ("x3 2\n1 2\n", None, "line 1: \"x3\" is not"),
        ("1\n1 2 3\n4 5 6\n", None, "line 2: 3 columns"),
        ("1 2\n3\n", None, "line 2: column 2 is empty"),
        ("land,2020,2021\nPeru,1,2\n", None, "needs a header"),
        ("1,234;5\n", None, "thousands or decimals"),
        (&"1 2\n".repeat(33), None, "33 rows of 2, and the limit is 64"),
    ] {
        let error = read(text, width, &[]).unwrap_err();
        assert!(error.contains(message), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn junk_is_refused_or_gives_whole_rows(text in "([0-9]{1,2}[ ,;\t]|[-.\"#:|(ex\n\n\u{e9}]){0,30}") {
        if let Ok(table) = read(&text, None, &[]) {
            prop_assert!(!table.values.is_empty() && table.values.len() % table.width == 0);
        }
    }
}
