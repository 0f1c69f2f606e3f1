//! How each command is written, for help, completion, errors and the manual.

use clap::CommandFactory;

use super::Command;

/// A command's name, how it is written, and what it does.
pub struct Description {
    pub name: String,
    pub usage: String,
    pub about: String,
    /// The words that each of its arguments may be.
    pub choices: Vec<Vec<String>>,
}

fn is_program(argument: &clap::Arg) -> bool {
    argument.is_trailing_var_arg_set() || argument.is_last_set()
}

pub fn describe() -> Vec<Description> {
    let choices = |argument: &clap::Arg| -> Vec<String> {
        let name = argument.get_value_names().map_or_else(
            || argument.get_id().to_string(),
            |names| names[0].to_string(),
        );
        let values: Vec<String> = argument
            .get_possible_values()
            .iter()
            .map(|value| value.get_name().to_owned())
            .collect();
        if values.is_empty() {
            name.split('|').map(str::to_owned).collect()
        } else {
            values
        }
    };
    let spell = |argument: &clap::Arg| match (argument.get_short(), choices(argument).join("|")) {
        (Some(letter), words) if argument.get_action().takes_values() => {
            format!(" [-{letter} {words}]")
        }
        (Some(letter), _) => format!(" [-{letter}]"),
        (None, words) if is_program(argument) => format!(" [-- {words}…]"),
        (None, words) if argument.is_required_set() => format!(" {words}"),
        (None, words) if matches!(argument.get_action(), clap::ArgAction::Append) => {
            format!(" [{words}…]")
        }
        (None, words) => format!(" [{words}]"),
    };
    let usage_of = |command: &clap::Command| {
        let mut arguments: Vec<&clap::Arg> = command.get_arguments().collect();
        arguments.sort_by_key(|argument| is_program(argument));
        arguments.into_iter().map(spell).collect::<String>()
    };
    let description = |command: &clap::Command| Description {
        name: command.get_name().to_owned(),
        usage: command.get_name().to_owned() + &usage_of(command),
        about: command
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default(),
        choices: command.get_positionals().map(choices).collect(),
    };
    Command::command()
        .get_subcommands()
        .map(description)
        .collect()
}
