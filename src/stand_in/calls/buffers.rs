//! tmux's paste buffers, as files in the runtime folder. What the person copies is never one of them.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use base64::Engine;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::servers::Server;
use crate::cli::print;
use crate::stand_in::line::Call;
use crate::stand_in::{Result, format, quoted, surroundings};
use crate::starter::Starter;
use crate::{paths, text};

const MAX_BYTES: usize = 16 << 20;
/// Of those that were given no name, the oldest go.
const MAX_UNNAMED: usize = 50;
const LISTED: &str = "#{buffer_name}: #{buffer_size} bytes: \"#{buffer_sample}\"";
const ENDING: &str = ".buffer";
const SAMPLE_BYTES: usize = 200;

pub struct Buffers {
    folder: PathBuf,
    /// How the files end that only this caller finds.
    own_ending: String,
}

/// Who is to find a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finder {
    Anyone,
    /// It has text from a session of the caller's own.
    Caller,
}

pub struct Buffer {
    name: String,
    file: PathBuf,
    made_at: SystemTime,
}

fn encoded(name: &str) -> String {
    utf8_percent_encode(name, NON_ALPHANUMERIC).to_string()
}

fn failed(error: io::Error) -> String {
    format!("cannot use the paste buffers: {error}")
}

impl Buffer {
    pub fn read(&self) -> Result<Vec<u8>> {
        fs::read(&self.file).map_err(failed)
    }

    pub fn delete(&self) -> Result<()> {
        fs::remove_file(&self.file).map_err(failed)
    }

    /// The number in its name, if it was given none.
    fn number(&self) -> Option<u32> {
        self.name.strip_prefix("buffer")?.parse().ok()
    }
}

impl Buffers {
    pub fn of(server: &Server) -> Result<Self> {
        let runtime_folder = paths::runtime_folder().map_err(|error| error.to_string())?;
        let folder = surroundings::folder_in(&runtime_folder)
            .join(format!("buffers-{}", encoded(server.name())));
        paths::create_private(&folder).map_err(failed)?;
        let key: String = Starter::of_this_process()
            .map(|caller| caller.key())
            .unwrap_or_default();
        Ok(Self {
            folder,
            own_ending: format!(".{:x}", text::lasting_hash(key.as_bytes())),
        })
    }

    /// The newest first.
    fn all(&self) -> Result<Vec<Buffer>> {
        let buffer = |entry: fs::DirEntry| {
            let file_name = entry.file_name().into_string().ok()?;
            let name = percent_decode_str(
                file_name
                    .strip_suffix(ENDING)
                    .or(file_name.strip_suffix(&self.own_ending))?,
            )
            .decode_utf8()
            .ok()?;
            Some(Buffer {
                name: name.into_owned(),
                file: entry.path(),
                made_at: entry.metadata().and_then(|file| file.modified()).ok()?,
            })
        };
        let entries = fs::read_dir(&self.folder).map_err(failed)?;
        let mut all: Vec<Buffer> = entries.flatten().filter_map(buffer).collect();
        all.sort_by_key(|buffer| Reverse(buffer.made_at));
        Ok(all)
    }

    /// With no `name`, the newest of those that were given none.
    pub fn find(&self, name: Option<&str>) -> Result<Buffer> {
        let mut all = self.all()?.into_iter();
        match name {
            Some(name) => all
                .find(|buffer| buffer.name == name)
                .ok_or_else(|| format!("no buffer {}", quoted(name))),
            None => all
                .find(|buffer| buffer.number().is_some())
                .ok_or_else(|| "no buffers".into()),
        }
    }

