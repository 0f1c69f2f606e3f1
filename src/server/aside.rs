//! Work whose cost the loop cannot bound. It runs on a snapshot, in a thread of low priority.

use tokio::sync::Semaphore;

use super::{Server, Shared};
use crate::guard::Person;
use crate::protocol::TerminalId;
use crate::ui::copy::Search;

/// Large answers are made one at a time, so that the loop never has many to send at once.
static LARGE_ANSWERS: Semaphore = Semaphore::const_new(1);

/// However many waits look for patterns, other work finds a thread at once.
static SEARCHES: Semaphore = Semaphore::const_new(2);

/// A panic in `work` goes on in the caller.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}

pub async fn run_in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let _turn = LARGE_ANSWERS.acquire().await;
    run(work).await
}

pub async fn search_in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let _turn = SEARCHES.acquire().await;
    run(work).await
}

/// Starts the searches that a window's copy modes are waiting for.
pub fn start_searches(server: &mut Server, person: Person) {
    let searches = server
        .windows
        .get_mut(person.window())
        .map(|window| window.view_mut().take_searches());
    for (id, search) in searches.unwrap_or_default() {
        tokio::task::spawn_local(finish_search(server.shared(), person, id, search));
    }
}

async fn finish_search(shared: Shared, person: Person, id: TerminalId, search: Search) {
    let found = tokio::task::spawn_blocking(|| search.run()).await.ok();
    shared.with(|server| {
        let action = server
            .windows
            .get_mut(person.window())
            .and_then(|window| window.view_mut().finish_search(id, found));
        server.act_alone(person, action);
        start_searches(server, person);
        server.act_on_input(person.window());
    });
}
