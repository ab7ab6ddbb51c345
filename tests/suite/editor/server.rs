//! `ucc lsp`, over its protocol.

use serde_json::{Value, json};

use super::client::Editor;
use crate::support::Project;

const BUTANE: &str = "variant: fcos\nversion: 1.5.0\n";
const BASE: &str = "vars:\n  region: {default: eu, description: Where it runs}\nfiles: []\n";

fn editor() -> Editor {
    Editor::new(Project::new().file("base.yaml", BASE), &[])
}

fn offered(name: &str, text: &str) -> Vec<String> {
    let items = editor().write(name, text).at_cursor("completion");
    let items = items.as_array().into_iter().flatten();
    items.map(|item| item["textEdit"]["newText"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_diagnostic_underlines_its_place_in_utf_16_units() {
    let cases = [
        ("a.yaml", "files: [{content: 🚀é🚀, path: /a, ownr: root}]\n", "unknown-key ownr"),
        (
            "b.yaml",
            "files: [{content: 🚀é🚀, path: /a, ownr: root}]\r\nos: debian-13\r\n",
            "unknown-key ownr",
        ),
        (
            "my spéc.yaml",
            "units:\n  - name: a.service\n    content: |\n      [Unit]\n      Descripton=🚀\n      [Service]\n      ExecStart=/bin/true\n",
            "bad-unit-line Descripton=🚀",
        ),
        (
            "c.yaml",
            "preKubeadmCommands:\n  - |\n    echo 🚀\n    echo 🚀; apt-get install -y jq\n",
            "package-lock apt-get",
        ),
        ("d.yaml", "#cloud-config\nruncmd: [echo 🚀]\npakages: [jq]\n", "unknown-key pakages"),
        (
            "e.bu",
            &format!("{BUTANE}storage: {{files: [{{path: /🚀, mod: 420}}]}}\n"),
            "unknown-key mod",
        ),
        ("ucc.yaml", "targets:\n  - {spec: a.yaml, formt: shell}\n", "unknown-key formt"),
    ];
    for (name, text, expected) in cases {
        let found = editor().write(name, text).findings(name);
        assert!(found.len() == 1 && found[0].starts_with(expected), "{name}: {found:?}");
    }
}

#[test]
fn a_diagnostic_goes_when_it_is_mended_and_when_its_file_is_closed() {
    let mut editor = editor();
    assert_eq!(editor.write("a.yaml", "os: debian-13\nuser: []\n").findings("a.yaml").len(), 1);
    assert_eq!(editor.write("a.yaml", "os: debian-13\nusers: []\n").findings("a.yaml"), [""; 0]);
    // Nothing in this text tells that it is a spec.
    assert_eq!(
        editor.write("a.yaml", "whatever: 1\n").findings("a.yaml"),
        ["unknown-key whatever"]
    );
    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("a.yaml")}}));
    assert_eq!(editor.findings("a.yaml"), [""; 0]);
}

#[test]
fn other_yaml_is_left_alone() {
    for text in [
        "services:\n  web: {image: nginx}\n‸",
        "apiVersion: v1\nkind: Pod\n‸",
        "include: [ci.yml]\nstages: [a]\n‸",
    ] {
        let compose = "include: [other.yaml]\nservices: {}\n";
        let mut editor = Editor::new(Project::new().file("compose.yaml", compose), &[]);
        assert_eq!(editor.write("other.yaml", text).findings("other.yaml"), [""; 0], "{text}");
        assert_eq!(editor.at_cursor("completion"), Value::Null);
    }
}

#[test]
fn an_unsaved_include_counts_and_sees_the_variables_of_its_includer() {
    let spec = "os: debian-13\nvars: {tool: {default: jq}}\ninclude: [parts/tools.yaml]\n";
    let project = Project::spec(spec).file("parts/tools.yaml", "packages: ['${{ tool }}']\n");
    let mut editor = Editor::new(project, &[]);
    editor.write("parts/tools.yaml", "packages: ['${{ tool }}']\n");
    assert_eq!(editor.findings("parts/tools.yaml"), [""; 0]);

    editor.write("spec.yaml", spec).write("parts/tools.yaml", "packages: ['${{ tol }}']\n");
    assert_eq!(editor.findings("parts/tools.yaml"), ["undefined-variable tol"]);
    assert_eq!(editor.findings("spec.yaml"), ["undefined-variable parts/tools.yaml"]);
    let shown = &editor.diagnostics("spec.yaml")[0];
    assert!(
        shown["message"].as_str().unwrap().starts_with("tools.yaml:1: `tol` is not"),
        "{shown}"
    );
    assert_eq!(shown["relatedInformation"][0]["location"]["uri"], editor.uri("parts/tools.yaml"));

    editor.write("spec.yaml", "os: debian-13\ninclude: [new.yaml]\n");
    assert_eq!(editor.findings("spec.yaml"), ["unreadable-file new.yaml"]);
    assert_eq!(editor.write("new.yaml", "packages: [jq]\n").findings("spec.yaml"), [""; 0]);
}

