//! Layout files and saved commands. The input is a file or, if it starts with a NUL, words parted by
//! NULs. Those are quoted for each shell and saved in a workspace whose splits the first word gives.
#![no_main]

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use keyward::persist::{Blueprint, Dialect, Fault, Node, PanePlan, TabPlan, command_line};
use keyward::protocol::{MAX_TERMINALS, TerminalId};
use keyward::text;
use keyward::workspace::{Axis, Layout};

const MAX_DEPTH: usize = 24;

fn read(bytes: &[u8]) -> Result<Blueprint, Fault> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Blueprint::load(file.path(), Path::new("/base"))
}

fn depth(node: &Node) -> usize {
    match node {
        Node::Pane(_) => 0,
        Node::Split(_, parts) => 1 + parts.iter().map(|part| depth(&part.node)).max().unwrap(),
    }
}

/// A tab as a workspace would build it and then describe it.
fn rebuilt(tab: &TabPlan) -> TabPlan {
    let panes: Vec<&PanePlan> = tab.root.panes();
    let mut ids = (0..).map(TerminalId);
    let layout: Layout = tab.root.layout(&mut || ids.next()).unwrap();
    assert_eq!(layout.ids().len(), panes.len());
    TabPlan {
        root: Node::of(&layout, &mut |id| panes[id.0 as usize].clone()),
        ..tab.clone()
    }
}

fn assert_same(written: &Node, read: &Node) {
    match (written, read) {
        (Node::Pane(written), Node::Pane(read)) => {
            assert_eq!(format!("{written:?}"), format!("{read:?}"));
        }
        (Node::Split(axis, written), Node::Split(read_axis, read)) => {
            assert_eq!((axis, written.len()), (read_axis, read.len()));
            for (written, read) in written.iter().zip(read) {
                assert!((written.weight - read.weight).abs() < 0.02);
                assert_same(&written.node, &read.node);
            }
        }
        // A tab of one pane is written as a split of one.
        (Node::Pane(_), Node::Split(_, parts)) if parts.len() == 1 => {
            assert_same(written, &parts[0].node);
        }
        _ => panic!("{written:?} came back as {read:?}"),
    }
}

fn check_saving(blueprint: &Blueprint) {
    let file: String = blueprint.to_string();
    assert!(!file.contains(|c| text::is_forbidden(c) && c != '\n' && c != '\t'));
    let again = read(file.as_bytes()).unwrap_or_else(|fault| panic!("{fault}\n{file}"));
    assert_eq!(blueprint.folder, again.folder);
    assert_eq!(blueprint.tabs.len(), again.tabs.len());
    for (written, read) in blueprint.tabs.iter().zip(&again.tabs) {
        assert_eq!(written.name, read.name);
        assert_same(&written.root, &read.root);
    }
}

fn check_file(bytes: &[u8]) {
    let blueprint: Blueprint = match read(bytes) {
        Ok(blueprint) => blueprint,
        Err(fault) => {
            let message: String = fault.to_string();
            assert!(message.starts_with("layout line ") && message.len() < 1024);
            return assert!(!message.contains(text::is_forbidden));
        }
    };
    let roots = || blueprint.tabs.iter().map(|tab| &tab.root);
    assert!(roots().all(|root| depth(root) <= MAX_DEPTH));
    let panes: Vec<&PanePlan> = roots().flat_map(Node::panes).collect();
    assert!((1..=MAX_TERMINALS).contains(&panes.len()));
    for pane in panes {
        assert!(pane.folder.as_ref().unwrap().is_absolute());
        assert!(
            !pane
                .name
                .iter()
                .any(|name| name.contains(text::is_forbidden))
        );
    }
    check_saving(&Blueprint {
        folder: blueprint.folder.clone(),
        tabs: blueprint.tabs.iter().map(rebuilt).collect(),
        ..blueprint
    });
}

