//! What is known of a terminal beside what its screen suggests, and what follows from the two.

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use super::known::{Known, Setting};
use crate::guard::guess::{Guessed, Question};
use crate::guard::{Disclosure, Waiting};
use crate::protocol::InputState;
use crate::protocol::status::State;

/// A terminal, without a look into its job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Look {
    pub setting: Setting,
    pub screen: Guessed,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub known: Known,
    pub screen: Guessed,
}

impl Evidence {
    pub fn look(&self) -> Look {
        Look {
            setting: self.known.setting,
            screen: self.screen.clone(),
        }
    }

    /// What the terminal would do with text. Knowledge decides, and a guess makes that stricter.
    pub(in crate::guard) fn input(&self, draft: &Draft) -> InputState {
        let (known, screen) = (&self.known, &self.screen);
        let may_wait = known.job.waiting != Waiting::No;
        match known.input() {
            _ if screen.wants_secret(draft.origin(), draft.entered_on(), may_wait) => {
                InputState::Secret
            }
            InputState::Keys if known.waits().is_none() && self.seems_busy(draft) => {
                InputState::Busy
            }
            InputState::Paste if draft.has_keys_led_away(screen) => InputState::Keys,
            state => state,
        }
    }

    fn seems_busy(&self, draft: &Draft) -> bool {
        let (job, setting) = (&self.known.job, self.known.setting);
        let has_taken_screen = setting.alternate && !setting.canonical && !job.is_relay;
        !has_taken_screen && draft.seems_busy(&self.screen, setting)
    }

    /// The question at the caret.
    pub fn question(&self, disclosure: Disclosure) -> Option<Question> {
        let input = self.input(&Draft::default());
        let question = self
            .screen
            .question(input == InputState::Secret, input == InputState::Line)?;
        Some(Question {
            words: disclosure.text(&question.words),
            ..question
        })
    }

    /// Whether there is evidence that the job wants an answer.
    pub fn awaits_answer(&self) -> bool {
        let known = &self.known;
        match known.report.map(|report| report.state) {
            _ if known.unread => false,
            Some(State::Working) => false,
            Some(State::Blocked) => true,
            _ => {
                known.job.waiting != Waiting::No
                    && self.input(&Draft::default()) != InputState::Busy
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::{Job, Report};

    /// `facts` are words for what the kernel and the terminal know.
    fn input(facts: &str, screen: &str) -> InputState {
        let has = |fact: &str| facts.split(' ').any(|word| word == fact);
        let waiting = match (has("waits"), has("works")) {
            (true, _) => Waiting::Yes,
            (_, true) => Waiting::No,
            _ => Waiting::Unknown,
        };
        let known = Known {
            setting: Setting {
                canonical: has("line"),
                echo: has("echo"),
                paste: has("paste"),
                alternate: screen.starts_with('⎇'),
                ..Setting::default()
            },
            job: Job {
                waiting,
                is_relay: has("relay"),
                asked_for_pastes: true,
                ..Job::default()
            },
            is_paste_new: has("new"),
            report: has("blocked").then_some(Report {
                state: State::Blocked,
                blocker: None,
                is_new: has("new"),
            }),
            ..Known::default()
        };
        let screen = Guessed::sketch(screen);
        Evidence { known, screen }.input(&Draft::default())
    }

    #[test]
    fn knowledge_decides_and_the_screen_only_makes_it_stricter() {
        use InputState::*;
        for (facts, screen, expected) in [
            ("works line echo", "Go on? ‸", Busy),
            ("waits line echo", "Building... ‸", Line),
            ("waits line", "‸", Secret),
            ("waits paste", ">>> ‸", Paste),
            ("waits paste", "⎇‸\n~\n~", Keys),
            ("waits", "Password: ‸", Secret),
            ("line echo", "Building... ‸", Busy),
            ("line echo", "Go on? ‸", Keys),
            ("waits relay line echo", "Building... ‸", Busy),
            ("waits relay", "Building... ‸", Busy),
            ("waits relay", "Go on? ‸", Keys),
            ("waits relay paste new", "an odd prompt ‸", Keys),
            ("waits relay paste", "an odd prompt ‸", Busy),
            ("waits relay paste new", "⎇Building... ‸", Busy),
            ("waits relay blocked new", "‸", Keys),
            ("waits relay blocked", "‸", Busy),
        ] {
            assert_eq!(input(facts, screen), expected, "{facts}: {screen}");
        }
    }
}
