//! What goes out.

use super::*;

#[test]
fn the_plain_gradebook_and_the_class_page_tell_how_the_class_did() {
    let sandbox = classroom();
    five_students(&sandbox);
    sandbox.write("course.toml", "format = 1\nseed = 5\nout_of = 100\nassignment = \"Lab 2: Edges\"\n");
    graded(&sandbox, &format!("{GRADE} --course course.toml"));
    insta::assert_snapshot!(sandbox.read("out/grades.csv"));
    assert!(sandbox.read("out/canvas.csv").starts_with("Student,ID,Section,Lab 2: Edges\nada,ada,,100\n"));
    let page = sandbox.read("out/class.html");
    assert!(
        page.contains("5 students with a mark; median 0, mean 20")
            && page.contains("A pixel outside the image counts as 0.")
    );
}

#[test]
fn names_stay_text_everywhere() {
    let sandbox = classroom();
    let names = ["=cmd()", "<script>", "@SUM(1)", "a\",b\x1b[2J", "ADA", "ada"];
    let ambiguous = [("<script>.rs", right()), ("=cmd().rs", wrong())];
    let mut entries: Vec<_> = names.iter().map(|name| (format!("{name}/cpu.rs"), crashing())).collect();
    entries.extend(ambiguous.map(|(file, text)| (format!("<script>\x1b[2J/{file}"), text)));
    sandbox.write(
        "class",
        zip(&entries.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect::<Vec<_>>()),
    );
    sandbox.write(
        "roster.csv",
        "id,name,section\n+1,\"=HYPERLINK(\"\"x\"\")\",-2+3\n<script>,<script>alert(2)</script>,\n=cmd(),,\n",
    );
    let ran = sandbox.command(GRADE).args(["--roster", "roster.csv"]).assert().code(1);
    assert!(ran.stdout_text().contains("\\u{1b}[2J") && !ran.stdout_text().contains('\x1b'));

    let pages =
        ["out/feedback", "out/students"].map(|folder| std::fs::read_dir(sandbox.path(folder)).unwrap());
    let pages: Vec<_> = pages.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(pages.len(), 2 * (names.len() + 2));
    for page in pages.into_iter().chain(["out/class.html", "out/review.html"].map(|page| sandbox.path(page)))
    {
        let own_scripts = usize::from(page.ends_with("review.html"));
        assert_eq!(
            std::fs::read_to_string(&page).unwrap().matches("<script").count(),
            own_scripts,
            "{page:?}"
        );
        assert!(
            page.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .chars()
                .all(|c| c.is_alphanumeric() || "._-".contains(c)),
            "{page:?}"
        );
    }
    assert!(sandbox.read("out/review.html").contains("&lt;script&gt;alert(2)"));
    for file in ["out/grades.csv", "out/canvas.csv"] {
        let rows: Vec<_> =
            csv::Reader::from_path(sandbox.path(file)).unwrap().records().map(Result::unwrap).collect();
        assert!(rows.iter().flatten().all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "{file}");
        assert!(rows.iter().flatten().any(|cell| cell == "'=cmd()"), "{file}");
    }
}
