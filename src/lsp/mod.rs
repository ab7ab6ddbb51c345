//! The language server: its message loop, and the dispatch of requests.

mod analysis;
mod completion;
mod cursor;
mod definition;
mod documents;
mod hover;
mod includes;
mod language;
mod position;
mod schemas;
mod variables;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value as Json, json};

use self::analysis::Analysis;
use self::cursor::Cursor;
use self::documents::Documents;
use self::includes::Relatives;
use self::language::Language;
use self::position::{Position, Range};
use crate::model::options::Options;

/// What the server was started with. It holds for every file.
pub(crate) struct Settings {
    pub options: Options,
    pub files_dir: Option<PathBuf>,
}

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Server {
    connection: Connection,
    settings: Settings,
    documents: Documents,
    /// By URI, for each open document that ucc knows.
    analyses: BTreeMap<String, Analysis>,
    /// A document has changed since the analyses were made.
    is_stale: bool,
    /// The editor supports `workspace/inlayHint/refresh`.
    refreshes_hints: bool,
}

/// Serves the editor until it sends `shutdown` or closes the connection.
pub(crate) fn serve(connection: Connection, settings: Settings) -> Outcome<()> {
    let (id, client) = connection.initialize_start()?;
    let capabilities = json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": ["."]},
        "hoverProvider": true,
        "definitionProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "inlayHintProvider": true,
    });
    let about = json!({"name": "ucc", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": capabilities, "serverInfo": about}))?;
    let refreshes_hints =
        client["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true;
    let (documents, analyses) = Default::default();
    Server { connection, settings, documents, analyses, is_stale: false, refreshes_hints }.run()
}

impl Server {
    fn run(mut self) -> Outcome<()> {
        for count in 0.. {
            // While the user types faster than a spec builds, only the last text is built.
            if self.connection.receiver.is_empty() && self.is_stale {
                self.analyse()?;
                if self.refreshes_hints {
                    let method = "workspace/inlayHint/refresh".into();
                    self.send(Request::new(count.into(), method, ()))?;
                }
            }
            let Ok(message) = self.connection.receiver.recv() else { break };
            match message {
                Message::Request(request) if self.connection.handle_shutdown(&request)? => break,
                Message::Request(Request { id, method, params }) => {
                    let response = match self.answer(&method, &params) {
                        Ok(Some(result)) => Response::new_ok(id, result),
                        Ok(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, method),
                        Err(error) => Response::new_err(
                            id,
                            ErrorCode::InvalidParams as i32,
                            error.to_string(),
                        ),
                    };
                    self.send(response)?;
                }
                Message::Notification(notification) if notification.method == "exit" => {
                    return Err("it left without `shutdown`".into());
                }
                Message::Notification(notification) => self.handle_notification(&notification)?,
                Message::Response(_) => {}
            }
        }
        Ok(())
    }

    fn send(&self, message: impl Into<Message>) -> Outcome<()> {
        Ok(self.connection.sender.send(message.into())?)
    }

    fn publish(&self, uri: &str, diagnostics: Vec<&Json>) -> Outcome<()> {
        let params = json!({"uri": uri, "diagnostics": diagnostics});
        self.send(Notification::new("textDocument/publishDiagnostics".into(), params))
    }

    fn handle_notification(
        &mut self,
        Notification { method, params }: &Notification,
    ) -> Outcome<()> {
        let document = &params["textDocument"];
        let uri = document["uri"].as_str().unwrap_or_default();
        let last_change = params["contentChanges"].as_array().and_then(|it| it.last());
        match (method.as_str(), last_change.unwrap_or(document)["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.documents.set(uri, text);
            }
            ("textDocument/didClose", _) => {
                self.documents.close(uri);
                if self.analyses.remove(uri).is_some() {
                    self.publish(uri, Vec::new())?;
                }
            }
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {}
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    /// Any open document may be read by any other, so all are analysed again.
    fn analyse(&mut self) -> Outcome<()> {
        for document in self.documents.iter() {
            let relatives = Relatives::of(document, &self.documents, &self.settings);
            let Some(kind) = relatives.kind else { continue };
            let analysis =
                Analysis::of(document, kind, &relatives, &self.documents, &self.settings);
            self.publish(&document.uri, analysis.diagnostics())?;
            self.analyses.insert(document.uri.clone(), analysis);
        }
        self.is_stale = false;
        Ok(())
    }

    /// Returns `None` for a method that the server does not have.
    fn answer(&mut self, method: &str, params: &Json) -> Outcome<Option<Json>> {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
        let at_cursor = match method {
            "textDocument/completion" => completion::items,
            "textDocument/hover" => hover::text,
            "textDocument/definition" => definition::locations,
            "textDocument/codeAction" | "textDocument/inlayHint" => {
                let range: Range = serde_json::from_value(params["range"].clone())?;
                if self.is_stale {
                    self.analyse()?;
                }
                return Ok(Some(match self.analyses.get(uri) {
                    Some(analysis) if method.ends_with("Action") => analysis.fixes(uri, range),
                    Some(analysis) => analysis.hints(range),
                    None => Json::Null,
                }));
            }
            _ => return Ok(None),
        };
        let position: Position = serde_json::from_value(params["position"].clone())?;
        let result = self.documents.get(uri).and_then(|document| {
            let relatives = Relatives::of(document, &self.documents, &self.settings);
            let language = Language::of(relatives.kind?, &document.text)?;
            at_cursor(&Cursor::at(document, position, language)?, &relatives)
        });
        Ok(Some(result.unwrap_or_default()))
    }
}
