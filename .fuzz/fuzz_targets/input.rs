//! A window's bytes, through the decoder, the keyboard's modes, the mouse, copy mode and drawing.
//! Each 0xff is a pause.
#![no_main]

use std::time::Instant;

use keyward::config::Config;
use keyward::geometry::Size;
use keyward::guard::WindowId;
use keyward::protocol::TerminalId;
use keyward::protocol::control::Depth;
use keyward::term::{Term, encode};
use keyward::ui::facts::Facts;
use keyward::ui::{Action, Decoder, Painter, Purpose, Received, Scene, Surface, Terms, View};
use keyward::workspace::command::Command;
use keyward::workspace::{Viewpoint, Workspace};

const ID: TerminalId = TerminalId(1);

struct One(Term);

impl Terms for One {
    fn term(&self, _: TerminalId) -> Option<&Term> {
        Some(&self.0)
    }
}

/// Does what the server would, as far as it concerns the view. Any other command enters copy mode.
fn act(action: Action, view: &mut View, workspace: &Workspace, terms: &One) {
    match action {
        Action::Key(_, event) => drop(encode::key(&event, terms.0.modes())),
        Action::Run(Command::Prompt, _) => view.prompt(Purpose::Command, ""),
        Action::Run(Command::Help, _) => view.show_help(),
        Action::Run(Command::Numbers, _) => view.show_numbers(),
        Action::Run(Command::QuickSelect, _) => view.quick_select(ID, workspace, terms),
        Action::Run(..) => drop(view.enter_copy_mode(ID, workspace, terms)),
        _ => {}
    }
}

fn finish_searches(view: &mut View) {
    loop {
        let searches = view.take_searches();
        if searches.is_empty() {
            return;
        }
        for (id, search) in searches {
            view.finish_search(id, Some(search.run()));
        }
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
    let mut workspace = Workspace::default();
    workspace.add_tab(ID, size);
    let mut view = View::new(&config, Viewpoint::default());
    view.go_to(ID, &mut workspace);
    let mut scene = Scene::default();
    let mut terms = One(Term::new(size, 30));
    let text =
        "a (e\u{301} 中文) 👩\u{200d}💻 \x1b[31m❤\u{fe0f}\x1b[m/x.y\r\n\x1b]133;A\x07\n".repeat(5);
    terms.0.feed(&format!("\x1b[>{}u{text}", flags % 32));
    let (mut decoder, mut painter) = (Decoder::default(), Painter::new(Depth::Basic));
    for piece in bytes.split(|&byte| byte == 0xff) {
        let mut inputs: Vec<Received> = Vec::new();
        decoder.feed(piece, now, &mut inputs);
        decoder.deadline().inspect(|_| decoder.expire(&mut inputs));
        for input in inputs {
            for action in view.interpret(input, &scene, &workspace, &terms, now) {
                act(action, &mut view, &workspace, &terms);
            }
            finish_searches(&mut view);
        }
        let facts = Facts {
            name: "w",
            workspace: &workspace,
            config: &config,
            terminals: [(ID, Default::default())].into(),
            holds: Vec::new(),
            hold_seconds: 5,
            windows: 1,
            clock: Default::default(),
            pinned: None,
            agents: Vec::new(),
            recent: Vec::new(),
        };
        let surface = Surface {
            window: WindowId(1),
            size,
            no_color: false,
        };
        scene = view.draw(&facts, None, surface);
        painter.paint(&scene, 0..size.rows.into(), &terms, &mut Vec::new());
    }
});
