//! Fitting the limit: the refusal, its remedies, `ucc size`, and the size targets.

use crate::common::inputs::{noise, wrapped};
use crate::common::{FORMATS, workloads};
use crate::support::tools::repository;
use crate::support::{Project, sha256};

fn with_files(files: &[(&str, String)]) -> Project {
    let entry = |(path, text): &(&str, String)| serde_json::json!({"path": path, "content": text});
    Project::spec(format!(
        "os: debian-13\nfiles: {}",
        files.iter().map(entry).collect::<serde_json::Value>()
    ))
}

#[test]
fn auto_keeps_plain_text_to_the_last_byte() {
    let project = with_files(&[("/f", "a line that repeats\n".repeat(100))]);
    let plain = project.build(&[]).bytes();
    let at = |limit: usize| project.build(&["--limit", &limit.to_string()]);
    assert_eq!(at(plain.len()).codes(), ["near-limit"]);
    assert_eq!(at(plain.len()).bytes(), plain);
    assert_eq!(at(plain.len() - 1).codes(), ["compressed"]);

    let smallest = project.build(&["--compression", "gzip"]).bytes();
    assert_eq!(at(smallest.len()).bytes().len(), smallest.len());
    // The result of revision 1's encoders is kept where it fits, so a newer encoder may still
    // save a byte or two.
    assert!(at(smallest.len() - 1).stdout.len() < smallest.len());
    at(smallest.len() - 5).refused("over-limit");
}

#[test]
fn the_refusal_names_only_remedies_that_are_enough() {
    let comments: String =
        wrapped(&noise(40_000), 70).lines().map(|line| format!("# {line}\n")).collect();
    let project = with_files(&[
        ("/opt/a.sh", format!("#!/bin/sh\n{comments}true\n")),
        ("/small", "x".into()),
    ]);
    let stderr = project.build(&[]).refused("over-limit");
    for expected in ["16,384", "file /opt/a.sh", "--minify", "fetch `/opt/a.sh`,", "--offload"] {
        assert!(stderr.contains(expected), "{expected}: {stderr}");
    }
    project.build(&["--minify"]).bytes();

    let stderr = with_files(&[("/key", format!("x{}", noise(40_000)))])
        .build(&["--compression", "none"])
        .refused("over-limit");
    assert!(!stderr.contains("--minify") && !stderr.contains("compression: auto"), "{stderr}");
    let stderr = with_files(&[("/f", "ab ".repeat(9000))])
        .build(&["--compression", "none"])
        .refused("over-limit");
    assert!(stderr.contains("compression: auto"), "{stderr}");
}

#[test]
fn size_attributes_every_compressed_byte_to_an_input() {
    let text = format!("x{}", noise(4000));
    let project =
        with_files(&[("/first", text.clone()), ("/copy", text), ("/repeats", "ab ".repeat(2000))]);
    let report = project.ucc(["size", "spec.yaml", "--json"]).json();
    let inputs = report["inputs"].as_array().unwrap();
    let share = |input: &serde_json::Value| input["compressed"].as_u64().unwrap() as usize;
    let compressed = project.build(&["--compression", "gzip"]).bytes().len();
    assert_eq!(inputs.iter().map(share).sum::<usize>(), compressed);
    assert_eq!(inputs[0]["name"], "/first");
    assert!(share(&inputs[0]) > compressed * 8 / 10, "{report}");
    assert_eq!(report["size"], project.build(&[]).bytes().len());

    let over = project.ucc(["size", "spec.yaml", "--limit", "1000"]);
    assert_eq!(over.status, 3);
    assert!(String::from_utf8(over.stdout).unwrap().contains("bytes over the limit"));
}

#[test]
fn a_stub_is_small_and_holds_the_hash_of_its_payload() {
    let project = with_files(&[("/key", format!("x{}", noise(60_000)))]);
    for format in FORMATS {
        let options = [
            "--format",
            format,
            "--offload",
            "payload",
            "--offload-url",
            "https://a.example/p?b=1&c",
        ];
        let stub = project.build(&options).text();
        let hash = sha256(std::fs::read(project.path("payload")).unwrap());
        assert!(stub.len() < 1500 && stub.contains(&hash), "{stub}");
    }
}

/// Each row has the size that the benchmark measures for the same content with Terraform or Butane,
/// and the most that ucc's output may be as a multiple of it.
#[test]
#[ignore = "needs cloud-init, openssl, corpus"]
fn the_workloads_meet_their_size_targets() {
    let project = workloads();
    for (workload, options, peer, most) in [
        ("worker", "--format=cloud-config", 4_018, 1.29),
        ("control-plane", "--format=cloud-config", 12_144, 1.10),
        ("scripts", "--format=cloud-config", 11_131, 1.04),
        ("scripts", "--minify", 11_131, 0.90),
        ("worker", "--format=ignition", 6_466, 1.11),
        ("control-plane", "--format=ignition", 19_579, 0.93),
        ("scripts", "--format=ignition", 24_470, 0.67),
    ] {
        let spec = format!("{workload}.yaml");
        let size = project
            .ucc(["build", &spec, options, "--compression=gzip", "--limit=99999"])
            .bytes()
            .len();
        assert!(size as f64 <= f64::from(peer) * most, "{workload} {options}: {size}");
    }
}

#[test]
#[ignore = "needs cloud-init, openssl, corpus"]
fn without_steps_the_output_is_smaller_than_the_peers() {
    let project = workloads();
    for (workload, terraform, butane) in [("worker", 3_271, 4_488), ("scripts", 10_563, 22_492)] {
        let spec = format!("{workload}-files.yaml");
        for (format, peer) in [("cloud-config", terraform), ("ignition", butane)] {
            let options = ["--format", format, "--compression=gzip", "--limit=99999"];
            let size = project.ucc(["build", &spec].iter().chain(&options)).bytes().len();
            assert!(size < peer, "{workload} as {format}: {size}");
        }
    }
}

#[test]
fn each_encoder_is_used_only_where_the_one_before_it_is_not_enough() {
    let build = |options: &[&str]| {
        let spec = repository("fixtures/worker.yaml");
        let run = Project::new().ucc(["build", spec.to_str().unwrap()].iter().chain(options));
        assert!(!run.codes().contains(&"minimal-runner"), "{}", run.stderr);
        run.bytes()
    };
    let smallest = build(&["--compression=gzip"]);
    let quick = build(&["--limit", &(smallest.len() + 500).to_string()]);
    let strong = build(&["--limit", &(quick.len() - 1).to_string()]);
    assert!(smallest.len() < strong.len() && strong.len() < quick.len());
    assert_eq!(build(&["--limit", &smallest.len().to_string()]), smallest);
}

#[test]
fn a_variable_counts_towards_the_size_of_its_step() {
    let spec = format!("commands: [{{name: big, run: 'true', env: {{A: x{}}}}}]", noise(8_000));
    let report = Project::spec(spec).ucc(["size", "spec.yaml", "--json"]).json();
    assert_eq!(report["inputs"][0]["name"], "big", "{report}");
}