#[test]
fn values_come_from_the_project_or_the_options_and_secrets_stay_masked() {
    let spec = "os: debian-13\nvars: {name: {secret: true}}\nhostname: ${{ name }}\n";
    let findings = |project: Project, options: &[&str]| {
        let mut editor = Editor::new(project, options);
        let all = json!(editor.write("spec.yaml", spec).diagnostics("spec.yaml")).to_string();
        assert!(!all.contains("hunter"), "{all}");
        editor.findings("spec.yaml")
    };
    assert_eq!(findings(Project::spec(spec), &[]), ["not-checked name"]);
    assert_eq!(findings(Project::spec(spec), &["--set", "name=hunter-two"]), [""; 0]);
    let targets =
        "targets: [{spec: spec.yaml, values: {name: hunter two}, matrix: {provider: [aws, gce]}}]";
    let found = findings(Project::spec(spec).file("ucc.yaml", targets), &[]);
    assert_eq!(
        Vec::from_iter(found.iter().filter(|it| it.starts_with("invalid-value"))).len(),
        1,
        "{found:?}"
    );
}

#[test]
fn each_suggestion_is_a_quick_fix() {
    let unit = "units:\n  - name: a.service\n    content: |\n      [Service]\n      ExecStart=/bin/true\n      Restart=no\n";
    let butane = format!("{BUTANE}passwd: {{users: [{{name: core}}]}}\n");
    let cases = [
        ("files: [{content: 🚀, path: /a, owner: root}]\n", "owner", "ownr"),
        ("files: []\nos: 'debian-13'\n", "debian-13", "debain-13"),
        ("os: debian-13\npreKubeadmCommands: [date]\n", "preKubeadmCommands", "runcmd"),
        ("os: debian-13\ninclude: [{snippet: containerd}]\n", "containerd", "contanerd"),
        ("os: debian-13\ntimezone: Europe/Berlin\n", "Berlin", "Berln"),
        (
            "os: debian-13\nvars: {tool: {default: jq}}\npackages: ['tol-${{ tool }}']\n",
            "tool }",
            "tol }",
        ),
        (unit, "Restart", "Restrat"),
        ("#cloud-config\npackages: [jq]\n", "packages", "pakages"),
        (&butane, "users", "user"),
    ];
    for (right, word, slip) in cases {
        let (mut editor, wrong) = (editor(), right.replace(word, slip));
        assert_eq!(editor.write("a.yaml", right).write("a.yaml", &wrong).fixed("a.yaml"), right);
    }
}

#[test]
fn completion_knows_what_may_stand_at_the_cursor() {
    let spec = |text: &str| format!("apiVersion: ucc/v1\n{text}");
    let cases = [
        (spec("pre‸\nos: debian-13\n"), "preKubeadmCommands: ", "os: "),
        (spec("files:\n  - path: /a\n    ‸\n"), "permissions: ", "path: "),
        (spec("files:\n  - pa‸: /a\n"), "path", "users"),
        (spec("files: [{path: /🚀, ‸"), "content: ", "path: "),
        (spec("files:\n  ‸\nbroken: [\n"), "path: ", "os: "),
        (spec("os: ubuntu-‸\n"), "ubuntu-24.04", "aws"),
        (spec("minify: ‸\n"), "true", "aws"),
        (spec("joinConfiguration:\n  nodeRegistration:\n    ‸\n"), "criSocket: ", "discovery: "),
        (spec("include:\n  - snippet: ‸\n"), "containerd", "file: "),
        (
            spec("include:\n  - snippet: node-preparation\n    with:\n      ‸\n"),
            "firewall: ",
            "mirrors: ",
        ),
        (spec("include:\n  - file: base.yaml\n    with: {‸}\n"), "region: ", "firewall: "),
        (spec("include: [base.yaml]\nhostname: a-${{ ‸ }}\n"), "region", "os: "),
        (
            spec("include: [base.yaml]\ncommands:\n  - |\n    echo ${{ instance.‸\n"),
            "instance.zone",
            "run: ",
        ),
        (spec("files:\n  - {path: /a, when: target.‸}\n"), "target.family", "true"),
        ("#cloud-config\nusers:\n  - name: a\n    ‸\n".into(), "ssh_authorized_keys: ", "runcmd: "),
        (format!("{BUTANE}storage:\n  files:\n    - ‸\n"), "contents: ", "units: "),
    ];
    for (text, wanted, unwanted) in cases {
        let offered = offered("a.yaml", &text);
        let has = |word: &str| offered.iter().any(|it| it == word);
        assert!(has(wanted) && !has(unwanted), "{text}\n{offered:?}");
    }
    assert_eq!(offered("a.yaml", &spec("commands:\n  - |\n    ec‸\n")), [""; 0]);
    assert!(offered("spec.yaml", "‸").contains(&"os: ".into()));
    assert!(offered("ucc.yaml", "targets:\n  - ‸").contains(&"matrix: ".into()));
}

