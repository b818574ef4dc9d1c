// Claude Code, and a model that speaks the Messages API to it.

const fullName = (tool) => `mcp__gpt-tools__${tool}`;

function toolResults(request) {
  return request.messages.flatMap(({ content }) => content).filter((block) => block.type === "tool_result");
}

function reply(request, block, delta, stop_reason) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const id = `msg_${request.messages.length}`;
  return [
    { type: "message_start", message: { id, type: "message", role: "assistant", model: request.model, content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
}

export const claudeCode = {
  name: "claude-code",
  modelPath: "/v1/messages",
  skillEntry: /^- gpt-tools: \S/m,

  command: (modelUrl, task) => ({
    program: "claude",
    args: ["--print", task, "--permission-mode", "default", "--allowedTools", "mcp__gpt-tools"],
    env: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: "mock",
      // No telemetry, error reports or update checks.
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      // Tools are deferred by default only at Anthropic's own address.
      ENABLE_TOOL_SEARCH: "true",
    },
  }),

  /** Loads the deferred tools, makes one call in each request, and ends with `closing`. */
  play(request, calls, closing) {
    const query = `select:${calls.map(({ tool }) => fullName(tool)).join(",")}`;
    const steps = [
      { id: "load", name: "ToolSearch", input: { query } },
      ...calls.map(({ tool, args }) => ({ id: tool, name: fullName(tool), input: args })),
    ];
    const step = steps[toolResults(request).length];
    if (!step) return reply(request, { type: "text", text: "" }, { type: "text_delta", text: closing }, "end_turn");
    const delta = { type: "input_json_delta", partial_json: JSON.stringify(step.input) };
    return reply(request, { type: "tool_use", ...step, input: {} }, delta, "tool_use");
  },

  /** The text that the model has been given, apart from the agent's own system prompt and tools. */
  shownText: (request) =>
    request.messages
      .flatMap(({ content }) => content)
      .map((block) => block.text ?? block)
      .join("\n"),

  resultOf(request, tool) {
    const blocks = [toolResults(request).find((result) => result.tool_use_id === tool)?.content ?? []].flat();
    return {
      text: blocks.map((block) => (typeof block === "string" ? block : (block.text ?? ""))).join("\n"),
      images: blocks.filter((block) => block.type === "image").length,
    };
  },
};
