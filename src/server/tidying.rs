//! Has each terminal give back the memory that it can spare, soon after it prints.
//! A terminal that is silent sets no timer.

use std::time::Duration;

use super::Shared;
use crate::protocol::TerminalId;
use crate::sys;
use crate::term::Untidy;
use crate::terminals::Terminal;

const PAUSE: Duration = Duration::from_millis(500);

/// Runs until the terminal has gone.
pub(super) async fn keep_tidy(shared: &Shared, id: TerminalId) {
    loop {
        tidy(shared, id).await;
        match shared.look(|server| server.terminals.get(id).map(Terminal::changes)) {
            Some(changed) => changed.notified().await,
            None => return,
        }
    }
}

/// Runs until the terminal has paused and is tidy.
pub(super) async fn tidy(shared: &Shared, id: TerminalId) {
    let mut untidy = Some(Untidy::AfterPause);
    loop {
        match untidy {
            Some(Untidy::Now) => tokio::task::yield_now().await,
            Some(Untidy::AfterPause) => tokio::time::sleep(PAUSE).await,
            Some(Untidy::AfterOutput) | None => return sys::return_free_memory(),
        }
        untidy = shared.with(|server| server.terminals.get_mut(id).map(Terminal::tidy));
    }
}
