//! `parlab profile`, and the same profile in a report.

use insta::assert_snapshot;

use crate::support::{AssertExt, Sandbox, edited, shipped};

const PLAIN_SOBEL: &str = "labs/sobel/solution/01-plain/kernel.cu";

#[test]
fn a_students_kernel_is_listed_with_its_counters_and_one_change() {
    let sandbox = Sandbox::student();
    // The block's 256 threads cover the same 32 x 8 pixels, but count down its columns.
    let by_columns =
        edited(&shipped(PLAIN_SOBEL), "+ threadIdx.x;", "+ (threadIdx.y * 32 + threadIdx.x) / 8;");
    sandbox.write("sobel/kernel.cu", edited(&by_columns, "+ threadIdx.y;", "+ threadIdx.x % 8;"));
    let ran = sandbox.run("profile sobel --html page.html").code(0);
    assert_snapshot!(ran.stdout_text());
    assert!(sandbox.read("page.html").contains("reads input, 1 byte a thread, in 8 sectors"));
}

#[test]
fn a_kernels_source_stays_text_on_the_page() {
    let sandbox = Sandbox::plain_but("sobel", "kernel.cu", "+ threadIdx.x;", "+ threadIdx.x; // <script>");
    sandbox.run("profile sobel --html page.html").code(0);
    assert!(
        sandbox.read("page.html").contains("&lt;script&gt;")
            && !sandbox.read("page.html").contains("<script")
    );
}

#[test]
fn advice_goes_to_the_kernel_that_does_the_work() {
    let document = Sandbox::new().run("profile nbody --solution 01-plain --json").code(0).json();
    let kernels = document["labs"][0]["profile"]["kernels"].as_array().unwrap();
    let topics: Vec<_> = kernels.iter().map(|kernel| kernel["advice"]["topic"].as_str().unwrap()).collect();
    assert_eq!(topics, ["arithmetic", "minor_kernel"]);
    assert!(kernels[0]["advice"]["text"].as_str().unwrap().contains("`rsqrt`"));
}

#[test]
fn a_kernel_that_is_wrong_or_not_started_is_not_profiled() {
    let sandbox = Sandbox::student();
    assert_eq!(sandbox.run("profile sobel --json").code(1).json()["labs"][0]["verdict"], "not_started");
    sandbox.write("sobel/kernel.cu", edited(&shipped(PLAIN_SOBEL), "min(255,", "min(254,"));
    let ran = sandbox.run("profile sobel --html page.html").code(1);
    assert!(
        ran.stdout_text().contains(": wrong\n") && ran.stdout_text().contains("`parlab check` says more"),
        "{ran:?}"
    );
    assert!(!sandbox.path("page.html").exists());
}

#[test]
fn counters_are_never_offered_as_a_cards_times() {
    let ran = Sandbox::new().run("profile sobel --solution reference --device cuda").code(2);
    assert!(ran.error().contains("run `parlab grade`"));
}

#[test]
fn the_report_holds_the_listing_and_a_picture_of_a_warp() {
    let sandbox = Sandbox::new();
    sandbox
        .run("grade sobel --solution 01-plain --track gpu --correctness-only --out report --seed 1")
        .code(0);
    let page = sandbox.read("report/report.html");
    assert!(page.contains("<section class=\"profile\">") && page.contains("1 byte a thread"));
    assert!(page.contains("They are not times."));
}
