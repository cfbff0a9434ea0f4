// {{notice}}
// OpenCode has no command hooks. This plugin sends its events to `recall-vault hook` in Claude Code's shape
// and applies the answers. Every decision is the hook's.
import { spawn } from "node:child_process";

const COMMAND = {{hook_json}};
const TIMEOUT_MS = 10_000;

/** The hook's answer, or {} if it has none or fails: memory must never break a conversation. */
async function runHook(payload) {
  try {
    const child = spawn(COMMAND[0], COMMAND.slice(1), {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: TIMEOUT_MS,
      windowsHide: true,
    });
    child.on("error", () => {});
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
    return JSON.parse(Buffer.concat(await child.stdout.toArray()).toString("utf8"));
  } catch {
    return {};
  }
}

const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext;

export const RecallVault = async ({ client, directory }) => {
  const sessions = new Map();
  const parents = new Map();
  const slashCommands = new Map();
  const stopping = new Set();
  let exiting = false;

  const send = (session_id, hook_event_name, fields) =>
    runHook({ session_id, hook_event_name, cwd: directory, ...fields });

  /** A subagent's tool calls count as work of the conversation that started it. */
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);

  async function stop(id) {
    const session = sessions.get(id);
    if (!session?.working) return;
    session.working = false;
    const answer = await send(id, "Stop", { last_assistant_message: session.reply });
    if (answer.decision !== "block" || session.interrupted || exiting) return;
    const parts = [{ type: "text", text: answer.reason, synthetic: true }];
    await client.session.promptAsync({ path: { id }, body: { ...session.speaker, parts } });
  }

  return {
    // A command reaches `chat.message` expanded, and what it expands to is not the user's words.
    "command.execute.before": async ({ sessionID: id, command, arguments: words }) => {
      slashCommands.set(id, `/${command} ${words}`.trim());
    },

    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      if (parents.has(id)) return;
      if (!sessions.has(id)) {
        const briefing = contextOf(await send(id, "SessionStart", { source: "startup" }));
        sessions.set(id, { briefing });
      }
      const speaker = { agent: message.agent, model: message.model };
      Object.assign(sessions.get(id), { speaker, working: true, interrupted: false, reply: "" });
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (!typed.length) return;
      const prompt = slashCommands.get(id) ?? typed.map((part) => part.text).join("\n");
      slashCommands.delete(id);
      const text = contextOf(await send(id, "UserPromptSubmit", { prompt }));
      // Parts are ordered by id, and a synthetic one reaches the model but not the screen.
      if (text) parts.push({ ...typed.at(-1), id: `${typed.at(-1).id}r`, text, synthetic: true });
    },

    // The system prompt is rebuilt for every request. Some local models accept only one system message.
    "experimental.chat.system.transform": async ({ sessionID: id }, { system }) => {
      const briefing = await sessions.get(id)?.briefing;
      if (briefing) system.push([system.pop(), briefing].filter(Boolean).join("\n\n"));
    },

    "tool.execute.after": async ({ sessionID: id, tool, callID, args }, result) => {
      const answer = await send(rootOf(id), "PostToolUse", {
        tool_name: tool,
        tool_use_id: callID,
        tool_input: args,
        tool_response: { output: result.output, exitCode: result.metadata?.exit },
      });
      const text = contextOf(answer);
      if (!text) return;
      // An MCP tool's result has `content` where a built-in tool's has `output`.
      if (result.content) result.content.push({ type: "text", text });
      else result.output += `\n\n${text}`;
    },

    "experimental.text.complete": async ({ sessionID: id }, { text }) => {
      if (sessions.has(id)) sessions.get(id).reply = text;
    },

    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "session.compacted" && sessions.has(id)) {
        sessions.get(id).briefing = send(id, "SessionStart", { source: "compact" }).then(contextOf);
      } else if (type === "session.error" && sessions.has(id)) {
        sessions.get(id).interrupted = true;
      } else if (type === "session.idle") {
        const stopped = stop(id).catch(() => {}).finally(() => stopping.delete(stopped));
        stopping.add(stopped);
      }
    },

    // OpenCode does not wait for event handlers, but it does wait for this.
    dispose: async () => {
      exiting = true;
      await Promise.all(stopping);
      await Promise.all([...sessions.keys()].map((id) => send(id, "SessionEnd")));
    },
  };
};
