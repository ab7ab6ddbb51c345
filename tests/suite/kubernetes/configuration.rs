//! The kubeadm configuration that ucc writes, and whether real kubeadm accepts it.

use serde_json::{Value, json};

use super::{Built, HASH, KEY, TOKEN, node, with_secrets};
use crate::support::tools::repository;
use crate::support::{Kubeadm, Project};

const REGISTRATION: &str = "
  nodeRegistration:
    name: 0123
    taints: [{key: a, value: yes, effect: NoSchedule}]
    kubeletExtraArgs: {v: 2, rotate-server-certificates: true}
kubeletConfiguration: {maxPods: '50', failSwapOn: no, systemReserved: {cpu: 1}}
";

#[test]
#[ignore = "needs kubeadm"]
fn real_kubeadm_accepts_every_role_on_both_apis() {
    let kubeadms = Kubeadm::all();
    let project = with_secrets(Project::new());
    let secrets = project.path("secrets");
    for kubeadm in kubeadms {
        for role in ["worker", "control-plane", "init", "[Master, Node]"] {
            let is_first = matches!(role, "init" | "[Master, Node]");
            let block = if is_first { "initConfiguration" } else { "joinConfiguration" };
            let rest = format!(
                "  podSubnet: 10.244.0.0/16,fd00:1::/56\n  serviceSubnet: 10.96.0.0/16,fd00:2::/112\n  \
                 tokenTTL: 0\n  certificateKey: {KEY}\n{block}:{REGISTRATION}"
            );
            let plain = node(role, kubeadm.version, &rest);
            let short = plain.replace(&format!("  token: {TOKEN}\n  caCertHash: {HASH}\n"), "");
            let with_folder =
                Built::of(&Project::spec(short), &["--secrets", secrets.to_str().unwrap()]);
            for built in [Built::spec(&plain), with_folder] {
                assert_eq!(built.stderr, "");
                assert!(built.config().contains(&format!("kubeadm.k8s.io/{}\n", kubeadm.api)));
                assert_eq!(built.files["/etc/kubeadm.yml"].0, 0o600);
                assert_eq!(built.config().contains(KEY), role != "worker");
                kubeadm.accept(built.config());
                built.files.get("/etc/kubeadm-join.yml").inspect(|(_, text)| kubeadm.accept(text));
            }
        }
    }
}

/// A value for each field of `form` that `minor` has, in the notation of `data/kubeadm.yaml`.
fn sample(form: &Value, minor: u32) -> Value {
    match form {
        Value::Array(item) => json!([sample(&item[0], minor)]),
        Value::Object(fields) => Value::from_iter(fields.iter().filter_map(|(key, form)| {
            let (name, since) = key.split_once("@1.").unwrap_or((key, "0"));
            let is_known = since.parse::<u32>().unwrap() <= minor && form != "any";
            is_known.then(|| (name.replace('*', "a"), sample(form, minor)))
        })),
        _ => match form.as_str().unwrap() {
            "bool" => json!(false),
            "int" | "number" => json!(1),
            "duration" => json!("1m"),
            "arguments" => json!({"a": "b"}),
            "address" | "name" | "endpoint" => json!("10.0.0.10"),
            "ranges" => json!("${RANGES}"),
            "token" => json!(TOKEN),
            "hash" => json!(HASH),
            "certificateKey" => json!(KEY),
            "path" => json!("/a"),
            words => json!(words.split('|').next()),
        },
    }
}

