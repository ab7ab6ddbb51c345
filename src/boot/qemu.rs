//! QEMU's command line, its process, and its files.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::disk::Image;
use super::payload::Payload;
use super::{Request, Say, cannot_boot, network, seed};
use crate::base::context::Context;
use crate::base::diagnostic::Diagnostic;
use crate::syntax::schema::choice;

choice! {
    /// The processor that an image is for.
    enum Architecture {
        Host = "host",
        X86 = "x86-64" | "x86_64" | "amd64",
        Arm = "arm64" | "aarch64",
    }
}

impl Architecture {
    fn qemu_name(self) -> &'static str {
        match self {
            Self::Host => std::env::consts::ARCH,
            Self::X86 => "x86_64",
            Self::Arm => "aarch64",
        }
    }
}

/// Where Debian, Fedora, Arch and Homebrew put UEFI firmware.
const X86_FIRMWARE: &[&str] = &[
    "/usr/share/OVMF/OVMF_CODE_4M.fd",
    "/usr/share/OVMF/OVMF_CODE.fd",
    "/usr/share/edk2/x64/OVMF_CODE.4m.fd",
    "/usr/share/qemu/edk2-x86_64-code.fd",
    "/opt/homebrew/share/qemu/edk2-x86_64-code.fd",
    "/usr/local/share/qemu/edk2-x86_64-code.fd",
];
const ARM_FIRMWARE: &[&str] = &[
    "/usr/share/AAVMF/AAVMF_CODE.fd",
    "/usr/share/edk2/aarch64/QEMU_CODE.fd",
    "/usr/share/qemu/edk2-aarch64-code.fd",
    "/opt/homebrew/share/qemu/edk2-aarch64-code.fd",
    "/usr/local/share/qemu/edk2-aarch64-code.fd",
];

/// Waits for ucc to end, however it does, and then ends QEMU and removes the folder `$1`. Its input
/// is QEMU's process id, and then `ended` if QEMU has already exited.
const WATCHDOG: &str = r#"trap '' HUP INT TERM
read -r qemu; read -r ended
[ -z "$qemu" ] || [ -n "$ended" ] || kill "$qemu"
rm -rf "$1""#;

pub(super) const SHELL_SOCKET: &str = "shell";

/// A running machine. Dropping it ends the machine.
pub(super) struct Vm {
    pub process: Child,
    /// It runs without a hypervisor.
    pub is_emulated: bool,
    /// Holds the disk and the logs: the folder of `--keep`, or else `work`.
    pub results: PathBuf,
    /// Private, since the seed holds the secrets.
    pub work: TempDir,
    watchdog: Child,
}

impl Vm {
    pub fn start(
        image: &Image,
        payload: &Payload,
        request: &Request,
        say: Say,
        cx: &mut Context,
    ) -> Option<Self> {
        Self::try_start(image, payload, request, say).map_or_else(|error| cx.fail(error), Some)
    }

    fn try_start(
        image: &Image,
        payload: &Payload,
        request: &Request,
        say: Say,
    ) -> Result<Self, Diagnostic> {
        let cannot_prepare = |error: io::Error| {
            let help =
                "check that `TMPDIR` is a short path with room, and that you may write there";
            cannot_boot(format!("cannot prepare the machine's files: {error}"), help)
        };
        let architecture = request.architecture.qemu_name();
        let firmware = firmware(image, request, architecture)?;
        let work = tempfile::Builder::new()
            .prefix("ucc-boot-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir();
        let work = work.map_err(cannot_prepare)?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG, "ucc-boot-watchdog"]).arg(work.path()).process_group(0);
        let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut watchdog = watchdog.spawn().map_err(cannot_prepare)?;
        let results = match &request.keep {
            Some(folder) => private_folder(folder)?,
            None => work.path().canonicalize().map_err(cannot_prepare)?,
        };

        let accelerator = accelerator(architecture).filter(|_| !request.is_emulated);
        let mut arguments = machine_arguments(request, architecture, accelerator, &results);
        arguments.extend(firmware.iter().flat_map(|it| {
            ["-drive".into(), format!("if=pflash,format=raw,readonly=on,file={}", escaped(it))]
        }));
        arguments
            .extend(disks(image, payload, request, work.path(), &results).map_err(cannot_prepare)?);
        arguments.extend(network::start(work.path(), request.has_network).map_err(cannot_prepare)?);

        let program =
            request.qemu.clone().unwrap_or_else(|| format!("qemu-system-{architecture}").into());
        // QEMU runs in another folder, where a relative path would lead elsewhere.
        let found = if program.components().count() > 1 {
            std::path::absolute(&program)
        } else {
            Ok(program.clone())
        };
        let mut qemu = Command::new(found.map_err(cannot_prepare)?);
        qemu.args(arguments).current_dir(work.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        qemu.stderr(File::create(results.join("qemu.log")).map_err(cannot_prepare)?);
        let process = qemu.spawn().map_err(|error| {
            let message = format!("cannot run `{}`: {}", program.display(), error.kind());
            cannot_boot(message, "install QEMU, as with `apt install qemu-system` or `brew install qemu`, or name it with `--qemu`")
        })?;
        let _ = watchdog.stdin.as_mut().map(|input| writeln!(input, "{}", process.id()));
        if accelerator.is_none() {
            say("without a hypervisor, the machine is emulated: a boot takes minutes");
        }
        Ok(Self { process, is_emulated: accelerator.is_none(), results, work, watchdog })
    }

