//! `keyward log`: the audit log, oldest first.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use super::{Options, note, print};
use crate::paths::{self, AUDIT_GENERATIONS};
use crate::protocol::audit::{Event, Record};
use crate::protocol::{Code, Error, Result, TerminalId, wire_name};
use crate::text;

const POLL: Duration = Duration::from_millis(100);

pub fn show(options: &Options, follow: bool) -> Result<()> {
    let path = paths::audit_file();
    match print_all(&path, options, follow) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            let error = Error::new(
                Code::AuditFailed,
                format!("cannot read {}: {error}", path.display()),
            );
            Err(error.resolve("Check the permissions of the file and its folder."))
        }
        _ => Ok(()),
    }
}

fn print_all(path: &Path, options: &Options, follow: bool) -> io::Result<()> {
    for generation in (1..=AUDIT_GENERATIONS).rev() {
        print_file(&paths::rotated(path, generation), options, false)?;
    }
    loop {
        print_file(path, options, follow)?;
        if !follow {
            return Ok(());
        }
        std::thread::sleep(POLL);
    }
}

/// Prints a file to its end or, with `follow`, until it is rotated away.
fn print_file(path: &Path, options: &Options, mut follow: bool) -> io::Result<()> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        file => file?,
    };
    let inode: u64 = file.metadata()?.ino();
    let mut reader = BufReader::new(file);
    let mut line: Vec<u8> = Vec::new();
    loop {
        reader.read_until(b'\n', &mut line)?;
        if line.ends_with(b"\n") {
            print_record(&std::mem::take(&mut line), options)?;
        } else if follow {
            std::thread::sleep(POLL);
            follow = fs::metadata(path).is_ok_and(|named| named.ino() == inode);
        } else {
            return Ok(());
        }
    }
}

fn print_record(line: &[u8], options: &Options) -> io::Result<()> {
    let raw = String::from_utf8_lossy(line.trim_ascii());
    let Ok(record) = serde_json::from_slice::<Record>(line) else {
        let shown: String = text::visible(&raw);
        note(&format!(
            "keyward: a record that this version cannot read: {shown}"
        ));
        return Ok(());
    };
    let wanted: Option<&String> = options.workspace.as_ref();
    if wanted.is_some_and(|name| *name != record.workspace) {
        return Ok(());
    }
    let text: String = if options.json {
        raw.into_owned()
    } else {
        let time: String = local_time(&record.time);
        text::visible(&format!(
            "{time} {} {}",
            record.workspace,
            words(record.event)
        ))
    };
    if print(&text) {
        Ok(())
    } else {
        Err(ErrorKind::BrokenPipe.into())
    }
}

fn local_time(time: &str) -> String {
    let local = time
        .parse::<jiff::Timestamp>()
        .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map_or_else(
        |_| time.to_owned(),
        |time| time.strftime("%Y-%m-%d %H:%M:%S").to_string(),
    )
}

fn words(event: Event) -> String {
    let target = |id: Option<TerminalId>| id.map(|id| format!(" → {id}")).unwrap_or_default();
    match event {
        Event::Input {
            agent,
            session_id,
            kind,
            data,
            ..
        } => {
            format!(
                "{agent}{} {kind}{}",
                target(session_id),
                data.map(|data| format!(": {data}")).unwrap_or_default()
            )
        }
        Event::Outcome {
            agent,
            session_id,
            kind,
            reason,
            error,
            ..
        } => {
            let why = reason.map(|reason| format!("not sent: {}", wire_name(&reason)));
            let why = why.or(error.map(|code| format!("failed: {}", wire_name(&code))));
            format!(
                "{agent}{} {kind} {}",
                target(session_id),
                why.as_deref().unwrap_or("accepted")
            )
        }
        Event::Grant {
            agent,
            grant,
            terminals,
        } => terminals
            .iter()
            .fold(format!("grant {agent} {grant}"), |text, id| {
                format!("{text} {id}")
            }),
        Event::Revoke { agent, grant } => {
            format!(
                "revoke {agent} {}",
                grant.map_or("all".to_owned(), |grant| grant.to_string())
            )
        }
        Event::Attach { pid, tty } => format!("attach from {tty} (pid {pid})"),
        Event::Do {
            pid,
            origin,
            session_id,
            command,
        } => format!("a script from {origin} (pid {pid}) → {session_id}: {command}"),
        Event::Rename { from } => format!("renamed from {from}"),
        Event::Restart { version } => format!("restart as keyward {version}"),
        Event::Crash { signal } => format!("keyward crashed ({signal}) and recovered"),
        Event::Detach { pid } => format!("detach (pid {pid})"),
        Event::Rotated { bytes_by_agent } => bytes_by_agent
            .iter()
            .fold("the log was rotated".to_owned(), |text, (agent, bytes)| {
                format!("{text}; {agent} wrote {bytes} bytes")
            }),
    }
}