    pub fn store(&self, name: Option<&str>, contents: &[u8], finder: Finder) -> Result<()> {
        if contents.len() > MAX_BYTES {
            return Err(format!("a buffer holds {MAX_BYTES} bytes at most"));
        }
        let name = match name {
            Some(name) => name.to_owned(),
            None => self.make_room()?,
        };
        if let Ok(old) = self.find(Some(&name)) {
            old.delete()?;
        }
        let ending: &str = if finder == Finder::Caller {
            &self.own_ending
        } else {
            ENDING
        };
        let file = self.folder.join(encoded(&name) + ending);
        let new = self.folder.join(format!("{}.new", std::process::id()));
        let write = || -> io::Result<()> {
            let mut written = File::create(&new)?;
            written.write_all(contents)?;
            // The file system's own clock is too coarse to put buffers in order.
            written.set_modified(SystemTime::now())?;
            fs::rename(&new, &file)
        };
        write().map_err(failed)
    }

    /// Gives the name of a new buffer that was given none.
    fn make_room(&self) -> Result<String> {
        let mut unnamed = self.all()?;
        unnamed.retain(|buffer| buffer.number().is_some());
        for old in unnamed.iter().skip(MAX_UNNAMED - 1) {
            old.delete()?;
        }
        let highest = unnamed.iter().filter_map(Buffer::number).max();
        Ok(format!(
            "buffer{}",
            highest.map_or(0, |number| number.wrapping_add(1))
        ))
    }
}

/// `-w` copies as the caller could itself, so the rules for its terminal hold.
fn keep(server: &Server, call: &Call, contents: &[u8]) -> Result<()> {
    Buffers::of(server)?.store(call.flags.value('b'), contents, Finder::Anyone)?;
    if !call.flags.has('w') {
        return Ok(());
    }
    let encoded = base64::engine::general_purpose::STANDARD.encode(contents);
    let tty = File::options().write(true).open("/dev/tty");
    tty.and_then(|mut tty| tty.write_all(format!("\x1b]52;c;{encoded}\x07").as_bytes()))
        .map_err(|error| format!("-w: there is no terminal to copy through: {error}"))
}

pub fn set(server: &Server, call: &Call) -> Result<()> {
    let mut contents = Vec::new();
    if call.flags.has('a')
        && let Some(name) = call.flags.value('b')
        && let Ok(old) = Buffers::of(server)?.find(Some(name))
    {
        contents = old.read()?;
    }
    contents.extend(call.arguments[0].as_bytes());
    keep(server, call, &contents)
}

pub fn load(server: &Server, call: &Call) -> Result<()> {
    let path = &call.arguments[0];
    let unreadable = |error: io::Error| format!("{}: {error}", quoted(path));
    let source: Box<dyn Read> = match path.as_str() {
        "-" => Box::new(io::stdin()),
        _ => Box::new(File::open(path).map_err(unreadable)?),
    };
    let mut contents = Vec::new();
    source
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut contents)
        .map_err(unreadable)?;
    keep(server, call, &contents)
}

pub fn save(server: &Server, call: &Call) -> Result<()> {
    let contents = Buffers::of(server)?.find(call.flags.value('b'))?.read()?;
    let path = call.argument(0).unwrap_or("-");
    let written = if path == "-" {
        io::stdout()
            .write_all(&contents)
            .and_then(|()| io::stdout().flush())
    } else {
        let appends = call.flags.has('a');
        let mut options = File::options();
        options
            .create(true)
            .write(true)
            .append(appends)
            .truncate(!appends);
        options
            .open(path)
            .and_then(|mut file| file.write_all(&contents))
    };
    written.map_err(|error| format!("{}: {error}", quoted(path)))
}

pub fn delete(server: &Server, call: &Call) -> Result<()> {
    Buffers::of(server)?.find(call.flags.value('b'))?.delete()
}

pub fn list(server: &Server, call: &Call) -> Result<()> {
    for buffer in Buffers::of(server)?.all()? {
        let contents = buffer.read()?;
        let look_up = |name: &str| match name {
            "buffer_name" => Some(buffer.name.clone()),
            "buffer_size" => Some(contents.len().to_string()),
            "buffer_sample" => {
                Some(text::head(&String::from_utf8_lossy(&contents), SAMPLE_BYTES).to_owned())
            }
            _ => None,
        };
        print(&format::expand(
            call.flags.value('F').unwrap_or(LISTED),
            &look_up,
        )?);
    }
    Ok(())
}
