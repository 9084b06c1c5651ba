// A scripted model on loopback, speaking the Anthropic, OpenAI Responses, Chat Completions and Gemini APIs.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";

/** One thing that the model was shown: a user's text, or a tool's result. */
type Shown = { text?: string; result?: string };

export interface Script {
  /** Run once through the shell tool after each user text that matches `trigger`. Otherwise the model says FINAL. */
  command: string;
  trigger?: RegExp;
  /** Calls this tool instead of the shell. */
  tool?: ToolCall;
  /** Calls to make first, one in each turn. */
  before?: ToolCall[];
  /** More calls in the same message. Only the Chat Completions API has them. */
  alongside?: ToolCall[];
  /** For other conversations, such as a subagent's. The first whose trigger has been shown is followed instead. */
  others?: Script[];
  /** What the model says ahead of each call of a tool. */
  says?: string;
  /** What it says in place of FINAL. */
  final?: string;
  /** Every call is refused with this message, as when a credit is spent. */
  failure?: string;
  /** Is awaited before each answer, with the number of calls so far. */
  whileThinking?(calls: number): unknown;
}

/** On the OpenAI API, text is the input of a free-form tool, and an MCP tool is named within its `namespace`. */
interface ToolCall {
  name: string;
  input: object | string;
  namespace?: string;
}

const newId = (prefix) => prefix + randomBytes(8).toString("hex");
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

const anthropic = {
  matches: (url) => url.includes("/messages"),
  hasTools: (body) => body.tools?.some((tool) => tool.name.toLowerCase() === "bash"),
  history: (body): Shown[] =>
    body.messages
      .filter((message) => message.role === "user")
      .flatMap(({ content }) => (typeof content === "string" ? [{ text: content }] : content))
      .map((part) => (part.type === "tool_result" ? { result: asText(part.content) } : { text: part.text })),
  reply(body, script?: Script) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: newId("msg_"), type: "message", role: "assistant", model: body.model, content: [], usage };
    if (!body.stream) return { ...message, content: [{ type: "text", text: "FINAL" }], stop_reason: "end_turn" };
    const tool = script && (script.tool ?? { name: "Bash", input: { command: script.command } });
    const [block, delta] = tool
      ? [
          { type: "tool_use", id: newId("toolu_"), name: tool.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(tool.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "FINAL" },
        ];
    const part = (index, content_block, delta) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ];
    const says = script?.says;
    return [
      { type: "message_start", message: { ...message, stop_reason: null } },
      ...(says ? part(0, { type: "text", text: "" }, { type: "text_delta", text: says }) : []),
      ...part(says ? 1 : 0, block, delta),
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const openai = {
  matches: (url) => url.includes("/responses"),
  hasTools: () => true,
  history: (body): Shown[] =>
    (body.input ?? []).flatMap((item) => {
      if (item.type?.endsWith("_call_output")) return [{ result: asText(item.output) }];
      return item.role === "user" ? [{ text: asText(item.content) }] : [];
    }),
  reply(body, script?: Script) {
    const { name, input } = script?.tool ?? { name: "exec_command", input: { cmd: script?.command } };
    const namespace = body.tools?.find((group) => group.tools?.some((tool) => tool.name === name))?.name;
    const call =
      typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) };
    const words = (text) => ({
      type: "message",
      role: "assistant",
      id: newId("msg_"),
      content: [{ type: "output_text", text }],
    });
    const item = script
      ? { ...call, id: newId("fc_"), call_id: newId("call_"), name, namespace: script.tool?.namespace ?? namespace }
      : words("FINAL");
    const output = script?.says ? [words(script.says), item] : [item];
    const id = newId("resp_");
    return [
      { type: "response.created", response: { id } },
      ...output.flatMap((item, output_index) => [
        { type: "response.output_item.added", output_index, item },
        { type: "response.output_item.done", output_index, item },
      ]),
      {
        type: "response.completed",
        response: { id, output, usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } },
      },
    ];
  },
};