/// The samples are not valid together, but kubeadm decodes before it validates, and so still
/// reports an unknown field or a wrong type.
#[test]
#[ignore = "needs kubeadm"]
fn real_kubeadm_knows_every_listed_field() {
    let kubeadms = Kubeadm::all();
    let read = |name: &str| {
        let text = std::fs::read_to_string(repository(name)).unwrap();
        let mut lists: serde_yaml::Value = serde_yaml::from_str(&text).unwrap();
        lists.apply_merge().unwrap();
        serde_json::to_value(lists).unwrap()
    };
    let (lists, kubelet) = (read("data/kubeadm.yaml"), read("data/kubeadm-kubelet.yaml"));
    for kubeadm in kubeadms {
        let minor = kubeadm.version.split('.').nth(1).unwrap().parse().unwrap();
        let [mut cluster, mut init, mut join] = ["Cluster", "Init", "Join"]
            .map(|kind| sample(&lists[format!("{kind}Configuration")], minor));
        cluster["kubernetesVersion"] = json!(kubeadm.version);
        (init["skipPhases"], join["skipPhases"]) = (json!(["addon"]), json!(["preflight"]));
        join["discovery"]["file"].take();
        init["bootstrapTokens"][0]["expires"] = json!("2030-01-01T00:00:00Z");
        if minor < 31 {
            init["timeouts"]["discovery"].take();
            join["timeouts"]["controlPlaneComponentHealthCheck"].take();
        }
        let kubelet = sample(&kubelet["KubeletConfiguration"], minor);
        let specs = [
            json!({"kubernetes": {"role": "init"}, "clusterConfiguration": cluster,
                "initConfiguration": init, "kubeletConfiguration": kubelet}),
            json!({"kubernetes": {"role": "control-plane", "version": kubeadm.version},
                "joinConfiguration": join}),
        ];
        for spec in specs {
            let spec = spec.to_string().replace(r#""timeAdded":"text""#, r#""timeAdded":null"#);
            let config = Built::spec(&spec).config().to_owned();
            let complaint = |config: &str| {
                let stderr = kubeadm.validate(config).stderr;
                ["unknown field", "unmarshal", "decod"]
                    .iter()
                    .any(|it| stderr.contains(it))
                    .then_some(stderr)
            };
            assert_eq!(complaint(&config), None, "{}", kubeadm.version);
            assert!(complaint(&(config + "misspelt: 1\n")).is_some());
        }
    }
}

#[test]
fn arguments_and_timeouts_are_converted_either_way() {
    let old =
        "clusterConfiguration:\n  apiServer: {extraArgs: {v: 2}, timeoutForControlPlane: 9m}\n";
    let new = "clusterConfiguration:\n  apiServer: {extraArgs: [{name: v, value: 2}]}\n\
               initConfiguration: {timeouts: {controlPlaneComponentHealthCheck: 9m}}\n";
    for blocks in [old, new] {
        let built = Built::spec(&node("init", "1.30.3", blocks));
        let server = &built.document("ClusterConfiguration")["apiServer"];
        assert_eq!(*server, json!({"extraArgs": {"v": "2"}, "timeoutForControlPlane": "9m"}));

        let built = Built::spec(&node("init", "1.31.0", blocks));
        let server = &built.document("ClusterConfiguration")["apiServer"];
        assert_eq!(*server, json!({"extraArgs": [{"name": "v", "value": "2"}]}));
        let timeouts = &built.document("InitConfiguration")["timeouts"];
        assert_eq!(*timeouts, json!({"controlPlaneComponentHealthCheck": "9m"}));
    }
    for block in ["{discovery: {timeout: 7m}}", "{timeouts: {discovery: 7m}}"] {
        let join = |version| {
            let spec = node("worker", version, &format!("joinConfiguration: {block}\n"));
            Built::spec(&spec).document("JoinConfiguration")
        };
        assert_eq!(join("1.30")["discovery"]["timeout"], "7m");
        assert_eq!(join("1.34")["timeouts"], json!({"discovery": "7m"}));
    }
}

#[test]
fn a_plain_worker_gets_one_document_and_one_step() {
    let built = Built::spec(&node("worker", "1.34", ""));
    let token =
        json!({"apiServerEndpoint": "10.0.0.10:6443", "token": TOKEN, "caCertHashes": [HASH]});
    let expected = json!({"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": token}, "timeouts": {"discovery": "30m"}});
    assert_eq!(serde_yaml::from_str::<Value>(built.config()).unwrap(), expected);
    assert_eq!(built.step_names(), ["kubeadm"]);
    assert!(!built.runner().contains(TOKEN));
}

#[test]
fn a_joining_node_gets_its_kubelet_configuration_as_a_patch() {
    let blocks = "kubeletConfiguration: {kind: KubeletConfiguration, maxPods: 50}\n";
    for (own, folder) in [("", "/etc/kubernetes/patches"), ("{patches: {directory: /p}}", "/p")] {
        let built =
            Built::spec(&node("worker", "1.34", &format!("{blocks}joinConfiguration: {own}")));
        assert_eq!(built.document("JoinConfiguration")["patches"]["directory"], folder);
        assert_eq!(built.text(&format!("{folder}/kubeletconfiguration-ucc.yaml")), "maxPods: 50\n");
        assert_eq!(built.document("KubeletConfiguration"), Value::Null);
    }
}

