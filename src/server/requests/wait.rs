//! `terminal.wait`, and the wait that ends a `terminal.run`.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, Instant};

use regex::Regex;

use super::read;
use super::search::{self, Search};
use super::task::Task;
use crate::guard::{Author, Disclosure, Waiting};
use crate::protocol::results::{Ended, Wait, Waited};
use crate::protocol::{Code, Error, MAX_TERMINALS, Reason, Result, TerminalId, params};
use crate::server::Server;
use crate::terminals::{Form, Progress, Rigor, Source, Watch};
use crate::waiting::if_any;

/// The most that an answer is put off so that its read is of a terminal at rest.
const SETTLE_LIMIT: Duration = Duration::from_millis(150);

/// What ends a wait, besides an exit. With no pattern and no quiet time it is a prompt or a question.
#[derive(Clone)]
pub struct Goal {
    pub pattern: Option<Arc<Regex>>,
    pub quiet: Option<Duration>,
    pub began: Instant,
    pub timeout: Duration,
    /// An ending that the caller has been given does not count.
    pub wants_news: bool,
}

/// How the wait on one terminal ended.
pub struct Ending {
    id: TerminalId,
    watch: Watch,
    ended: Ended,
    matched: Option<String>,
    /// How many lines its pattern could not be looked for in.
    lines_lost: Option<u64>,
}

pub async fn wait(task: &Task, params: params::Wait) -> Result<Wait> {
    let ids = find_terminals(task, &params)?;
    let max_bytes = params::max_bytes(params.max_bytes)?;
    let mut watches = Vec::new();
    for &id in &ids {
        watches.push(
            match read::named_moment(task, id, params.since.as_deref())? {
                Some(moment) => Watch::from_read(Author::Agent(task.agent().clone()), moment),
                None => default_watch(task, id),
            },
        );
        task.shared
            .with(|server| server.guard.began_to_wait(task.agent(), id));
    }
    let goal = Goal {
        quiet: params
            .quiet_ms
            .map(|quiet| params::duration(Some(quiet)))
            .transpose()?,
        timeout: params::duration(params.timeout_ms)?,
        began: Instant::now(),
        wants_news: ids.len() > 1,
        pattern: match params.pattern {
            Some(pattern) => Some(search::compile(pattern).await?),
            None => None,
        },
    };
    let ending = first_to_end(task, ids.into_iter().zip(watches), &goal).await;
    let result = report(task, ending, &goal, max_bytes).await;
    task.require_read(result.session_id)?;
    Ok(result)
}

fn find_terminals(task: &Task, params: &params::Wait) -> Result<Vec<TerminalId>> {
    let invalid = |message: &str| Err(Error::new(Code::InvalidRequest, message));
    let named = match (&params.session_id, &params.session_ids) {
        (Some(id), None) => std::slice::from_ref(id),
        (None, Some(ids)) if (1..=MAX_TERMINALS).contains(&ids.len()) => ids,
        _ => return invalid("give `sessionId`, or `sessionIds` with 1 to 256 ids, and not both"),
    };
    if named.len() > 1 && params.since.is_some() {
        return invalid("`since` names a read of one terminal, so it cannot go with several");
    }
    named.iter().map(|id| task.find_readable(id)).collect()
}

/// From the caller's last Enter there, else its last read, else the terminal's start.
pub fn default_watch(task: &Task, id: TerminalId) -> Watch {
    let agent = Author::Agent(task.agent().clone());
    task.shared.look(|server| {
        let terminal = &server.terminals[id];
        let watch = match terminal.last_enter_of(task.agent()) {
            None => Watch::from_read(
                agent,
                server.guard.last_read(task.agent(), id).unwrap_or_default(),
            ),
            Some(enter) => match terminal.enter_superseding(enter) {
                Some(later) => Watch::from_read(agent, later.moment.clone()),
                None => Watch::from_enter(enter),
            },
        };
        watch.past(terminal.given_to(task.agent()))
    })
}

