//! Variables, expressions and `when`.

use super::{config, content, entry, refused};
use crate::common::inputs::base64;
use crate::support::Project;

fn file_with(vars: &str, text: &str) -> String {
    format!("vars: {vars}\nfiles:\n- path: /f\n  content: {}\n", serde_json::json!(text))
}

#[test]
fn set_overrides_the_environment_then_values_files_then_the_default() {
    let project = Project::spec(file_with("{v: {default: default}}", "${{ v }}"))
        .file("a.yaml", "v: a")
        .file("b.json", r#"{"v": "b"}"#)
        .file("v.txt", "file\r\n");
    let files = ["--values", "a.yaml", "--values", "b.json"];
    assert_eq!(content(project.build(&[])), "default");
    assert_eq!(content(project.build(&files)), "b");
    let project = project.env("UCC_VAR_v", "environment").env("UCC_VAR_unrelated", "x");
    assert_eq!(content(project.build(&files)), "environment");
    assert_eq!(content(project.build(&["--set", "v=a=b"])), "a=b");
    assert_eq!(content(project.build(&["--set-file", "v=v.txt"])), "file");
}

#[test]
fn values_are_printed_as_typed() {
    let vars = "{a: {default: 1.30}, b: {type: bool, default: YES}, c: {default: no}, \
                d: {default: [0644, 1.10]}, e: {type: int, default: 2}, f: {type: number, default: 0.50}}";
    let text = "${{ a }} ${{ b }} ${{ c }} ${{ d | join(',') }} ${{ e + 1 }} ${{ f }}";
    assert_eq!(
        content(Project::spec(file_with(vars, text)).build(&[])),
        "1.30 true no 0644,1.10 3 0.50"
    );
}

#[test]
fn other_template_syntax_is_literal() {
    let literal = "${A} {{ .Name }} {% if %} {# %i $$ ${#a[@]}\n";
    let spec = file_with("{}", &format!("${{{{ '${{{{' }}}}{literal}"));
    assert_eq!(content(Project::spec(spec).build(&[])), format!("${{{{{literal}"));
}

#[test]
fn a_value_is_never_structure_or_a_template() {
    let project = Project::spec(file_with("{v: {type: string}}", "${{ v }}"));
    for value in ["x\n- path: /etc/shadow\n  content: y", "[a, b]", "null", "${{ 7 * 7 }}"] {
        let built = config(project.build(&["--set", &format!("v={value}")]));
        assert_eq!(built["write_files"].as_array().unwrap().len(), 1);
        assert_eq!(entry(&built, "/f")["content"], value);
    }
}

#[test]
fn a_list_variable_fills_a_list() {
    let project =
        Project::spec("vars: {g: {type: list}}\nusers:\n- name: a\n  groups: [adm, '${{ g }}']");
    for value in ["g=b,c", "g=[b, c]", r#"g=["b","c"]"#] {
        let built = config(project.build(&["--set", value]));
        assert_eq!(built["users"][1]["groups"], serde_json::json!(["adm", "b", "c"]));
    }
}

#[test]
fn shell_text_takes_only_safe_values() {
    let build = |command: &str| {
        let spec = format!("vars: {{v: {{default: 'a; b'}}, l: {{default: ['a; b']}}}}\n{command}");
        Project::spec(spec).build(&[])
    };
    for unsafe_use in [
        "preKubeadmCommands: ['echo ${{ v }}']",
        "bootCommands: echo ${{ v }}",
        "postKubeadmCommands: ${{ l }}",
        "preKubeadmCommands: [[sudo, /bin/bash, -ec, 'echo ${{ v }}']]",
        "preKubeadmCommands: ['${% set raw_v = v %}echo ${{ raw_v }}']",
        "postKubeadmCommands: [{run: '${{ v }}'}]",
        "preKubeadmCommands: [{parallel: ['echo ${{ l[0] | upper }}']}]",
        "preKubeadmCommands: ['echo \"${{ v | quote }}\"']",
        "preKubeadmCommands: ['${% for x in l %}echo ${{ x }}${% endfor %}']",
        "files: [{path: /f, content: \"#!/bin/sh\\necho ${{ v }}\"}]",
    ] {
        build(unsafe_use).refused("unquoted-value");
    }
    for (safe_use, line) in [
        ("['echo ${{ v | quote }}']", "echo 'a; b'"),
        ("['echo ${{ l | quote }}']", "echo 'a; b'"),
        ("[[echo, '${{ v }}']]", "echo 'a; b'"),
        ("['echo ${{ v | raw }}']", "echo a; b"),
        ("['${{ l }}']", "'a; b'"),
        ("${{ l | raw }}", "a; b"),
    ] {
        let script = config(build(&format!("preKubeadmCommands: {safe_use}")));
        let script = entry(&script, "/var/lib/ucc/run")["content"].as_str().unwrap().to_owned();
        assert!(script.lines().any(|it| it == line), "{safe_use}: {script}");
    }
}

#[test]
fn when_keeps_or_drops_an_entry() {
    let project = Project::spec(
        "vars: {gpu: {type: bool, default: false}}\nfiles:\n\
         - {path: /f, content: gpu, when: gpu}\n- {path: /f, content: cpu, when: '${{ not gpu }}'}\n\
         - {path: /g, content: '${{ never_read }}', when: false}",
    );
    assert_eq!(content(project.build(&[])), "cpu");
    assert_eq!(content(project.build(&["--set", "gpu=True"])), "gpu");
    project.build(&["--set", "gpu=maybe"]).refused("invalid-value");
    refused(
        "vars: {a: {type: string, default: 'false'}}\nfiles: [{path: /f, when: a}]",
        "wrong-type",
    );
}

#[test]
fn a_template_file_is_expanded_and_its_faults_point_into_it() {
    let spec =
        "vars: {v: {default: x}}\nfiles: [{path: /f, contentFrom: {file: t, template: true}}]";
    assert_eq!(content(Project::spec(spec).file("t", "a\r\n${{ v }}\r\n").build(&[])), "a\nx\n");
    let stderr =
        Project::spec(spec).file("t", "a\n ${{ w }}\n").build(&[]).refused("undefined-variable");
    assert!(
        stderr.contains("--> t:2:6") && stderr.contains("included from spec.yaml:2:"),
        "{stderr}"
    );
    let literal = spec.replace(", template: true", "");
    assert_eq!(content(Project::spec(literal).file("t", "${{ w }}").build(&[])), "${{ w }}");
}

#[test]
fn every_missing_value_is_reported_once() {
    let run = Project::spec(file_with("{a: {}, b: {type: int}}", "${{ a }}${{ b }}")).build(&[]);
    assert_eq!(run.codes(), ["missing-value", "missing-value"]);
}

#[test]
fn instance_values_take_no_filter_and_only_go_where_the_runner_fills_them_in() {
    for spec in [
        "hostname: ${{ instance.id | upper }}",
        "hostname: ${{ instance.rack }}",
        "vars: {id: {default: '${{ instance.id }}'}}\nhostname: ${{ id | upper }}",
        "files: [{path: /f, when: instance.id}]",
        "files: [{path: '/etc/${{ instance.id }}'}]",
        "bootCommands: ['echo ${{ instance.id }}']",
        "provider: vultr\nhostname: ${{ instance.privateIp }}",
    ] {
        refused(spec, "instance-value");
    }
}

#[test]
fn text_around_a_lone_expression_is_kept() {
    let vars = "{n: {type: int, default: 3}, instance_types: {default: [a]}}";
    for (text, expected) in [("${{ n }}\n", "3\n"), ("${{ n }}-{{ .Name }}", "3-{{ .Name }}")] {
        assert_eq!(content(Project::spec(file_with(vars, text)).build(&[])), expected);
    }
    let spec = format!("vars: {vars}\nusers: [{{name: u, groups: '${{{{ instance_types }}}}'}}]");
    assert_eq!(config(Project::spec(spec).build(&[]))["users"][1]["groups"][0], "a");
}

#[test]
fn under_jinja_a_value_is_no_template_unless_it_is_raw() {
    let build = |text| {
        let spec = file_with("{v: {default: '{{ v1.region }}'}}", text);
        Project::spec(format!("jinja: true\n{spec}")).build(&[])
    };
    build("${{ v }}").refused("unquoted-value");
    assert_eq!(content(build("${{ v | raw }}")), "{{ v1.region }}");
}

#[test]
fn a_value_is_no_syntax_in_a_unit_or_a_cloud_config() {
    let build =
        |text: &str| Project::spec(file_with("{v: {default: 'a%40b; c'}}", text)).build(&[]);
    for (text, filter, expected) in [
        ("[Service]\nEnvironment=\"A=@\"", "systemd", "a%%40b; c"),
        ("#cloud-config\nfinal_message: @", "tojson", "\"a%40b; c\""),
    ] {
        build(&text.replace('@', "${{ v }}")).refused("unquoted-value");
        let escaped = build(&text.replace('@', &format!("${{{{ v | {filter} }}}}")));
        assert_eq!(content(escaped), text.replace('@', expected));
    }
}

#[test]
fn the_systemd_filter_escapes_a_value_for_its_place() {
    let build = |line: &str, value: &str, filter: &str| {
        let text = format!("[Service]\n{}\n", line.replace('@', &format!("${{{{ v{filter} }}}}")));
        Project::spec(file_with("{v: {}}", &text)).build(&["--set", &format!("v={value}")])
    };
    for (line, value, expected) in [
        ("Environment=\"A=@\"", r#"p"w d\t$x"#, r#"p\"w d\\t$x"#),
        ("Environment=A=@", "a b", r"a\x20b"),
        ("ExecStart=/bin/echo \\\n# why\n  '@'", "it's $x", r"it\'s $$x"),
        ("ExecStart=:/bin/echo @", "$x;", r"$x\x3b"),
        ("SyslogIdentifier=@", r#"a"\b%"#, r#"a"\b%%"#),
    ] {
        let run = build(line, value, " | systemd");
        assert_eq!(run.codes(), [""; 0], "{line}");
        assert_eq!(content(run), format!("[Service]\n{}\n", line.replace('@', expected)));
    }
    for (line, value, filter) in
        [("ExecStart=/bin/echo @", "a b", " | systemd"), ("Environment=A=@", r"DOM\tom", "")]
    {
        let run = build(line, value, filter);
        assert_eq!(run.codes(), ["unquoted-value"], "{line}");
        assert!(content(run).contains(value));
    }
    build("SyslogIdentifier=@", "a\\", " | systemd").refused("unquoted-value");
}

#[test]
fn text_is_not_compared_with_a_number() {
    let spec = |default| {
        format!(
            "vars: {{n: {{default: {default}}}}}\nfiles: [{{path: /f, content: x, when: n < 10}}]"
        )
    };
    refused(&spec("'3'"), "wrong-type");
    assert_eq!(content(Project::spec(spec("3")).build(&[])), "x");
}

#[test]
fn a_value_need_suit_only_one_of_several_specs() {
    let project = Project::spec(file_with("{v: {}}", "${{ v }}"))
        .file("plain.yaml", "packages: [jq]")
        .file("ucc.yaml", "targets: [{spec: spec.yaml}, {spec: plain.yaml}]");
    for call in ["check spec.yaml plain.yaml", "build --all --out-dir out", "test --update"] {
        project.ucc(call.split(' ').chain(["--set=v=1"])).bytes();
        project.ucc(call.split(' ').chain(["--set=v=1", "--set=w=1"])).refused("unknown-variable");
    }
    assert_eq!(project.ucc(["diff", "plain.yaml", "spec.yaml", "--set=v=1"]).stderr, "");
}

#[test]
fn a_terraform_query_is_checked_and_masked_like_a_file() {
    let ask = |spec: &str, secret_vars: &str| {
        let query = serde_json::json!({"spec_base64": base64(spec), "secret_vars": secret_vars});
        Project::new()
            .env("UCC_VAR_e", "from-the-shell")
            .stdin(query.to_string())
            .ucc(["terraform"])
    };
    assert_eq!(ask("users: [{name: a, sudo: ALL NOPASSWD ALL}]", "{}").status, 1);
    let spec = file_with("{k: {}, e: {}}", "${{ k | b64encode }} ${{ e }}");
    let summary = ask(&spec, r#"{"k": "hunter2"}"#).json()["summary"].to_string();
    assert!(summary.contains("<secret> from-the-shell"), "{summary}");
}

#[test]
fn a_list_on_the_command_line_that_starts_with_a_dash_is_not_split() {
    let project = Project::spec(file_with("{v: {type: list}}", "${{ v | join('|') }}"));
    for (value, items, warnings) in [
        ("--labels=a,b", "--labels=a,b", 0),
        ("--flags=-a,-b", "--flags=-a,-b", 1),
        ("-1\n-2", "-1 -2", 1),
        ("[--a, --b]", "--a|--b", 0),
        ("['--a,--b']", "--a,--b", 0),
        ("- a\n- b", "a|b", 0),
        ("---\n- a", "a", 0),
    ] {
        let run = project.build(&["--set", &format!("v={value}")]);
        assert_eq!(run.codes(), vec!["invalid-value"; warnings], "{value}");
        assert_eq!(content(run), items);
    }
}
