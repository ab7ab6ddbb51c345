//! The module and its examples, under real Terraform and OpenTofu.

use std::fs;

use serde_json::Value;

use super::{NOT_NORMALISED, noise, unbase64};
use crate::support::tools::{Verdict, repository};
use crate::support::{Project, Terraform};

/// A spec that builds, with a warning.
pub const WITH_WARNING: &str = "format: ignition\nos: ubuntu-24.04\n";

const SPEC: &str = "\
vars: {word: {}, token: {secret: true}, undeclared: {}}
files:
  - {path: /etc/a, content: \"say ${{ word }}\\n${{ token }} ${{ undeclared }}\\n\"}
  - {path: /etc/b, contentFrom: {file: b.txt}}
";

/// One secret that only the spec knows to be one, and one that only Terraform does.
const SECRETS: &str = r#"token = "hunter2-spec", undeclared = sensitive("hunter2-terraform")"#;

/// A root module that calls ours.
struct Root {
    tool: Terraform,
    project: Project,
}

impl Root {
    /// One for each tool. `arguments` are those of the module, and `rest` is further configuration.
    fn each(project: impl Fn() -> Project, arguments: &str, rest: &str) -> Vec<Self> {
        let root = |tool: Terraform| {
            let main = format!(
                "module \"node\" {{\nsource = \"./module\"\nspec = \"${{path.module}}/spec.yaml\"\n{arguments}\n}}\n\
                variable \"word\" {{ default = \"hello\" }}\n\
                resource \"terraform_data\" \"machine\" {{ triggers_replace = module.node.user_data_base64 }}\n\
                output \"node\" {{\nvalue = module.node\nsensitive = true\n}}\n{rest}\n"
            );
            Self::start(tool, project().file("main.tf", main), "")
        };
        Terraform::all().into_iter().map(root).collect()
    }

    /// Copies `terraform/` to `module/`, and initialises `folder`.
    fn start(tool: Terraform, mut project: Project, folder: &str) -> Self {
        for name in ["main.tf", "variables.tf", "outputs.tf", "versions.tf", "examples/worker.yaml"]
        {
            project = project.file(
                &format!("module/{name}"),
                fs::read(repository("terraform").join(name)).unwrap(),
            );
        }
        tool.run(project.path(folder), ["init"]).success();
        Self { tool, project }
    }

    fn run(&self, args: &str) -> Verdict {
        self.tool.run(self.project.path(""), args.split(' '))
    }

    fn outputs(&self) -> Value {
        serde_json::from_str(&self.run("output -json node").success().stdout).unwrap()
    }

    fn build(&self, word: &str) -> Vec<u8> {
        let values =
            [&format!("word={word}"), "token=hunter2-spec", "undeclared=hunter2-terraform"];
        self.project.build(&values.map(|value| ["--set", value]).concat()).bytes()
    }
}

#[track_caller]
fn without_secrets(verdict: Verdict) -> String {
    let shown = verdict.stdout + &verdict.stderr;
    // The second is "#cloud-config" in base64, and the third gzip's header.
    for secret in ["hunter2", "I2Nsb3VkLWNvbmZpZ", "H4sI"] {
        assert!(!shown.contains(secret), "{shown}");
    }
    shown
}

#[test]
#[ignore = "needs terraform"]
fn apply_gives_the_bytes_of_a_build_and_a_plan_shows_the_changed_line() {
    let project =
        || Project::spec(SPEC).file("b.txt", format!("{NOT_NORMALISED}\n{}far away\n", noise(600)));
    for root in Root::each(project, &format!("vars = {{ word = var.word, {SECRETS} }}"), "") {
        let applied = without_secrets(root.run("apply -auto-approve").success());
        assert!(
            applied.contains("say hello") && applied.contains("<secret> <secret>"),
            "{applied}"
        );
        let (outputs, bytes) = (root.outputs(), root.build("hello"));
        assert_eq!(unbase64(&outputs["user_data_base64"]), bytes);
        assert_eq!((&outputs["size"], &outputs["limit"]), (&bytes.len().into(), &16_384.into()));
        root.run("plan -detailed-exitcode").success();

        let plan = without_secrets(root.run("plan -var word=goodbye").success());
        assert!(plan.contains("say hello") && plan.contains("say goodbye"), "{plan}");
        assert!(!plan.contains("far away"), "{plan}");
    }
}

#[test]
#[ignore = "needs terraform"]
fn a_value_unknown_until_apply_works_and_so_does_gzip() {
    let project = || Project::spec(SPEC).file("b.txt", noise(25_500));
    let arguments = format!("vars = {{ word = terraform_data.late.output, {SECRETS} }}");
    for root in
        Root::each(project, &arguments, "resource \"terraform_data\" \"late\" { input = \"späť\" }")
    {
        let applied = without_secrets(root.run("apply -auto-approve").success());
        assert!(applied.contains("will be read during apply"), "{applied}");
        let outputs = root.outputs();
        assert_eq!(unbase64(&outputs["user_data_base64"]), root.build("späť"));
        assert_eq!(outputs["user_data"], Value::Null);
        root.run("plan -detailed-exitcode").success();
    }
}

#[test]
#[ignore = "needs terraform"]
fn an_oversized_spec_fails_the_plan_with_the_size_report() {
    let project = || Project::spec(SPEC).file("b.txt", noise(60_000));
    for root in Root::each(project, &format!("vars = {{ word = var.word, {SECRETS} }}"), "") {
        let verdict = root.run("plan");
        assert_eq!(verdict.status, 1);
        let shown = without_secrets(verdict);
        for expected in ["error[over-limit]", "16,384", "/etc/b"] {
            assert!(shown.contains(expected), "{shown}");
        }
    }
}

#[test]
#[ignore = "needs terraform"]
fn a_warning_shows_in_the_plan() {
    for root in Root::each(|| Project::spec(WITH_WARNING), "", "") {
        let plan = root.run("plan").success().stdout;
        assert!(plan.contains("ucc has warnings") && plan.contains("spec.yaml:"), "{plan}");
    }
}

/// The providers of the clouds are not installed, so of their examples only the module's call runs.
#[test]
#[ignore = "needs terraform"]
fn the_examples_plan_and_only_a_change_of_meaning_replaces_the_machine() {
    let example =
        |name: &str| fs::read_to_string(repository("terraform/examples").join(name)).unwrap();
    let hash = "0".repeat(64);
    let values = format!(
        "cluster = {{ endpoint = \"10.0.0.10:6443\", ca_cert_hash = \"sha256:{hash}\" }}\ntoken = \"abcdef.0123456789abcdef\"\n"
    );
    for tool in Terraform::all() {
        tool.run(repository("terraform"), ["fmt", "-check", "-recursive"]).success();
        let folder = "module/examples/a";
        let project = Project::new()
            .file(&format!("{folder}/terraform.tfvars"), &values)
            .file(&format!("{folder}/main.tf"), example("replace-on-change/main.tf"))
            .file(&format!("{folder}/user_data.tf"), example("replace-on-change/user_data.tf"));
        let Root { tool, project } = Root::start(tool, project, folder);
        let folder = project.path(folder);
        let run = |args: &str| without_secrets(tool.run(&folder, args.split(' ')).success());
        run("apply -auto-approve");

        for call in [
            example("aws/user_data.tf").replace("cloud = ", "compression = \"gzip\"\ncloud = "),
            example("openstack/user_data.tf"),
        ] {
            fs::write(folder.join("user_data.tf"), call).unwrap();
            run("plan -detailed-exitcode");
        }
        let plan = run("plan -var token=abcdef.fedcba9876543210");
        assert!(plan.contains("terraform_data.worker will be replaced"), "{plan}");
        assert!(!plan.contains("fedcba9876543210"), "{plan}");
    }
}
