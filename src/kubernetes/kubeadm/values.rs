//! The syntax of single values in kubeadm's blocks.

use std::net::{IpAddr, Ipv6Addr};

use ipnet::IpNet;

use crate::base::codec::is_hex_256;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::kubernetes::secrets;
use crate::model::instance;
use crate::model::target::Version;
use crate::syntax::schema::{self, FromYaml};
use crate::syntax::yaml::Node;

pub(crate) const API_PORT: u16 = 6443;

/// Whether `text` is completed on the node: by the runner, by cloud-init, or by a step that edits
/// the file.
pub(super) fn is_late(text: &str, jinja: bool) -> bool {
    let is_unrendered = !jinja && text.contains("{{");
    text.contains("${") || instance::sample(text, jinja).is_some() && !is_unrendered
}

/// Reads a scalar in the syntax `name`, and gives it the type that kubeadm wants.
pub(super) fn read(node: &Node, name: &str, jinja: bool, cx: &mut Context) -> Option<Node> {
    let plain = |text: String| Node::plain(text, node.span);
    let text = match name {
        "bool" => return bool::read(node, cx).map(|value| plain(value.to_string())),
        "int" => {
            let parse = |text: &str| text.replace('_', "").parse::<i64>().ok();
            let value = schema::parsed(node, "a whole number", "write digits alone", cx, parse);
            return value.map(|value| plain(value.to_string()));
        }
        "number" => {
            let parse = |text: &str| text.parse::<f64>().ok().filter(|value| value.is_finite());
            let value = schema::parsed(node, "a number", "write it as in `0.9`", cx, parse);
            return value.map(|value| plain(value.to_string()));
        }
        _ => String::read(node, cx)?,
    };
    let text = match name {
        "text" => text,
        _ if is_late(&text, jinja) => text,
        "token" => {
            let help = "write 6 and 16 lower-case letters or digits with a dot between them";
            secret(node, "a bootstrap token", help, secrets::is_token, cx)?
        }
        "certificateKey" => {
            let help = "write 64 hex digits, as `kubeadm certs certificate-key` prints them";
            secret(node, "a certificate key", help, is_hex_256, cx)?
        }
        _ => {
            let (expected, help, parse) = syntax(name);
            schema::parsed(node, expected, help, cx, parse)?
        }
    };
    Some(Node::text(text, node.span))
}

/// A mistyped secret is still nearly the secret, so no message repeats it.
fn secret(
    node: &Node,
    expected: &str,
    help: &str,
    is_valid: fn(&str) -> bool,
    cx: &mut Context,
) -> Option<String> {
    let text = node.as_str()?.trim();
    cx.secrets.add_from(text, node.span);
    if is_valid(text) {
        return Some(text.to_owned());
    }
    let message = format!("this is not {expected}");
    cx.fail(Diagnostic::error(Code::INVALID_VALUE, node.span, message).help(help))
}

/// Returns the canonical spelling of a valid text.
type Parser = fn(&str) -> Option<String>;

/// What a value of the syntax `name` is, how to write one, and its parser.
pub(super) fn syntax(name: &str) -> (&'static str, &'static str, Parser) {
    match name {
        "address" => ("an IP address", "write it as in `10.0.0.10`", |text| {
            (text.is_empty() || text.parse::<IpAddr>().is_ok()).then(|| text.into())
        }),
        "duration" => ("a duration", "write it with units, as in `90s` or `1h30m`", |text| {
            seconds(text).map(|_| text.into())
        }),
        "endpoint" => ("an endpoint", "write `host:port` or `[IPv6]:port`, without `https://`", {
            |text| split_endpoint(text).map(|_| text.into())
        }),
        "flag" => ("an argument's name", "write the name alone, without `--` or `=`", |text| {
            let is_name = !text.starts_with('-') && !text.contains(['=', ' ']);
            (is_name && !text.is_empty()).then(|| text.into())
        }),
        "hash" => (
            "the hash of a CA's public key",
            "write `sha256:` and 64 hex digits, or give the certificate as `kubernetes.caCert`",
            |text| {
                let text = text.to_ascii_lowercase();
                is_hex_256(text.strip_prefix("sha256:")?).then_some(text)
            },
        ),
        "name" => ("a host name or an address", "write it as in `api.example.com`", |text| {
            is_host(text.strip_prefix("*.").unwrap_or(text)).then(|| text.to_ascii_lowercase())
        }),
        "node" => {
            ("a node's name", "use letters, digits, `-` and `.`, as in a host name", |text| {
                (text.is_empty() || text.split('.').all(is_label))
                    .then(|| text.to_ascii_lowercase())
            })
        }
        "path" => ("an absolute path", "start it with `/`", |text| {
            let is_path = text.starts_with('/') && !text.contains(char::is_control);
            (is_path || text.is_empty()).then(|| text.into())
        }),
        "ranges" => (
            "an address range",
            "write it as in `10.244.0.0/16`, or one IPv4 and one IPv6 range with a comma between",
            |text| {
                let is_valid = match ranges(text)?[..] {
                    [one, other] => one.addr().is_ipv4() != other.addr().is_ipv4(),
                    ref ranges => ranges.len() == 1,
                };
                is_valid.then(|| text.replace(' ', ""))
            },
        ),
        _ => unreachable!("the built-in field lists name the unknown syntax `{name}`"),
    }
}

