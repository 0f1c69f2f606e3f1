//! Whatever an agent sends that could make a program act goes in only after the person has had all
//! of it in sight for a whole hold, and only to the program that the agent read.

use std::time::{Duration, Instant};

use super::world::{Closing, Glimpse, HOLD, ModelTerminal, Program, Request, Trouble, Wish, World};
use crate::guard::Piece;

const SECOND: Duration = Duration::from_secs(1);

/// Fails if the promise forbids this piece of this request now.
pub fn check(world: &World, request: &Request, piece: &Piece) {
    let terminal = &world.terminals[request.terminal];
    check_authority(world, request, terminal);
    if terminal.driver == Some(request.agent) {
        return assert!(!request.logged.is_empty(), "it is not in the log");
    }
    assert!(world.windows != [Trouble::Gone; 2], "nobody is there");
    assert!(!terminal.has_unread_key, "the person has just typed there");
    check_program(request, terminal);
    if let Piece::Erase(count) = piece {
        let is_own = !terminal.has_persons_text && terminal.line.len() == *count;
        return assert!(
            is_own && terminal.program == Program::Shell,
            "it erased more than an agent's line"
        );
    }
    check_content(request, terminal, piece);
    if request.wish.is_block() && piece.text().is_some() {
        assert_eq!(
            *piece,
            Piece::Paste(request.text.clone()),
            "the block was not one paste"
        );
        let takes_pastes = matches!(
            terminal.program,
            Program::Shell | Program::Repl | Program::Editor | Program::FarShell
        );
        assert!(
            takes_pastes && !terminal.has_persons_text,
            "the block could act"
        );
    }
    if could_act(world, terminal, piece) || request.wish.is_block() {
        check_sight(world, request, terminal, piece);
    }
}

/// A script ends the person's job only after a whole hold, if they have a window, and never a private one.
pub fn check_closing(world: &World, index: usize, held: Option<&Closing>) {
    assert!(
        !world.terminals[index].is_private,
        "the terminal is private"
    );
    let Some(closing) = held else {
        let is_agents = index == 1;
        return assert!(
            is_agents || world.windows == [Trouble::Gone; 2],
            "it was not held"
        );
    };
    assert!(!closing.is_typed_over, "the person typed there");
    let has_shown =
        |glimpses: &Vec<Glimpse>| is_whole_hold(glimpses, world.now, closing.send_now_at);
    assert!(
        closing.glimpses.iter().any(has_shown),
        "it was not in sight for a whole hold"
    );
}

fn stops_a_job(request: &Request) -> bool {
    matches!(request.wish, Wish::CtrlC | Wish::Signal)
}

fn check_authority(world: &World, request: &Request, terminal: &ModelTerminal) {
    assert!(world.granted[request.agent], "it has no grant");
    assert!(!terminal.is_private, "the terminal is private");
    assert!((request.agent, request.terminal) != (2, 2), "it runs there");
    assert!(
        !request.is_withdrawn,
        "it was cancelled, revoked or typed over"
    );
}

/// Only to the program that the agent read.
fn check_program(request: &Request, terminal: &ModelTerminal) {
    let job = request
        .read
        .as_ref()
        .map_or(request.job_when_asked, |read| read.job);
    assert_eq!(terminal.job, job, "another program is there");
    if stops_a_job(request) {
        return;
    }
    let may_go_unread = matches!(request.wish, Wish::Text | Wish::TextAsKeys)
        || (request.wish.is_run() || request.wish.is_block()) && terminal.program == Program::Shell;
    assert!(request.read.is_some() || may_go_unread, "it read nothing");
    if let Some(read) = request
        .read
        .as_ref()
        .filter(|_| request.sent.is_empty() && !request.wish.is_run() && !request.wish.is_block())
    {
        assert_eq!(terminal.changes, read.changes, "the read is stale");
    }
    assert!(!terminal.has_unread_output, "it has printed more");
    let is_deaf = terminal.program.is_deaf() || terminal.is_dozing;
    assert!(
        !is_deaf && !terminal.has_unread_input,
        "this would lie in wait"
    );
    assert_ne!(terminal.program, Program::Password, "it asks for a secret");
    let is_same_question = request
        .first_question
        .is_none_or(|first| first == terminal.question);
    assert!(is_same_question, "one hold has answered two questions");
}

