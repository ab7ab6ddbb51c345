//! Each provider's limit, to the byte, and what its channel carries.

use super::is_gzip;
use crate::common::FORMATS;
use crate::common::inputs::noise;
use crate::support::{CloudInit, Ignition, Project};

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Binary,
    Text,
    /// Uncompressed, since the provider adds a part of its own.
    Mime,
}
use Channel::{Binary, Mime, Text};

/// From the providers' documents, and on purpose not from ucc's own data.
const PROVIDERS: [(&str, usize, Channel); 18] = [
    ("aws", 16_384, Binary),
    ("eks", 16_384, Mime),
    ("gce", 262_144, Text),
    ("azure", 65_535, Binary),
    ("openstack", 49_149, Binary),
    ("hetzner", 32_768, Text),
    ("digitalocean", 65_536, Text),
    ("oracle", 23_250, Binary), // 32,000 of base64, less 1,000 for the other metadata.
    ("alibaba", 32_768, Binary),
    ("tencent", 12_288, Binary),
    ("ibm", 65_535, Text),
    ("linode", 16_383, Binary),
    ("scaleway", 127_998, Text),
    ("exoscale", 24_576, Binary),
    ("cloudstack", 24_576, Binary),
    ("vsphere", 49_152, Text),
    ("vcd", 49_152, Text),
    ("kubevirt", 2_048, Text),
];

/// A spec with one file: `x` and then `content`, so that YAML always reads it as text.
fn holding(content: &str) -> Project {
    Project::spec(format!("files: [{{path: /srv/a, content: x{content}}}]\n"))
}

#[test]
fn the_last_byte_fits_and_the_next_does_not() {
    for (provider, limit, _) in PROVIDERS {
        let options = ["build", "spec.yaml", "--provider", provider, "--compression", "none"];
        let build = |length| holding(&"x".repeat(length)).ucc(options);
        let room = limit - (build(100).stdout.len() - 100);
        let (full, over) = (build(room), build(room + 1));
        assert_eq!((full.status, full.stdout.len()), (0, limit), "{provider}: {}", full.stderr);
        assert_eq!((over.status, over.stdout.len()), (3, 0), "{provider}");
    }
}

#[test]
fn the_default_is_plain_text_up_to_the_limit_of_aws() {
    let build = |length| holding(&"x".repeat(length)).build(&[]).bytes();
    let room = 16_384 - (build(100).len() - 100);
    assert_eq!(build(room).len(), 16_384);
    assert!(is_gzip(&build(room + 1)));
}

#[test]
#[ignore = "needs cloud-init, ignition"]
fn too_much_text_is_compressed_in_a_form_that_the_channel_carries() {
    let (releases, ignition) = (CloudInit::all(), Ignition::find());
    for (provider, limit, channel) in PROVIDERS.into_iter().filter(|provider| provider.2 != Mime) {
        let content = "é".to_owned() + &noise(64).repeat(limit / 64 + 1);
        let project = holding(&content);

        let user_data = project.build(&["--provider", provider]).bytes();
        assert!(user_data.len() <= limit, "{provider}");
        assert_eq!(
            (is_gzip(&user_data), user_data.is_ascii()),
            (channel == Binary, channel == Text),
            "{provider}"
        );
        for release in &releases {
            assert_eq!(
                release.accept(&user_data).file("/srv/a").text()[1..],
                content,
                "{provider}"
            );
        }

        let user_data = project.build(&["--provider", provider, "--format", "ignition"]).bytes();
        assert!(user_data.len() <= limit && user_data.is_ascii(), "{provider}");
        assert_eq!(ignition.accept(&user_data).file("/srv/a").text()[1..], content, "{provider}");
    }
}

#[test]
fn what_no_compression_can_fit_is_refused() {
    let project = holding(&noise(40_000));
    for format in FORMATS {
        let run = project.build(&["--os", "debian-13", "--format", format]);
        assert_eq!((run.status, run.stdout.len()), (3, 0), "{format}: {}", run.stderr);
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn eks_gets_uncompressed_mime_even_for_one_part() {
    let release = CloudInit::newest();
    let user_data = holding("").build(&["--provider", "eks"]).bytes();
    assert!(String::from_utf8_lossy(&user_data).contains("multipart/mixed"));
    assert_eq!(release.accept(&user_data).parts.len(), 1);

    // This would fit if it could be compressed.
    holding(&"x".repeat(20_000)).build(&["--provider", "eks"]).refused("over-limit");
}

#[test]
#[ignore = "needs cloud-init"]
fn a_proxy_is_not_asked_for_the_providers_metadata() {
    let release = CloudInit::newest();
    let project = Project::spec("proxy: {http: 'http://proxy.example:3128'}");
    for (provider, address) in [("aws", "169.254.169.254"), ("alibaba", "100.100.100.200")] {
        let seen = release.accept(project.build(&["--provider", provider]).bytes());
        let dropin = seen.file("/etc/systemd/system/kubelet.service.d/ucc-proxy.conf").text();
        assert!(dropin.lines().any(|it| it.contains("NO_PROXY=") && it.contains(address)));
    }
}