#[test]
fn hover_explains_keys_values_variables_and_parameters() {
    let cases = [
        ("files: [{path: /🚀, permis‸sions: '0600'}]", "mode"),
        ("provider: a‸ws", "16,384"),
        ("include: [base.yaml]\nhostname: ${{ reg‸ion }}", "Where it runs.\n\nDefault: `\"eu\"`"),
        ("include: [{snippet: node-preparation, with: {fire‸wall: keep}}]", "firewall"),
        (
            "vars: {key: {secret: true, default: hunter2}}\nhostname: ${{ k‸ey }}",
            "A secret variable",
        ),
    ];
    for (text, expected) in cases {
        let hover =
            editor().write("a.yaml", &format!("apiVersion: ucc/v1\n{text}\n")).at_cursor("hover");
        let shown = hover["contents"]["value"].as_str().unwrap_or_default();
        assert!(shown.contains(expected) && !shown.contains("hunter2"), "{text}: {hover}");
    }
    let hover = editor().write("a.yaml", "#cloud-config\nboot‸cmd: [date]\n").at_cursor("hover");
    assert!(hover.to_string().contains("every boot"), "{hover}");
}

#[test]
fn an_include_and_a_variable_lead_to_their_definitions() {
    let cases = [
        ("include: [base.y‸aml]", "base.yaml", 0),
        ("include: [base.yaml]\nhostname: ${{ ‸region }}", "base.yaml", 1),
        ("include: [{file: base.yaml, with: {regio‸n: us}}]", "base.yaml", 1),
        ("hostname: ${{ pool‸.name }}\nvars:\n  pool: {type: map}", "a.yaml", 3),
    ];
    for (text, name, line) in cases {
        let mut editor = editor();
        let found =
            editor.write("a.yaml", &format!("os: debian-13\n{text}\n")).at_cursor("definition");
        let place = json!([found[0]["uri"], found[0]["range"]["start"]["line"]]);
        assert_eq!(place, json!([editor.uri(name), line]), "{text}");
    }
}

#[test]
fn the_size_is_that_of_the_build_also_over_the_limit() {
    let label = |text: &str, options: &[&str]| {
        let mut editor = Editor::new(Project::new(), options);
        editor.write("a.yaml", text).for_all_of("a.yaml", "inlayHint")[0]["label"].clone()
    };
    let spec = "files: [{path: /a, content: b}]\ncompression: none\n";
    let size = Project::spec(spec).build(&[]).bytes().len();
    assert_eq!(label(spec, &[]), format!("{size} of 16,384 bytes (cloud-config, aws)"));
    assert_eq!(label(spec, &["--limit=10"]), format!("{size} of 10 bytes (cloud-config, aws)"));
    assert_eq!(label("#cloud-config\npackages: [jq]\n", &[]), "29 of 16,384 bytes (aws)");
    assert_eq!(
        label(BUTANE, &[]),
        format!("{} of 16,384 bytes (aws)", r#"{"ignition":{"version":"3.4.0"}}"#.len())
    );
}

#[test]
fn no_place_of_the_cursor_in_a_half_written_spec_ends_the_server() {
    let text = "os: debian-13 # é🚀\ninclude: [base.yaml, {snippet: \"x\"}]\nfiles:\n- {path: '-${{ a.b }}', when: -x}\n- content: |\n    ${% if 🚀\n";
    let mut editor = editor();
    for (at, _) in text.char_indices() {
        for rest in [&text[at..], ""] {
            editor.write("a.yaml", &format!("{}‸{rest}", &text[..at]));
            for method in ["completion", "hover", "definition"] {
                editor.at_cursor(method);
            }
        }
    }
    assert!(editor.ask("textDocument/hover", json!({})).is_err());
    assert_eq!(editor.ask("textDocument/rename", json!({})).unwrap_err().code, -32601);
    editor.ask("shutdown", Value::Null).unwrap();
    editor.tell("exit", Value::Null);
    assert_eq!(editor.leave(), Some(0));
}

#[test]
fn an_open_document_is_built_from_the_bytes_that_would_be_saved() {
    let mut editor = editor();
    let config = "#cloud-config\r\nruncmd: [a]\r\npackages: [jq]\r\n";
    let hints = editor.write("a.yaml", config).for_all_of("a.yaml", "inlayHint");
    assert_eq!(hints[0]["label"], format!("{} of 16,384 bytes (aws)", config.len()));
    editor.write("a.yaml", &config.replace("packages", "pakages"));
    assert_eq!(editor.findings("a.yaml"), ["unknown-key pakages"]);
    assert_eq!(editor.fixed("a.yaml"), config);

    editor.write("a.yaml", &format!("\u{feff}{config}"));
    assert_eq!(editor.diagnostics("a.yaml")[0]["code"], "dropped-at-boot");

    // The protocol ends a line at a lone CR too.
    editor.write("b.yaml", "os: debian-13\rfiles: [{path: /a, ownr: root}]\r");
    let edits = &editor.for_all_of("b.yaml", "codeAction")[0]["edit"]["changes"];
    assert_eq!(
        edits[editor.uri("b.yaml")][0]["range"]["start"],
        json!({"line": 1, "character": 19})
    );
}
