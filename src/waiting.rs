//! Futures for the branches of a `select!` that may have nothing to wait for.

use std::time::Instant;

pub async fn if_any<T>(future: Option<impl Future<Output = T>>) -> T {
    match future {
        Some(future) => future.await,
        None => std::future::pending().await,
    }
}

pub async fn sleep_until(deadline: Option<Instant>) {
    if_any(deadline.map(|deadline| tokio::time::sleep_until(deadline.into()))).await
}
