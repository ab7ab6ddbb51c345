//! Host names, time servers, packages, certificates and files that the node fetches.

use super::replacements::{Replacements, boolean, invalid, left_out, take_boolean};
use crate::base::context::Context;
use crate::base::path::absolute;
use crate::frontend::tree::{items, items_mut, str_at};
use crate::model::target::Family;
use crate::syntax::shell;
use crate::syntax::yaml::{Node, typed};

pub(super) fn rewrite(config: &mut Node, out: &mut Replacements, cx: &mut Context) {
    host_names(config, out, cx);
    ntp(config, cx);
    packages(config, out);
    for key in ["ca_certs", "ca-certs"] {
        let Some(section) = config.get_mut(key) else { continue };
        for key in ["remove_defaults", "remove-defaults"] {
            if boolean(section, key) == Some(false) {
                section.remove(key);
            }
        }
    }
    let files = items_mut(config, "write_files").iter_mut();
    let (lines, spans): (Vec<_>, Vec<_>) =
        files.filter_map(|file| Some((download(file, out, cx)?, file.span))).unzip();
    spans.first().inspect(|span| out.step("downloads", **span, &lines));
}

fn host_names(config: &mut Node, out: &mut Replacements, cx: &mut Context) {
    let fqdn = config.get("fqdn").and_then(Node::spanned).inspect(|_| drop(config.remove("fqdn")));
    let given = config.get("hostname").and_then(Node::spanned);
    let is_rhel = out.target.os.family == Family::Rhel;
    let prefers_fqdn = take_boolean(config, "prefer_fqdn_over_hostname").unwrap_or(is_rhel);
    let first_label = |name: &str| name.split('.').next().unwrap_or_default().to_owned();
    let short = given.clone().or_else(|| fqdn.clone().map(|it| it.map(|name| first_label(&name))));
    if let Some(name) = fqdn.clone().filter(|_| prefers_fqdn).or(short.clone()) {
        config.set("hostname", Node::text(name.value, name.span));
    }
    if take_boolean(config, "preserve_hostname") == Some(true) {
        config.remove("hostname");
    }
    if boolean(config, "create_hostname_file") == Some(true) || config.get("hostname").is_none() {
        config.remove("create_hostname_file");
    }
    let Some(mode) = config.get("manage_etc_hosts").and_then(Node::spanned) else { return };
    let is_on =
        typed::boolean(&mode).or(matches!(mode.as_str(), "localhost" | "template").then_some(true));
    let Some(is_on) = is_on else { return };
    config.remove("manage_etc_hosts");
    let mut names = Vec::from_iter(fqdn.or(given).map(|it| it.value));
    names.extend(short.map(|name| first_label(&name)));
    names.dedup();
    if names.iter().any(|name| name.contains(char::is_whitespace)) {
        let place = Node::null(mode.span);
        invalid::<()>(&place, "a host name holds a space", "use letters, digits, `-` and `.`", cx);
    }
    let names = if names.is_empty() { "\"$(uname -n)\"".to_owned() } else { shell::words(names) };
    // `sed -i` also turns a link into the read-only /usr into a file.
    let lines = [
        "[ -e /etc/hosts ] || echo 127.0.0.1 localhost >/etc/hosts".to_owned(),
        r"sed -i -e '/^127\.0\.1\.1\s/d' -e '$a\' /etc/hosts".to_owned(),
        format!("echo 127.0.1.1 {names} >>/etc/hosts"),
    ];
    out.step("hosts", mode.span, if is_on { &lines } else { &[] });
}

fn ntp(config: &mut Node, cx: &mut Context) -> Option<()> {
    let ntp = config.get_mut("ntp")?;
    // Every image's NTP client accepts a pool's name as a server.
    let pools = ntp.remove("pools");
    ntp.extend("servers", pools.iter().flat_map(Node::items).cloned());
    let is_off = boolean(ntp, "enabled") == Some(false);
    for key in ["ntp_client", "config", "allow", "peers"] {
        let Some(value) = ntp.remove(key).filter(|it| it.as_str() != Some("auto") && !is_off)
        else {
            continue;
        };
        let message = format!("`{key}` is left out: the image's own time service gets the servers");
        left_out(
            value.span,
            message,
            "if the node needs it, configure that service with `write_files`",
            cx,
        );
    }
    Some(())
}

fn packages(config: &mut Node, out: &mut Replacements) {
    let (manager, separator, refresh) = match out.target.os.family {
        Family::Debian => ("apt", '=', "apt-get update"),
        Family::Rhel => ("", '-', "dnf makecache"),
        // There is no index to refresh.
        Family::Flatcar | Family::FedoraCoreos => return drop(config.remove("package_update")),
    };
    let is_for_manager = |item: &Node| matches!(item.entries(), [only] if *only.key == manager);
    let listed = items(config, "packages").flat_map(|item| match is_for_manager(item) {
        true => item.entries()[0].value.items(),
        false => std::slice::from_ref(item),
    });
    let pinned = |item: &Node| match item.as_list() {
        Some([name, version])
            if let Some((name, version)) = name.as_str().zip(version.as_str()) =>
        {
            Node::text(format!("{name}{separator}{version}"), item.span)
        }
        _ => item.clone(),
    };
    let listed: Vec<_> = listed.map(pinned).collect();
    if let Some(list) = config.get_mut("packages").filter(|_| !listed.is_empty()) {
        *list = Node::list(listed, list.span);
    } else if boolean(config, "package_update") == Some(true) {
        let span = config.remove("package_update").map(|it| it.span).unwrap_or_default();
        out.step("index", span, &[format!("{refresh} || true")]);
    }
}

/// Takes `source` out of an entry of `write_files`, and gives the command that fetches it. As under
/// cloud-init, `content` is what stays if that fails.
fn download(file: &mut Node, out: &mut Replacements, cx: &mut Context) -> Option<String> {
    let source = file.get("source").filter(|_| boolean(file, "append") != Some(true))?;
    let (url, path) = (str_at(source, "uri")?, absolute(str_at(file, "path")?));
    let temporary = out.private_file("", source.span);
    let mut words = ["curl", "-fgsSL", "--retry", "3", "--connect-timeout", "30", "-o", &temporary]
        .map(str::to_owned)
        .to_vec();
    let mut headers = String::new();
    for header in source.get("headers").map_or(Some(&[][..]), Node::as_map)? {
        let value = header.value.as_str()?;
        if header.key.contains(char::is_control) || value.contains(char::is_control) {
            return None;
        }
        if header.key.eq_ignore_ascii_case("authorization") {
            cx.secrets.add(value);
        }
        headers += &format!("{}: {value}\n", header.key);
    }
    if !headers.is_empty() {
        words.extend(["-H".to_owned(), format!("@{}", out.private_file(&headers, source.span))]);
    }
    for other in source.entries().iter().filter(|it| !["uri", "headers"].contains(&it.key.as_str()))
    {
        let message = format!("`{}` is left out: `source` has only `uri` and `headers`", other.key);
        left_out(other.key.span, message, "correct the key, or remove it", cx);
    }
    words.extend(["--url".to_owned(), url.to_owned()]);
    let (fetch, place) =
        (shell::command(words), format!("cat {temporary} >{}", shell::quote(&path)));
    file.remove("source");
    Some(match file.get("content") {
        Some(_) => format!("if {fetch}; then {place}; fi"),
        None => format!("{fetch}\n{place}"),
    })
}