#[test]
fn discovery_may_be_given_wholly_in_the_block() {
    let by_token =
        format!("{{apiServerEndpoint: api, token: {TOKEN}, unsafeSkipCAVerification: true}}");
    let cases = [
        (format!("bootstrapToken: {by_token}"), "/bootstrapToken/apiServerEndpoint", "api:6443"),
        ("file: {kubeConfigPath: /etc/d.conf}".into(), "/file/kubeConfigPath", "/etc/d.conf"),
    ];
    for (discovery, pointer, value) in cases {
        let spec = format!(
            "kubernetes: {{version: 1.34}}\njoinConfiguration: {{discovery: {{{discovery}}}}}"
        );
        let join = Built::spec(&spec).document("JoinConfiguration");
        assert_eq!(join["discovery"].pointer(pointer).unwrap(), value);
    }
}

#[test]
fn the_token_joins_the_list_that_the_block_has() {
    let tokens = |list: &str| {
        let rest = format!("  tokenTTL: 2h\ninitConfiguration: {{bootstrapTokens: {list}}}\n");
        Built::spec(&node("init", "1.34.3", &rest)).document("InitConfiguration")["bootstrapTokens"]
            .take()
    };
    let (ours, other) = (json!({"token": TOKEN, "ttl": "7200s"}), "zzzzzz.zzzzzzzzzzzzzzzz");
    assert_eq!(tokens("[]"), json!([ours]));
    assert_eq!(tokens(&format!("[{{token: {other}}}]")), json!([{"token": other}, ours]));
    assert_eq!(tokens("[{ttl: 120m}]"), json!([{"token": TOKEN, "ttl": "120m"}]));
}

#[test]
fn the_version_reaches_kubeadm_as_typed() {
    for (typed, written) in
        [("1.30.0", "v1.30.0"), ("v1.35.0-rc.1", "v1.35.0-rc.1"), ("1.30", "v1.30.0")]
    {
        let built = Built::spec(&node("init", typed, ""));
        assert_eq!(built.document("ClusterConfiguration")["kubernetesVersion"], written);
        assert_eq!(built.runner().contains("kubeadm version -o short"), typed == "1.30");
    }
}

#[test]
fn a_suffix_survives_the_option() {
    let built =
        Built::of(&Project::spec(node("init", "1.34", "")), &["--kubernetes", "1.35.0-rc.1"]);
    assert_eq!(built.document("ClusterConfiguration")["kubernetesVersion"], "v1.35.0-rc.1");
}

#[test]
#[ignore = "needs kubeadm"]
fn real_kubeadm_accepts_the_largest_and_the_smallest_ranges() {
    let kubeadm = Kubeadm::v1beta4();
    let smaller_node_ranges =
        "clusterConfiguration: {controllerManager: {extraArgs: {node-cidr-mask-size-ipv4: 28}}}";
    let cases = [("8", "12", ""), ("24", "28", ""), ("28", "28", smaller_node_ranges)];
    for (pods, services, rest) in cases {
        let rest =
            format!("  podSubnet: 11.0.0.0/{pods}\n  serviceSubnet: 12.0.0.0/{services}\n{rest}");
        kubeadm.accept(Built::spec(&node("init", kubeadm.version, &rest)).config());
    }
}

#[test]
fn values_that_the_node_fills_in_pass() {
    for address in ["${{ instance.privateIp }}", "${COREOS_EC2_IPV4_LOCAL}"] {
        let rest =
            format!("initConfiguration:\n  localAPIEndpoint:\n    advertiseAddress: {address}\n");
        let init = Built::spec(&node("init", "1.34.3", &rest)).document("InitConfiguration");
        let marked = address.replace("${{ instance.privateIp }}", "@ucc.instance.privateIp@");
        assert_eq!(init["localAPIEndpoint"]["advertiseAddress"], marked);
    }
}

#[test]
fn the_path_and_the_verbosity_reach_the_command() {
    let built =
        Built::spec(&node("worker", "1.34", "  configPath: /etc/my kubeadm.yml\n  verbosity: 5\n"));
    assert!(built.files.contains_key("/etc/my kubeadm.yml"));
    assert!(built.runner().contains("kubeadm join --config '/etc/my kubeadm.yml' --v 5\n"));
}
