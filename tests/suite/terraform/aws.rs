//! The example of a whole cluster on AWS, applied against moto: `tests/run --aws`.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::unbase64;
use crate::support::tools::{Verdict, repository, tool};
use crate::support::{Project, Terraform};

#[test]
#[ignore = "needs aws, terraform, stores"]
fn the_cluster_example_keeps_its_secrets_in_the_store_alone() {
    let project = Project::new();
    let copy = Verdict::of(
        Command::new("cp").arg("-r").arg(repository("terraform")).arg(project.path("")),
    );
    copy.success();
    let example = project.path("terraform/examples/aws-cluster");
    project.ucc(["secrets", "terraform/examples/aws-cluster/secrets"]).bytes();

    let terraform = Terraform::terraform().command(&example);
    let mut apply = Command::new("unshare");
    apply
        .args(["--net", "--map-root-user", "bash"])
        .arg(repository("tests/suite/terraform/aws.sh"));
    apply.arg(tool("stores").join("env/bin/python")).arg(terraform.get_program());
    apply.envs(terraform.get_envs().map(|(name, value)| (name, value.unwrap())));
    apply.env("TF_CLI_CONFIG_FILE", tool("terraform-aws").join("cli.tfrc")).current_dir(&example);
    let applied = Verdict::of(&mut apply).success();
    let state: Value = serde_json::from_str(&applied.stdout).unwrap();

    let read = |name: &str| fs::read_to_string(example.join(name)).unwrap();
    let mut views = vec![read("terraform.tfstate"), applied.stderr];
    let mut fetched = Vec::new();
    for user_data in state["userData"].as_array().unwrap() {
        let machine = Project::new().file("user-data", unbase64(user_data));
        let view = machine.ucc(["inspect", "user-data", "--json", "--show-secrets"]).text();
        fetched.push(view.contains("/etc/ucc/store get aws-ssm:/clusters/prod/pki/"));
        views.push(view);
    }
    fetched.sort();
    assert_eq!(fetched, [false, false, true, true, true]);

    let parameters = state["parameters"].as_object().unwrap();
    assert_eq!((parameters.len(), &parameters["/clusters/prod/token"]), (8, &"refreshed".into()));
    for (name, value) in parameters {
        let own = read(&name.replace("/clusters/prod", "secrets"));
        assert!(name.ends_with("/token") || *value == own, "{name}");
        let line = own.lines().find(|line| !line.starts_with("-----")).unwrap();
        if name.ends_with(".key") || name.ends_with("/token") {
            assert!(views.iter().all(|it| !it.contains(line)), "{name}");
        }
    }
    let [statement] = &state["worker"].as_array().unwrap()[..] else { panic!("{state}") };
    assert_eq!(statement["Action"], "ssm:GetParameter");
    assert!(statement["Resource"].to_string().ends_with(":parameter/clusters/prod/token\"]"));
}