const chatCompletions = {
  matches: (url) => url.includes("/chat/completions"),
  hasTools: (body) => body.tools?.length > 0,
  history: (body): Shown[] =>
    body.messages.flatMap(({ role, content }) => {
      const text = Array.isArray(content) ? content.map((part) => part.text).join("\n") : content;
      if (role === "tool") return [{ result: text }];
      return role === "user" ? [{ text }] : [];
    }),
  reply(body, script?: Script) {
    const first = script?.tool ?? { name: "bash", input: { command: script?.command, description: "a step" } };
    const tool_calls = [first, ...(script?.alongside ?? [])].map(({ name, input }, index) => ({
      index,
      id: newId("call_"),
      type: "function",
      function: { name, arguments: asText(input) },
    }));
    const message = {
      role: "assistant",
      ...(script ? { content: script.says, tool_calls } : { content: "FINAL" }),
    };
    const finish_reason = script ? "tool_calls" : "stop";
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const head = { id: newId("chatcmpl-"), created: 1, model: body.model };
    if (!body.stream)
      return { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage };
    const chunk = { ...head, object: "chat.completion.chunk" };
    return [
      { ...chunk, choices: [{ index: 0, delta: message, finish_reason: null }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage },
    ];
  },
};

const gemini = {
  matches: (url) => /generateContent/i.test(url),
  hasTools: (body) =>
    body.tools?.some((group) => group.functionDeclarations?.some((tool) => tool.name === "read_file")),
  history: (body): Shown[] =>
    body.contents
      .filter((content) => content.role === "user")
      .flatMap((content) => content.parts)
      .map((part) =>
        part.functionResponse ? { result: asText(part.functionResponse.response) } : { text: part.text },
      ),
  reply(_body, script: Script | undefined, url: string) {
    const call = {
      name: script?.tool?.name ?? "run_shell_command",
      args: script?.tool?.input ?? { command: script?.command },
    };
    const content = { role: "model", parts: [script ? { functionCall: call } : { text: "FINAL" }] };
    if (script?.says) content.parts.unshift({ text: script.says });
    const answer = { candidates: [{ content, finishReason: "STOP", index: 0 }], usageMetadata: { totalTokenCount: 2 } };
    return url.includes("stream") ? [answer] : answer;
  },
};

/** `turns` records what the model was shown in each call that offered it the agent's tools. */
export async function startModel(main: Script) {
  const turns: Shown[][] = [];
  /** The same calls whole, with the roles that `turns` leaves out. */
  const requests: string[] = [];
  let lastRequest = "";
  const server = createServer(async (request, response) => {
    const url = request.url ?? "";
    const raw = await readText(request).catch(() => "");
    const send = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (/count_?tokens/i.test(url)) return send(200, { input_tokens: 1, totalTokens: 1 });
    const api = [anthropic, openai, chatCompletions, gemini].find((candidate) => candidate.matches(url));
    if (!api || !raw) return send(404, {});

    if (main.failure) return send(400, { error: { type: "invalid_request_error", code: 400, message: main.failure } });
    lastRequest = raw;
    const body = JSON.parse(raw);
    const history = api.history(body);
    if (api.hasTools(body)) {
      turns.push(history);
      requests.push(raw);
      await main.whileThinking?.(turns.length);
    }
    const script = main.others?.find(({ trigger }) => history.some(({ text }) => trigger?.test(text ?? ""))) ?? main;
    const asked = history.findLastIndex(({ text }) => text !== undefined && (script.trigger ?? /./).test(text));
    const made = history.slice(asked + 1).filter(({ result }) => result !== undefined).length;
    const calls = [...(script.before ?? []), script.tool];
    const isDue = api.hasTools(body) && asked >= 0 && made < calls.length;
    const reply = api.reply(body, isDue ? { ...script, tool: calls[made] } : undefined, url);
    if (!Array.isArray(reply)) return send(200, reply);
    const final = JSON.stringify(script.final ?? "FINAL");
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of reply) {
      const data = JSON.stringify(event).replaceAll('"FINAL"', () => final);
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
    }
    response.end(api === chatCompletions ? "data: [DONE]\n\n" : undefined);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    turns,
    requests,
    lastRequest: () => lastRequest,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