/// Each byte splits the tab so far from one more pane: its axis, the new pane's side, and its share.
fn splits(bytes: &[u8]) -> Layout {
    let mut layout = Layout::Pane(TerminalId(0));
    for (id, byte) in (1..).zip(bytes.iter().take(MAX_TERMINALS - 1)) {
        let mut sides = Box::new([layout, Layout::Pane(TerminalId(id))]);
        sides.rotate_left(usize::from(byte >> 1 & 1));
        layout = Layout::Split {
            axis: [Axis::Right, Axis::Down][usize::from(byte & 1)],
            share: f32::from(byte >> 2) / 63.0,
            sides,
        };
    }
    layout
}

fn check_workspace(words: &[OsString]) {
    let mut describe = |id: TerminalId| PanePlan {
        confirms: id.0 % 3 == 0,
        name: Some(id.to_string()),
        folder: Some(Path::new("/").join(&words[0]).components().collect()),
        command: words.iter().skip(id.0 as usize).take(2).cloned().collect(),
        is_private: id.0 % 3 == 1,
        ..PanePlan::default()
    };
    let root = Node::of(&splits(words[0].as_encoded_bytes()), &mut describe);
    let blueprint = Blueprint {
        tabs: vec![TabPlan {
            name: None,
            number: None,
            has_focus: false,
            is_zoomed: false,
            root,
        }],
        ..Blueprint::default()
    };
    if blueprint.to_string().len() <= 1 << 20 {
        check_saving(&blueprint);
    }
}

/// The byte that `line` starts by spelling in digits, and the rest of the line.
fn spelled_byte(line: &str, dialect: Dialect) -> Option<(u8, &str)> {
    let (opening, length, radix, closing) = match dialect {
        Dialect::Dollar => ("$'\\x", 2, 16, "'"),
        Dialect::Fish => ("\\X", 2, 16, ""),
        Dialect::Unknown => return None,
    };
    let (digits, rest) = line.strip_prefix(opening)?.split_at(length);
    let byte: u8 = u8::from_str_radix(digits, radix).unwrap();
    Some((byte, rest.strip_prefix(closing).unwrap()))
}

/// The words that a shell makes of `line`. Anything that it would expand or act on is a panic.
fn as_a_shell_reads(mut line: &str, dialect: Dialect) -> Vec<OsString> {
    let mut words: Vec<Vec<u8>> = vec![Vec::new()];
    while let Some(c) = line.chars().next() {
        let is_program: bool = words.len() == 1;
        let word: &mut Vec<u8> = words.last_mut().unwrap();
        if let Some((byte, rest)) = spelled_byte(line, dialect) {
            word.push(byte);
            line = rest;
        } else if let Some(rest) = line.strip_prefix('\'') {
            let (quoted, rest) = rest.split_once('\'').unwrap();
            // fish has escapes even inside single quotes.
            assert!(dialect != Dialect::Unknown && !quoted.contains('\\'));
            word.extend(quoted.bytes());
            line = rest;
        } else if let [b'\\', escaped @ (b'\\' | b'\''), ..] = *line.as_bytes() {
            word.push(escaped);
            line = &line[2..];
        } else if let Some(rest) = line.strip_prefix(' ') {
            assert!(!rest.is_empty() && !rest.starts_with(' '));
            words.push(Vec::new());
            line = rest;
        } else {
            assert!(c.is_ascii() && !"!\"#$%&()*;<>?[\\]^`{|}~".contains(c));
            assert!(c != '=' || !is_program && !word.is_empty());
            word.push(c as u8);
            line = &line[1..];
        }
    }
    words.into_iter().map(OsString::from_vec).collect()
}

fn check_quoting(words: &[OsString], dialect: Dialect, takes_unicode: bool) {
    let Some(line) = command_line(words, dialect, takes_unicode) else {
        return assert!(dialect == Dialect::Unknown);
    };
    assert!(!line.contains(text::is_forbidden) && (takes_unicode || line.is_ascii()));
    assert_eq!(as_a_shell_reads(&line, dialect), words);
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [0, ref bytes @ ..] = *data else {
        return check_file(data);
    };
    let words: Vec<OsString> = bytes
        .split(|&byte| byte == 0)
        .map(|word| OsString::from_vec(word.to_vec()))
        .collect();
    check_workspace(&words);
    for shell in ["bash", "fish", "other"] {
        check_quoting(&words, Dialect::of(shell), true);
        check_quoting(&words, Dialect::of(shell), false);
    }
});
