//! A file as a consumer would write it, in one shape for cloud-init and Ignition.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenFile {
    pub path: String,
    pub bytes: Vec<u8>,
    pub mode: u32,
    /// `user:group`. A half that the consumer leaves alone is empty.
    pub owner: String,
    pub append: bool,
    /// cloud-init writes it in its final stage, once users exist.
    pub defer: bool,
}

impl WrittenFile {
    #[track_caller]
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.bytes).unwrap()
    }
}

/// The last write to `path`.
#[track_caller]
pub fn find<'a>(files: &'a [WrittenFile], path: &str) -> &'a WrittenFile {
    let Some(file) = files.iter().rfind(|file| file.path == path) else {
        panic!("no {path} among {:?}", files.iter().map(|file| &file.path).collect::<Vec<_>>());
    };
    file
}