    /// A log of the machine without escape sequences. It is empty if there is none yet.
    pub fn log(&self, name: &str) -> String {
        let bytes = fs::read(self.results.join(name)).unwrap_or_default();
        String::from_utf8_lossy(&anstream::adapter::strip_bytes(&bytes).into_vec()).into_owned()
    }
}

impl Drop for Vm {
    /// The watchdog's signal lets QEMU finish writing the disk. `Child::kill` would not.
    fn drop(&mut self) {
        if let (Some(mut input), Ok(Some(_))) =
            (self.watchdog.stdin.take(), self.process.try_wait())
        {
            let _ = writeln!(input, "ended");
        }
        let _ = self.watchdog.wait();
        let _ = self.process.wait();
    }
}

fn accelerator(architecture: &str) -> Option<&'static str> {
    (architecture == std::env::consts::ARCH).then_some(())?;
    let has_kvm = File::options().read(true).write(true).open("/dev/kvm").is_ok();
    if cfg!(target_os = "macos") { Some("hvf") } else { has_kvm.then_some("kvm") }
}

fn firmware(
    image: &Image,
    request: &Request,
    architecture: &str,
) -> Result<Option<PathBuf>, Diagnostic> {
    let (known, package) = match architecture {
        "aarch64" => (ARM_FIRMWARE, "qemu-efi-aarch64"),
        _ if image.needs_uefi || request.firmware.is_some() => (X86_FIRMWARE, "ovmf"),
        _ => return Ok(None),
    };
    let (found, message) = match &request.firmware {
        Some(path) => {
            (path.canonicalize().ok(), format!("the firmware `{}` does not exist", path.display()))
        }
        None => (
            known.iter().map(PathBuf::from).find(|path| path.exists()),
            "the image needs UEFI firmware, and none was found".to_owned(),
        ),
    };
    let help = format!(
        "install it, as with `apt install {package}`, or name its code file with `--firmware`"
    );
    found.map(Some).ok_or_else(|| cannot_boot(message, help))
}

fn private_folder(folder: &Path) -> Result<PathBuf, Diagnostic> {
    let make = || {
        fs::create_dir_all(folder)?;
        if fs::read_dir(folder)?.next().is_some() {
            return Err(io::ErrorKind::DirectoryNotEmpty.into());
        }
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        folder.canonicalize()
    };
    make().map_err(|error| {
        let message =
            format!("cannot keep the machine in `{}`: {}", folder.display(), error.kind());
        cannot_boot(message, "name a folder that is new or empty")
    })
}

fn machine_arguments(
    request: &Request,
    architecture: &str,
    accelerator: Option<&str>,
    results: &Path,
) -> Vec<String> {
    // Without graphics, the BIOS uses the serial console. Some boot loaders need a screen all the same.
    let board =
        if architecture == "aarch64" { "virt" } else { "q35,graphics=off -device VGA,romfile=" };
    let cpu = if accelerator.is_some() { "host" } else { "max" };
    let words = format!(
        "-nodefaults -display none -machine {board} -accel {} -cpu {cpu} -smp {} -m {}M -device virtio-rng-pci \
         -serial chardev:console -device virtio-serial-pci \
         -chardev stdio,id=agent,signal=off -device virtserialport,chardev=agent,name=ucc.agent",
        accelerator.unwrap_or("tcg"),
        request.cpus,
        request.memory_bytes >> 20,
    );
    let mut arguments = Vec::from_iter(words.split(' ').map(String::from));
    arguments.extend([
        "-chardev".into(),
        format!("file,id=console,path={}", escaped(&results.join("console.log"))),
    ]);
    if request.opens_shell {
        let words = format!(
            "-chardev socket,id=shell,path={SHELL_SOCKET},server=on,wait=off -device virtconsole,chardev=shell"
        );
        arguments.extend(words.split(' ').map(String::from));
    }
    arguments
}

/// Writes the disks and the seed, and gives their arguments. An extra disk is the guest's second.
fn disks(
    image: &Image,
    payload: &Payload,
    request: &Request,
    work: &Path,
    results: &Path,
) -> io::Result<Vec<String>> {
    let mut arguments = Vec::new();
    let mut add = |id: &str, path: &Path, format: &str, device: &str| {
        let drive = format!("if=none,id={id},format={format},cache=unsafe,file={}", escaped(path));
        arguments.extend([
            "-drive".into(),
            drive,
            "-device".into(),
            format!("virtio-blk-pci,drive={id},{device}"),
        ]);
    };
    fs::write(results.join("disk.qcow2"), image.overlay())?;
    add("root", &results.join("disk.qcow2"), "qcow2", "bootindex=0");
    if let Some(size) = request.extra_disk_bytes {
        File::create(results.join("extra-disk.raw"))?.set_len(size)?;
        add("extra", &results.join("extra-disk.raw"), "raw", "serial=extra");
    }
    if payload.format.needs_ignition() {
        fs::write(work.join("config.ign"), seed::for_ignition(&payload.bytes))?;
        for vendor in ["com.coreos", "org.flatcar-linux"] {
            arguments
                .extend(["-fw_cfg".into(), format!("name=opt/{vendor}/config,file=config.ign")]);
        }
    } else {
        fs::write(work.join("seed.img"), seed::for_cloud_init(&payload.bytes)?)?;
        add("seed", Path::new("seed.img"), "raw", "serial=seed");
    }
    Ok(arguments)
}

/// In QEMU's options, a comma ends a value unless it is doubled.
fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace(',', ",,")
}
