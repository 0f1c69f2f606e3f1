//! The protocol's methods as MCP tools, and a tool's arguments as a request.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::protocol::{Code, Effect, Error, METHODS, Method, Request, Result};

pub fn list() -> Vec<Tool> {
    let tool = |method: &Method| {
        let tool = method.tool.as_ref()?;
        let annotations = ToolAnnotations::new().read_only(method.effect == Effect::Reads);
        let annotations = annotations
            .destructive(method.effect == Effect::Acts)
            .open_world(method.effect == Effect::Acts);
        Some(
            Tool::new(
                tool.name,
                format!("{}. {}", method.summary, tool.guidance),
                input_schema(method),
            )
            .annotate(annotations),
        )
    };
    METHODS.iter().filter_map(tool).collect()
}

fn input_schema(method: &Method) -> JsonObject {
    let mut schema = (method.params)().to_value();
    schema["properties"]["workspace"] =
        json!({"type": "string", "description": "If several are running"});
    // Some hosts take only one type to a property, and no number formats.
    for property in schema["properties"]
        .as_object_mut()
        .into_iter()
        .flat_map(|all| all.values_mut())
        .filter_map(Value::as_object_mut)
    {
        property.remove("format");
        // An optional choice is "this, or null".
        if let Some(Value::Object(choice)) = property
            .remove("anyOf")
            .and_then(|choices| choices.get(0).cloned())
        {
            property.extend(choice);
        }
        if let Some(Value::Array(types)) = property.get("type").cloned() {
            property.insert("type".into(), types[0].clone());
        }
        if let Some(Value::Array(values)) = property.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
    }
    schema.as_object().cloned().unwrap_or_default()
}

pub fn method_of(tool: &str) -> Option<&'static Method> {
    METHODS
        .iter()
        .find(|method| method.tool.as_ref().is_some_and(|known| known.name == tool))
}

/// The workspace that the arguments name, and the request that the rest make.
pub fn request(method: &Method, mut arguments: JsonObject) -> Result<(Option<String>, Request)> {
    tidy(method, &mut arguments);
    let workspace = serde_json::from_value(arguments.remove("workspace").unwrap_or_default());
    let workspace =
        workspace.map_err(|_| Error::new(Code::InvalidRequest, "`workspace` must be a string"))?;
    let request = Request::parse(method.name, &Value::Object(arguments).to_string());
    Ok((
        workspace,
        request
            .map_err(|error| error.resolve("Correct the arguments to fit the tool's schema."))?,
    ))
}

/// Takes out what a host or a model has added that means nothing: Gemini CLI's own argument, and
/// an empty value for an option that is not in use.
fn tidy(method: &Method, arguments: &mut JsonObject) {
    arguments.remove("wait_for_previous");
    let is_empty = |value: &Value| *value == json!("") || *value == json!([]);
    if arguments.values().any(is_empty) {
        let schema = (method.params)().to_value();
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        arguments.retain(|name, value| {
            !is_empty(value) && !value.is_null() || required.contains(&json!(name))
        });
    }
    arguments.retain(|_, value| !value.is_null());
    // Models often pass an id as the number that it looks like.
    for (name, value) in arguments.iter_mut() {
        let ids = match (name.as_str(), value) {
            ("sessionIds", Value::Array(ids)) => &mut ids[..],
            ("sessionId" | "commandId", id) => std::slice::from_mut(id),
            _ => continue,
        };
        for id in ids.iter_mut().filter(|id| id.is_u64()) {
            *id = id.to_string().into();
        }
    }
}
