//! A window's bytes, through the decoder, the keyboard's modes, the mouse, copy mode and drawing.
//! Each 0xff is a pause.
#![no_main]

use std::time::Instant;

use keyward::config::Config;
use keyward::geometry::Size;
use keyward::protocol::TerminalId;
use keyward::protocol::control::Depth;
use keyward::term::{Term, encode};
use keyward::ui::view::View;
use keyward::ui::{Action, Decoder, Painter, Purpose, Received, Scene, Terms, Ui};
use keyward::workspace::Workspace;
use keyward::workspace::command::Command;

const ID: TerminalId = TerminalId(1);

struct One(Term);

impl Terms for One {
    fn term(&self, _: TerminalId) -> Option<&Term> {
        Some(&self.0)
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [columns, rows, flags, ref bytes @ ..] = *data else {
        return;
    };
    let (size, config, now) = (
        Size::new((columns % 50).into(), (rows % 12).into()).drawable(),
        Config::default(),
        Instant::now(),
    );
    let (mut workspace, mut ui, mut scene) =
        (Workspace::new(size), Ui::new(&config), Scene::default());
    workspace.add_tab(ID);
    let mut terms = One(Term::new(workspace.area().body().size(), 30));
    let text =
        "a e\u{301} 中文 👩\u{200d}💻 \x1b[31m❤\u{fe0f}\x1b[m/x.y\r\n\x1b]133;A\x07\n".repeat(5);
    terms.0.feed(&format!("\x1b[>{}u{text}", flags % 32));
    let (mut decoder, mut painter) = (Decoder::default(), Painter::new(Depth::Basic));
    for piece in bytes.split(|&byte| byte == 0xff) {
        let mut inputs = Vec::new();
        decoder.feed(piece, now, &mut inputs);
        decoder.deadline().inspect(|_| decoder.expire(&mut inputs));
        for input in inputs {
            let actions = match input {
                Received::Key(event) => Vec::from_iter(ui.key(event, &workspace, now)),
                Received::Paste(bytes) => Vec::from_iter(ui.paste(bytes, &workspace)),
                Received::Mouse(event) => ui.mouse(event, &scene, &workspace, &terms, now),
                _ => Vec::new(),
            };
            for action in actions {
                match action {
                    Action::Key(_, event) => drop(encode::key(&event, terms.0.modes())),
                    Action::Run(Command::Prompt, _) => ui.prompt(Purpose::Command, ""),
                    Action::Run(Command::Help, _) => ui.show_help(),
                    Action::Run(Command::Numbers, _) => ui.show_numbers(),
                    Action::Run(..) => drop(ui.copy_mode(ID, &workspace, &terms)),
                    _ => {}
                }
            }
        }
        let terminals = [(ID, Default::default())].into();
        let (holds, agents, recent) = Default::default();
        let (workspace, config) = (&workspace, &config);
        let view = View {
            name: "w",
            workspace,
            config,
            terminals,
            holds,
            hold_seconds: 5,
            windows: 1,
            notice: None,
            standing: None,
            agents,
            recent,
        };
        scene = ui.draw(&view, size, false);
        painter.paint(&scene, 0..size.rows.into(), &terms, &mut Vec::new());
    }
});
