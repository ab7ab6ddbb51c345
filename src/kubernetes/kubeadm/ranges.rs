//! Checks the address ranges of pods and services.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::config::{Config, PODS, SERVICES};
use super::values;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::syntax::yaml::Node;

/// The host bits that kubeadm takes in a service range.
const SERVICE_BITS: RangeInclusive<u8> = 4..=20;
/// The fewest host bits of a pod range.
const FEWEST_POD_BITS: u8 = 4;
/// The most bits by which a node's prefix may be longer than that of the pod range.
const MOST_NODE_BITS: u8 = 16;

/// Reports ranges that overlap each other, or that contain the API server's address.
pub(super) fn check_overlaps(config: &Config, cx: &mut Context) {
    let parse = |text| values::ranges(text).unwrap_or_default();
    let (pods, services) = (config.cluster.at(PODS), config.cluster.at(SERVICES));
    if services.is_some_and(Node::is_invalid) {
        return;
    }
    let pod_ranges = parse(config.pod_subnet().unwrap_or_default());
    let service_ranges = parse(config.service_subnet());
    for pod in &pod_ranges {
        for service in service_ranges.iter().filter(|it| it.contains(pod) || pod.contains(*it)) {
            let message = format!("the pod range {pod} overlaps the service range {service}");
            let span = pods.map_or(Span::NONE, |pods| pods.span);
            let error = Diagnostic::error(Code::OVERLAPPING_RANGES, span, message);
            let error = match services {
                Some(services) => error.related(services.span, "the service range"),
                None => error.note("that service range is kubeadm's default"),
            };
            cx.report(
                error.help("move `podSubnet` or `serviceSubnet`, so that they share nothing"),
            );
        }
    }

    let endpoint = config.endpoint().unwrap_or_default();
    let host = values::split_endpoint(&endpoint).and_then(|(host, _)| host.parse::<IpAddr>().ok());
    for (supplied, ranges) in [(pods, pod_ranges), (services, service_ranges)] {
        let Some((supplied, host)) = supplied.zip(host) else { continue };
        if let Some(range) = ranges.iter().find(|range| range.contains(&host)) {
            let message = format!("the range {range} holds the API server's address, {host}");
            let warning = Diagnostic::warning(Code::OVERLAPPING_RANGES, supplied.span, message);
            cx.report(warning.help("choose a range that the machines' own network does not use"));
        }
    }
}

/// Reports a range that is too large or too small for `kubeadm init`.
pub(super) fn check_sizes(config: &Config, cx: &mut Context) {
    for path in [PODS, SERVICES] {
        let Some(supplied) = config.cluster.at(path).and_then(Node::spanned) else { continue };
        for range in values::ranges(&supplied).unwrap_or_default() {
            let bits = range.max_prefix_len();
            let (shortest, longest, note) = if path == SERVICES {
                (bits - SERVICE_BITS.end(), bits - SERVICE_BITS.start(), String::new())
            } else if let Some(mask) = node_mask(config, range) {
                let note = format!(
                    ", or change a node's /{mask} with `node-cidr-mask-size-ipv4` or `-ipv6`"
                );
                (mask.saturating_sub(MOST_NODE_BITS), mask.min(bits - FEWEST_POD_BITS), note)
            } else {
                continue;
            };
            if !(shortest..=longest).contains(&range.prefix_len()) {
                let size = if range.prefix_len() < shortest { "large" } else { "small" };
                let message = format!("the range {range} is too {size} for kubeadm");
                let error = Diagnostic::error(Code::INVALID_VALUE, supplied.span, message);
                cx.report(error.help(format!("use /{shortest} to /{longest}{note}")));
            }
        }
    }
}

/// The prefix length of each node's share of `range`, unless it is not known yet.
fn node_mask(config: &Config, range: IpNet) -> Option<u8> {
    let (family, usual) = if range.addr().is_ipv4() { ("-ipv4", 24) } else { ("-ipv6", 64) };
    let arguments = config.cluster.at("controllerManager.extraArgs").map_or(&[][..], Node::items);
    // kubeadm's check ignores `node-cidr-mask-size`, which names no address family.
    let name = format!("node-cidr-mask-size{family}");
    let supplied = arguments.iter().rfind(|argument| argument.text_at("name") == Some(&name));
    supplied.map_or(Some(usual), |argument| argument.text_at("value")?.parse().ok())
}
