//! Masking follows a value, and hides no more than that.

use super::printed;
use crate::common::inputs::{base64, gzip};
use crate::common::record_golden;
use crate::support::Project;

const TWO_FILES: &str = r#"
vars: {s: {secret: true, default: dummy-for-ci}}
files:
  - {path: /etc/a, permissions: "0600", content: "P=${{ s }}\n"}
  - {path: /etc/b, permissions: "0600", content: "port=80\n${{ s }}\n"}
"#;

#[test]
fn a_diff_hides_the_deployed_value_and_shows_the_plain_change() {
    let deployed = Project::spec(TWO_FILES).build(&["--set", "s=deployed=value"]).bytes();
    let diff = |old: &str, new: &str| {
        let project = Project::spec(TWO_FILES.replace(old, new)).file("deployed", &deployed);
        let text = printed(project.ucc(["diff", "deployed", "spec.yaml"]));
        assert!(!text.contains("value"), "{text}");
        text
    };
    assert!(diff("P=", "export P=").contains("-  | P=<old secret>\n+  | export P=<new secret>\n"));
    assert!(diff("port=80", "port=8080").contains("-  | port=80\n"));
    assert!(diff("port=80", "port=8080").contains("+  | port=8080\n"));
    assert!(diff("/etc/", "/opt/").contains("-  | P=<secret>\n"));
}

