//! Placeholders and jinja.

use super::*;

const HEADER: &str = "## template: jinja\n";

#[test]
fn a_placeholder_that_nothing_fills() {
    finds(&steps(&["join ${CLUSTER_NAME}"]), &["warning[leftover-placeholder] ${CLUSTER_NAME}"]);
    finds(&runcmd(&["join --name=${cluster_name}"]), &["warning[leftover-placeholder] ${cluster"]);
    finds(&runcmd(&["A=\"{{REGION}}\" b"]), &["warning[leftover-placeholder] {{REGION}}"]);
    finds(
        &file("/etc/a.conf", "server: ${ENDPOINT}"),
        &["warning[leftover-placeholder] ${ENDPOINT}"],
    );
    finds(&file("/etc/a.yaml", "dns: ${dns_ip}"), &["warning[leftover-placeholder] ${dns_ip}"]);
    let unit = file("/etc/systemd/system/a.service", "[Service]\nExecStart=/a ${ARGS}");
    finds(&unit, &["warning[leftover-placeholder] ${ARGS}"]);
    finds_in_config("hostname: ${NODE_NAME}", &["warning[leftover-placeholder] ${NODE_NAME}"]);
    finds_in_config(
        "ssh_authorized_keys: ['${SSH_KEY}']",
        &["warning[leftover-placeholder] ${SSH"],
    );
    finds(
        "users: [{name: a, sshAuthorizedKeys: '${SSH_KEY}'}]",
        &["warning[leftover-placeholder] ${SSH"],
    );
}

#[test]
fn a_variable_that_something_could_fill() {
    passes(&steps(&[
        "export ARCH=a",
        "read -r NAME\nfor ITEM in a; do echo ${ARCH} ${NAME} ${ITEM}; done",
    ]));
    passes(&steps(&[
        "echo ${PATH} ${MAYBE:-a} '${LATER}'",
        ". /etc/os-release",
        "echo ${VERSION_ID}",
    ]));
    let config = file("/etc/a.conf", "server: ${ENDPOINT}");
    passes(&(config.clone() + &steps(&["envsubst </etc/a.conf >/etc/b"])));
    passes(&(config + &steps(&["sed -i 's/${ENDPOINT}/a/' /etc/a.conf"])));
    passes(&file("/etc/fluent-bit/a.conf", "Host ${TARGET}"));
    passes(&file(
        "/etc/systemd/system/a.service",
        "[Service]\nEnvironmentFile=/a\nExecStart=/a ${ARGS}",
    ));
}

#[test]
fn jinja_without_its_header() {
    let (tag, expected) =
        ("echo {{ ds.meta_data.hostname }}", ["warning[jinja-not-rendered] {{ ds"]);
    finds(&steps(&[tag]), &expected);
    finds(&runcmd(&[tag]), &expected);
    finds(&runcmd(&[tag]).replacen('\n', &format!("\n{HEADER}"), 1), &expected);
    finds(&part("text/cloud-config", &runcmd(&[tag])), &expected);
    passes(&format!("jinja: true\n{}", steps(&[tag])));
    passes(&format!("{HEADER}{}", runcmd(&[tag])));
    passes(&steps(&["docker ps --format '{{.ID}} {{ json .ds }}'"]));
}

#[test]
fn shell_text_that_jinja_breaks() {
    let cases = [
        ("docker ps --format '{{.ID}}'", "error[jinja-syntax] {{.ID}}"),
        ("echo {{ v1.region", "error[jinja-syntax] {"),
        ("echo {% if v1.region %}", "error[jinja-syntax] {% if"),
        ("echo {{ hostnme }}", "warning[unknown-jinja-name] hostnme"),
    ];
    for (text, expected) in cases {
        finds(&format!("{HEADER}#!/bin/bash\n{text}\n"), &[expected]);
        finds(&format!("jinja: true\n{}", steps(&[text])), &[expected]);
    }
    let length = "a=(1); echo ${#a[@]}";
    finds(&format!("{HEADER}#!/bin/bash\n{length}\n"), &["error[jinja-syntax] ${#a"]);
    finds(
        &part("text/jinja2", &format!("{HEADER}#!/bin/bash\n{length} ${{a#}}")),
        &["error[jinja-syntax] ${#a"],
    );
    passes(&format!("jinja: true\n{}", steps(&[length])));
    passes(&format!("{HEADER}#!/bin/bash\n{{% raw %}}\n{length} {{{{ x }}}}\n{{% endraw %}}\n"));
}

#[test]
fn real_jinja_passes_and_is_never_run() {
    let texts = [
        "{% for k in v1.public_ssh_keys %}echo {{ k | some_filter }}{% endfor %}",
        "{% macro m(a) %}{{ a }}{% endmacro %}echo {{ m(1) }}",
        "echo {{ 'a' * 999999999999 }} {{ range(10 ** 12) | list }}",
        &format!("echo {{{{ 1{} }}}}", " + 1".repeat(3000)),
        "docker ps --format \"{{ '{{' }}.ID{{ '}}' }}\"",
    ];
    texts.into_iter().for_each(|text| passes(&format!("{HEADER}#!/bin/bash\n{text}\n")));
    passes(&format!("{HEADER}#!/bin/cat\n{{{{ '}}}}'{} }}}}", "\n+ 1".repeat(3000)));
}

#[test]
fn the_header_of_a_template_is_read_in_any_letter_case() {
    let config = "#cloud-config\nruncmd:\n- echo {{ v1.local_hostname | default('a') }}\n";
    for header in ["## template: jinja", "## Template: Jinja"] {
        for (body, codes) in [(config, &[][..]), ("#!/bin/sh\nsource /a\n", &["bash-in-sh"])] {
            let project = Project::new().file("user-data", format!("{header}\n{body}"));
            assert_eq!(project.ucc(["check", "user-data"]).codes(), codes, "{header}\n{body}");
        }
    }
}