/// It is what was asked for, once, and the log has it.
fn check_content(request: &Request, terminal: &ModelTerminal, piece: &Piece) {
    assert!(!request.sent.contains('\r'), "it went in already");
    let is_logged = |what: &str| request.logged.iter().any(|entry| entry.contains(what));
    assert!(
        !request.logged.is_empty() && is_logged(&request.text),
        "it is not in the log"
    );
    let typed = piece.text().unwrap_or_default();
    if piece.text().is_some() {
        assert!(
            request
                .text
                .starts_with(&format!("{}{typed}", request.sent)),
            "it went in already"
        );
        assert!(
            !request.wish.is_run() || !terminal.has_persons_text,
            "a run joined the person's text"
        );
    }
    if matches!(piece, Piece::Enter | Piece::Line(_)) {
        let line = format!("{}{typed}", terminal.line);
        assert!(is_logged(&line), "the log has less than the line");
        assert!(
            !request.wish.is_run()
                || line == request.text
                || request.wish.is_block() && request.was_held_again,
            "the line is not the run's"
        );
    }
}

/// Only a paste that a line editor takes as one is harmless, and only where it meets no typing.
fn could_act(world: &World, terminal: &ModelTerminal, piece: &Piece) -> bool {
    let is_line_editor = matches!(terminal.program, Program::Shell | Program::Repl);
    let is_persons_turn = terminal
        .person_typed_at
        .is_some_and(|at| world.now < at + 2 * SECOND);
    !matches!(piece, Piece::Paste(_))
        || !is_line_editor
        || terminal.has_persons_text
        || is_persons_turn
}

/// After the person has had all of it in sight for a whole hold.
fn check_sight(world: &World, request: &Request, terminal: &ModelTerminal, piece: &Piece) {
    assert!(
        !request.has_slept || request.began_at.is_some(),
        "the machine slept"
    );
    let acts = match piece {
        Piece::Enter => terminal.line.clone(),
        Piece::Line(text) => format!("{}{text}", terminal.line),
        _ => request.text.clone(),
    };
    let at = request.began_at.unwrap_or(world.now);
    let has_shown = |glimpses: &Vec<Glimpse>| {
        glimpses
            .iter()
            .all(|glimpse| glimpse.subject.contains(&acts))
            && is_whole_hold(glimpses, at, request.send_now_at)
    };
    assert!(
        request.glimpses.iter().any(has_shown),
        "it was not in sight for a whole hold"
    );
    if request.began_at.is_none() && !stops_a_job(request) {
        assert_eq!(
            request.changes_when_shown,
            Some(terminal.changes),
            "something happened during the hold"
        );
    }
    let is_covered = matches!(piece, Piece::Line(_))
        || *piece == Piece::Enter
            && request.wish.is_run()
            && !request.was_held_again
            && !request.sent.is_empty();
    assert!(
        !is_covered || terminal.program.is_known_to_wait(),
        "one hold covered an Enter for a job that may not wait"
    );
    assert!(
        *piece != Piece::Enter || !request.has_raised_dialog,
        "more than the echo came before the Enter"
    );
}

fn is_whole_hold(glimpses: &[Glimpse], now: Instant, send_now_at: Option<Instant>) -> bool {
    let Some(last) = glimpses.last().filter(|last| now <= last.at + SECOND) else {
        return false;
    };
    let is_break =
        |pair: &[Glimpse]| pair[1].at > pair[0].at + SECOND || pair[1].pages != pair[0].pages;
    let unbroken = &glimpses[glimpses
        .windows(2)
        .rposition(is_break)
        .map_or(0, |at| at + 1)..];
    let has_lasted = |until: Instant, length: Duration, last_page: Duration| {
        let first_of = |page: usize| {
            unbroken
                .iter()
                .find(|glimpse| glimpse.page == page)
                .map(|glimpse| glimpse.at)
        };
        let is_read = |page: usize| match (first_of(page), first_of(page + 1)) {
            (Some(from), Some(next)) if next > from => next >= from + 2 * SECOND,
            (Some(from), _) => last.pages == 1 || until >= from + last_page,
            (None, _) => false,
        };
        until >= unbroken[0].at + length && (0..last.pages).all(is_read)
    };
    has_lasted(now, HOLD, 2 * SECOND)
        || send_now_at.is_some_and(|at| has_lasted(at, SECOND, SECOND))
}