pub(super) fn is_label(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && text.trim_matches('-').len() == text.len()
        && !text.is_empty()
}

fn is_host(text: &str) -> bool {
    let looks_like_address = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse::<IpAddr>().is_ok() || !looks_like_address && text.split('.').all(is_label)
}

/// The host, without brackets, and the port, which is the API server's usual one if left out.
pub(crate) fn split_endpoint(text: &str) -> Option<(&str, u16)> {
    if is_host(text) {
        return Some((text, API_PORT));
    }
    let (host, port) = text.rsplit_once(':')?;
    let port = port.parse().ok().filter(|number| *number > 0 && !port.starts_with('+'))?;
    match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(host) => host.parse::<Ipv6Addr>().ok().map(|_| (host, port)),
        None => (is_host(host) && !host.contains(':')).then_some((host, port)),
    }
}

/// `endpoint` as `host:port`, which `kubeadm join` insists on.
pub(super) fn with_port(endpoint: &str) -> String {
    match split_endpoint(endpoint) {
        Some((host, port)) if host.contains(':') => format!("[{host}]:{port}"),
        Some((host, port)) => format!("{}:{port}", host.to_ascii_lowercase()),
        None => endpoint.to_owned(),
    }
}

/// Whether both can be one release: `1.34` agrees with `1.34.3`.
pub(crate) fn versions_agree(one: Version, other: Version) -> bool {
    (one.major, one.minor) == (other.major, other.minor)
        && one.patch.zip(other.patch).is_none_or(|(one, other)| one == other)
}

pub(super) fn ranges(text: &str) -> Option<Vec<IpNet>> {
    text.split(',').map(|range| range.trim().parse().ok()).collect()
}

/// The length of a duration in Go's syntax, such as `1h30m` or `1.5s`.
pub(super) fn seconds(text: &str) -> Option<f64> {
    const UNITS: [(&str, f64); 7] = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("µs", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
    ];
    let (mut rest, mut sum) = (if text == "0" { "0s" } else { text }, 0.0);
    loop {
        let (count, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (unit, length) = UNITS.iter().find(|(unit, _)| tail.starts_with(unit))?;
        sum += count.parse::<f64>().ok()? * length;
        rest = &tail[unit.len()..];
        if rest.is_empty() {
            return Some(sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endpoints_get_a_port() {
        let cases = [("api", "api:6443"), ("fd00::1", "[fd00::1]:6443"), ("[::1]:1", "[::1]:1")];
        for (endpoint, full) in cases {
            assert_eq!(with_port(endpoint), full);
        }
        for wrong in ["", "https://a:1", "a:0", "a:65536", "a b:1", "10.0.0.256:1", "a;b", "[a]:1"]
        {
            assert_eq!(split_endpoint(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn durations_have_the_syntax_of_go() {
        assert_eq!(seconds("1h1.5m500ms"), Some(3690.5));
        assert_eq!(seconds("0"), Some(0.0));
        for wrong in ["", "30", "1d", "m", "1m5", "1é"] {
            assert_eq!(seconds(wrong), None, "{wrong}");
        }
    }
}