async fn first_to_end(
    task: &Task,
    watches: impl Iterator<Item = (TerminalId, Watch)>,
    goal: &Goal,
) -> Ending {
    let mut waits: Vec<_> = watches
        .map(|(id, watch)| Box::pin(follow(task, id, watch, goal)))
        .collect();
    // Several may have ended before the call.
    let ended_at = |ending: &Ending| {
        task.shared.look(|server| {
            let terminal = &server.terminals[ending.id];
            let command = ending
                .watch
                .verdict(terminal)
                .command
                .and_then(|serial| terminal.command(serial));
            command
                .and_then(|command| Some(command.began + command.duration?))
                .unwrap_or(terminal.last_activity())
        })
    };
    poll_fn(|context| {
        let mut endings = Vec::new();
        for wait in &mut waits {
            if let Poll::Ready(ending) = wait.as_mut().poll(context) {
                endings.push(ending);
            }
        }
        if endings.len() > 1 {
            endings.sort_by_cached_key(|ending| {
                (ending.ended != Ended::Timeout)
                    .then(|| ended_at(ending))
                    .ok_or(())
            });
        }
        endings
            .into_iter()
            .next()
            .map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

pub async fn follow(task: &Task, id: TerminalId, mut watch: Watch, goal: &Goal) -> Ending {
    let deadline = goal.began + goal.timeout;
    let mut search = goal.pattern.clone().map(Search::new);
    let (mut matched, mut has_searched_once) = (None, false);
    let ended = loop {
        if task.call.check() == Err(Reason::Exited) {
            break Ended::Exited;
        } else if task.call.check() == Err(Reason::Restarted) {
            break Ended::Restarted;
        }
        let Some(disclosure) = task.disclosure(id).filter(|_| task.call.check().is_ok()) else {
            break Ended::Cancelled;
        };
        if matched.is_some() {
            break Ended::Pattern;
        }
        let progress = task.shared.with(|server| {
            match look(server, disclosure, &mut watch, search.as_mut(), goal) {
                Progress::Ended(ended) if goal.wants_news && is_told(server, task, id, ended) => {
                    Progress::Goes(None)
                }
                progress => progress,
            }
        });
        let look_again = match progress {
            Progress::Ended(ended) => break ended,
            // However short the time, what is there already gets searched.
            Progress::Goes(_)
                if search.is_some()
                    && !has_searched_once
                    && Instant::now() < deadline + SETTLE_LIMIT =>
            {
                deadline + SETTLE_LIMIT
            }
            Progress::Goes(_) if Instant::now() >= deadline => break Ended::Timeout,
            Progress::Goes(time) => time.map_or(deadline, |time| time.min(deadline)),
        };
        let found = if_any(search.as_mut().map(Search::finished));
        tokio::select! {
            line = found => (matched, has_searched_once) = (line, true),
            _ = task.next_change(id, Some(look_again)) => {}
        }
    };
    Ending {
        id,
        watch,
        ended,
        matched,
        lines_lost: search.map(|search| search.lines_lost()),
    }
}

fn is_told(server: &Server, task: &Task, id: TerminalId, ended: Ended) -> bool {
    let terminal = &server.terminals[id];
    let ending = terminal.ending_id(ended, server.guard.counts(id));
    ending.is_some_and(|ending| terminal.has_told(task.agent(), &ending, is_drafting(server, id)))
}

fn is_drafting(server: &Server, id: TerminalId) -> bool {
    server
        .guard
        .author(id, &server.terminals[id].look())
        .is_some()
}

fn look(
    server: &mut Server,
    disclosure: Disclosure,
    watch: &mut Watch,
    search: Option<&mut Search>,
    goal: &Goal,
) -> Progress {
    let id = disclosure.terminal();
    let (now, terminal) = (Instant::now(), &server.terminals[id]);
    watch.skip_echo(terminal);
    if let Some(search) = search {
        // An open update hides output that has been counted.
        let outputs =
            2 * server.guard.counts(id).outputs + u64::from(terminal.open_update().is_none());
        search.keep_up(
            watch,
            terminal,
            disclosure,
            outputs,
            server
                .guard
                .has_unsent_text(id)
                .then(|| server.guard.agent_text(id).unwrap_or_default()),
        );
        if !search.has_searched(outputs) {
            return Progress::Goes(None);
        }
        if watch.is_command_over(terminal) && watch.verdict(terminal).is_failure() {
            return Progress::Ended(Ended::Prompt);
        }
    }
    match goal
        .quiet
        .map(|quiet| terminal.last_activity().max(goal.began) + quiet)
    {
        _ if terminal.exit().is_some() => Progress::Ended(Ended::Exited),
        Some(quiet_at) if now >= quiet_at => Progress::Ended(Ended::Quiet),
        None if goal.pattern.is_none() => progress(server, id, watch, now),
        quiet_at => Progress::Goes(quiet_at),
    }
}

fn progress(server: &mut Server, id: TerminalId, watch: &Watch, now: Instant) -> Progress {
    let progress = watch.progress(&mut server.terminals[id], now);
    let Progress::Ended(ended) = progress else {
        return progress;
    };
    // The job was seen as it is now, and the screen may be behind it by a prompt or a command's start.
    let news = |server: &Server| match ended {
        Ended::Input => server.guard.counts(id).outputs,
        _ => server.terminals[id].marks_revision(),
    };
    let seen = news(server);
    server.catch_up(id);
    if news(server) == seen
        || watch.is_command_over(&server.terminals[id]) && ended == Ended::Prompt
    {
        progress
    } else {
        Progress::Goes(Some(now))
    }
}

/// A shell reads a moment after it has shown its prompt, and until then it would be reported as busy.
async fn await_reader(task: &Task, id: TerminalId) {
    let deadline = Instant::now() + SETTLE_LIMIT;
    let is_getting_ready = |server: &mut Server| {
        let terminal = &mut server.terminals[id];
        terminal.at_prompt() && terminal.evidence(Rigor::Quick).known.job.waiting == Waiting::No
    };
    while Instant::now() < deadline && task.shared.with(is_getting_ready) {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

pub async fn report(task: &Task, ending: Ending, goal: &Goal, max_bytes: usize) -> Wait {
    let Ending {
        id,
        watch,
        ended,
        matched,
        lines_lost,
    } = ending;
    task.shared.with(|server| {
        if let Some(ending) = server.terminals[id].ending_id(ended, server.guard.counts(id)) {
            server.terminals[id].note_ending(task.agent(), ending);
        }
    });
    // An owner needs no fresh read, but after a match it too would like the exit code that follows.
    let is_at_ease = task.shared.look(|server| {
        server.guard.driver(id) == Some(task.agent()) && !server.terminals[id].runs_marked_command()
    });
    if matches!(ended, Ended::Prompt | Ended::Pattern) && !is_at_ease {
        task.settle(id, Instant::now() + SETTLE_LIMIT).await;
    } else if ended == Ended::Prompt {
        await_reader(task, id).await;
    }
    let nothing = Waited::empty(ended);
    // Time has run out on them all, and this terminal's last ending is no news.
    let has_news = !goal.wants_news || ended != Ended::Timeout;
    let waited = match task.disclosure(id).filter(|_| has_news) {
        Some(disclosure) => {
            describe(
                task,
                disclosure,
                &watch,
                goal,
                Form::plain(max_bytes),
                ended,
            )
            .await
        }
        None => Waited::empty(ended),
    };
    let read = read::screen(task, id, max_bytes).await;
    // The terminal may have been made private meanwhile.
    let waited = task.disclosure(id).map_or(nothing, |_| Waited {
        matched,
        lines_lost: lines_lost.unwrap_or(waited.lines_lost),
        ..waited
    });
    Wait {
        session_id: id,
        waited,
        status: read.status.clone(),
        read,
    }
}

async fn describe(
    task: &Task,
    disclosure: Disclosure,
    watch: &Watch,
    goal: &Goal,
    form: Form,
    ended: Ended,
) -> Waited {
    let id = disclosure.terminal();
    let (verdict, own, all) = task.shared.look(|server| {
        let terminal = &server.terminals[id];
        let own = watch.own_output(terminal, disclosure, form);
        // A pattern may be found in what comes after the command, as from a job that it left running.
        let may_be_later =
            goal.pattern.is_some() && ended != Ended::Prompt && watch.is_command_over(terminal);
        let all = (own.is_none() || may_be_later)
            .then(|| watch.output(terminal, is_drafting(server, id), disclosure, form));
        (watch.verdict(terminal), own, all)
    });
    // When time runs out, the last of it may not have been searched.
    if !matches!(ended, Ended::Timeout | Ended::Cancelled | Ended::Restarted) {
        task.shared
            .with(|server| server.terminals[id].note_given(task.agent(), server.guard.counts(id)));
    }
    if let Some(serial) = verdict.command.filter(|_| ended == Ended::Prompt) {
        task.with_terminal(id, |terminal| terminal.note_reported(task.agent(), serial));
    }
    let pattern = goal.pattern.clone();
    let is_small = pattern.is_none() && own.iter().chain(&all).all(Source::is_small);
    let abridge = move || {
        let has_match = |own: &Source| {
            pattern
                .as_ref()
                .is_some_and(|pattern| own.find(pattern, "").is_some())
        };
        let own = own.filter(|own| all.is_none() || has_match(own));
        own.or(all)
            .map(|source| (source.abridged(), source.lines_lost()))
            .unwrap_or_default()
    };
    let (mut output, lines_lost) = if is_small {
        abridge()
    } else {
        task.make_aside(abridge).await
    };
    if ended == Ended::Input {
        watch.cut_prompt(&mut output.text);
    }
    Waited {
        command_id: verdict.command.map(|serial| serial.to_string()),
        exit_code: verdict.exit_code,
        rejected: verdict.is_rejected,
        lines_lost,
        output: output.text,
        truncated: output.truncated,
        lines_left_out: output.truncated.then_some(output.lines_left_out),
        ..Waited::empty(ended)
    }
}