#[test]
fn a_golden_file_survives_any_new_value() {
    let project = Project::spec(
        r#"
vars: {text: {secret: true, default: dummy-for-ci}, binary: {secret: true, default: //5hYmNkZWZnaA==}}
files:
  - {path: /etc/a, permissions: "0600", content: "${{ text }}\n"}
  - {path: /etc/b, permissions: "0600", encoding: base64, content: "${{ binary }}"}
"#,
    );
    project.ucc(["test", "spec.yaml", "--update"]).bytes();
    let values = [
        "text=one\ntwo\n\nthree\n",
        "text=-----BEGIN THING-----\nAAAA\n-----END THING-----\n",
        "binary=//8AAQIDBAUGBwgJ",
        "binary=bm93IGl0IGlzIHRleHQK",
    ];
    for value in values {
        project.ucc(["test", "spec.yaml", "--set", value]).bytes();
    }
}

#[test]
fn the_other_values_of_a_map_with_a_secret_are_shown() {
    let project = Project::spec(
        "vars: {s: {secret: true}}\ninclude: [{file: db.yaml, with: {db: {user: app-user, word: '${{ s }}'}}}]",
    )
    .file("db.yaml", "vars: {db: {type: map}}\nfiles: [{path: /a, content: '${{ db.user }} ${{ db.word | upper }}'}]")
    .file("empty.yaml", "{}");
    let text = printed(project.ucc(["diff", "empty.yaml", "spec.yaml", "--set", "s=not-real"]));
    assert!(text.contains("| app-user <secret>\n"), "{text}");
}

#[test]
fn user_data_without_its_spec_is_masked_by_pattern() {
    let config = r#"#cloud-config
password: $not-real-1
write_files:
  - {path: /root/.docker/config.json, content: '{"auths": {"r.example": {"auth": "bm90OnJlYWw="}}}'}
  - {path: /etc/agent.yaml, content: "api_key: not-real-2\npassword: not'real-3\n"}
runcmd: ["agent --cache redis://:not-real-4@cache.example/0"]
"#;
    let project = Project::new().file("data", config);
    for options in [&[][..], &["--json"]] {
        let text = project.ucc(["inspect", "data"].iter().chain(options)).text();
        assert!(
            text.contains("<secret>") && !text.contains("real-") && !text.contains("bm90"),
            "{text}"
        );
    }
}

#[test]
fn an_excerpt_shows_no_secret_of_its_line() {
    let key =
        base64(gzip("-----BEGIN PRIVATE KEY-----\nbm90IHJlYWw=\n-----END PRIVATE KEY-----\n"));
    let packed =
        Project::spec(format!("files: [{{path: /a, mod: 1, encoding: gz+b64, content: {key}}}]"));
    let error = packed.build(&[]).refused("unknown-key");
    assert!(error.contains("****") && !error.contains("H4sI"), "{error}");

    let overridden = Project::spec("vars: {s: {secret: true, default: not-real-1, tpye: string}}");
    let error = overridden.build(&["--set", "s=not-real-2"]).refused("unknown-key");
    assert!(error.contains("****") && !error.contains("not-real"), "{error}");

    for line in ["{spec: spec.yaml, fromat: shell, values: {s: not-real}}", "{values: {s: not-real"]
    {
        let project = Project::spec("{}").file("ucc.yaml", format!("targets:\n  - {line}\n"));
        let run = project.ucc(["test"]);
        assert!(run.status == 1 && run.stderr.contains("****"), "{}", run.stderr);
        assert!(!run.stderr.contains("not-real"), "{}", run.stderr);
    }
}

#[test]
fn a_secret_shows_in_no_diagnostic() {
    let project = Project::spec(
        "vars: {s: {secret: true, default: hunter two}}\nhostname: ${{ s }}\nfiles: [{path: '${{ s | b64encode }}'}]",
    );
    for format in ["human", "json", "github"] {
        let run = project.build(&["--message-format", format]);
        assert_eq!(run.status, 1);
        assert!(
            !run.stderr.contains("hunter") && !run.stderr.contains("aHVudGVy"),
            "{}",
            run.stderr
        );
    }
    assert!(project.build(&["--show-secrets"]).stderr.contains("hunter two"));
}

#[test]
fn a_values_file_shows_no_value_in_an_excerpt() {
    for values in
        ["other: hunter2\n", "v: hunter2\nv: hunter2\n", r#"{"v": "hunter2", "other": 1}"#]
    {
        let project = Project::spec("vars: {v: {default: x}}").file("values", values);
        let stderr = project.build(&["--values", "values"]).stderr;
        assert!(stderr.contains("--> values:") && !stderr.contains("hunter"), "{stderr}");
    }
}

#[test]
fn a_secret_stays_masked_when_it_is_quoted_or_renamed() {
    let project = Project::spec(
        "vars: {pw: {secret: true, default: \"hunter'two2\"}}\npreKubeadmCommands: [[login, '${{ pw }}']]\n\
         files: [{path: /f, content: '${% set p = pw %}${{ p | b64encode }}'}]",
    );
    let run = project.file("empty.yaml", "{}").ucc(["diff", "empty.yaml", "spec.yaml"]);
    let shown = String::from_utf8(run.stdout).unwrap();
    assert!(
        shown.contains("login") && !shown.contains("two2") && !shown.contains("aHVudGVy"),
        "{shown}"
    );
}

#[test]
fn a_secret_stays_masked_when_it_is_decoded() {
    let spec = "vars: {k: {secret: true, default: aHVudGVyMg==}}\nfiles: [{path: /f, encoding: base64, content: '${{ k }}'}]";
    let golden = record_golden(&Project::spec(spec), &[]);
    assert!(golden.contains("/f") && !golden.contains("hunter2"), "{golden}");
}

#[test]
fn a_clusterctl_form_of_a_secret_is_secret() {
    let template = "
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfig
metadata: {name: a}
spec:
  files: [{path: /etc/a, content: 'a ${DB_PASSWORD^^} b ${DB_PASSWORD:2} c ${DB_PASSWORD//-/_}'}]
";
    let project = Project::spec(template).env("DB_PASSWORD", "not-real-1");
    let golden = record_golden(&project, &["--kubernetes", "1.34.3", "--role", "init"]);
    assert!(golden.contains("| a <secret> b <secret> c <secret>\n"), "{golden}");
}

#[test]
fn a_proxy_password_must_be_encoded_and_is_in_no_unit() {
    let spec = |password| {
        Project::spec(format!("proxy: {{http: 'http://u:{password}@proxy.example:3128'}}"))
    };
    for password in ["not/real", "not?real", "not#real", "12/real"] {
        let error = spec(password).build(&[]).refused("invalid-value");
        assert!(error.contains("percent-encode") && !error.contains("real"), "{error}");
    }
    let built = spec("not%2Freal").build(&[]).text();
    assert!(built.contains("EnvironmentFile=") && !built.contains("Environment=\"HTTP"), "{built}");
}
