//! SSH keys, passwords and sudo rules.

use super::*;

fn user(key: &str, value: &str) -> String {
    format!("users:\n  - name: ops\n    {key}: '{value}'\n")
}

#[test]
fn junk_ssh_keys() {
    let junk = [
        "ssh-rsa AAAA...",
        "not a key",
        &KEY[..60],
        &KEY[12..],
        &KEY.replace("ssh-ed25519", "ssh-rsa"),
    ];
    for key in junk {
        finds(&user("sshAuthorizedKeys", key), &[&format!("warning[bad-ssh-key] {key}")]);
    }
    passes(&user("sshAuthorizedKeys", KEY));
    passes(&user("sshAuthorizedKeys", &format!("command=\"a b\",no-pty {KEY}")));
    finds_in_config("ssh_authorized_keys: [ssh-rsa junk]", &["warning[bad-ssh-key] ssh-rsa junk"]);
    finds(
        &file("/root/.ssh/authorized_keys", &format!("# a\n{KEY}\njunk")),
        &["warning[bad-ssh-key] junk"],
    );
}

#[test]
fn a_password_must_be_a_hash_and_is_not_shown() {
    finds(&user("passwd", "hunter22"), &["warning[password-not-hashed] 'hunter22"]);
    finds(&user("passwd", "$6$salt$cutshort"), &["warning[password-not-hashed] '$6"]);
    finds_in_config(
        "users: [default, {name: a, lock_passwd: false, hashed_passwd: hunter22}]",
        &["warning[password-not-hashed]"],
    );
    passes(&user("passwd", &format!("$6$rounds=4096$salt${}", "a".repeat(86))));
    passes(&user("passwd", "*"));
    let stderr = Project::spec(user("passwd", "hunter22")).ucc(["check", "spec.yaml"]).stderr;
    assert!(!stderr.contains("hunter22"), "{stderr}");
}

#[test]
fn sudo_rules() {
    let broken = [
        "ALL",
        "(ALL) NOPASSWD:ALL",
        "ops ALL=(ALL) ALL",
        "ALL=(ALL NOPASSWD:ALL",
        "ALL=(ALL) NOPASSWD ALL",
        "ALL=(ALL) NOPASSWORD:ALL",
        "ALL=(ALL) NOPASSWD:",
        "ALL=(ALL) systemctl restart a",
    ];
    for rule in broken {
        finds(&user("sudo", rule), &[&format!("error[bad-sudo-rule] {rule}")]);
    }
    let valid = [
        "ALL=(ALL:ALL) ALL",
        "ALL = (root) NOPASSWD: SETENV: /bin/a b, /bin/c",
        "a, b=NOPASSWD:ALL, !/bin/su",
        "ALL=(ALL) CWD=/ ALL",
        "ALL=sudoedit /etc/a",
    ];
    valid.into_iter().for_each(|rule| passes(&user("sudo", rule)));
    let lines = "Defaults:ops !requiretty\n%adm ALL=(ALL) \\\n  ALL\nALL=(ALL) ALL";
    finds(&file("/etc/sudoers.d/ops", lines), &["error[bad-sudo-rule] ALL=(ALL) ALL"]);
}

#[test]
fn a_list_without_default_drops_the_images_user() {
    finds("#cloud-config\nusers: [{name: ops}]\n", &["warning[default-user-dropped] users"]);
    // Beside a part, ucc lists the default user itself.
    passes(
        "additionalUserData: [{name: a, type: text/cloud-config, content: 'users: [{name: ops}]'}]",
    );
    finds_in_config("users: [default, {name: ops}]", &[]);
    let with_own_key =
        format!("#cloud-config\nusers: [{{name: ops, ssh_authorized_keys: [{KEY}]}}]\n");
    finds(&with_own_key, &["note[default-user-dropped] users"]);
    finds(&format!("{with_own_key}password: a\n"), &["warning[default-user-dropped] users"]);
}
