// Codex, and a model that speaks the Responses API to it. Its default model calls tools from a script.

const outputs = (request) => request.input.filter((item) => item.type === "custom_tool_call_output");

function script({ tool, args }) {
  return `// @exec: {"yield_time_ms": 120000}
    const { content } = await tools.mcp__gpt_tools__${tool}(${JSON.stringify(args)});
    for (const block of content) block.type === "image" ? image(block) : text(block.text);`;
}

export const codex = {
  name: "codex",
  modelPath: "/v1/responses",
  skillEntry: /^- gpt-tools: .*SKILL\.md/m,

  command(modelUrl, task) {
    const settings = [
      "model_provider=mock",
      `model_providers.mock={name="mock",base_url="${modelUrl}/v1",wire_api="responses"}`,
      "analytics.enabled=false",
      "feedback.enabled=false",
      "check_for_update_on_startup=false",
      // It would fetch their catalogue.
      "features.plugins=false",
    ];
    const args = ["exec", "--skip-git-repo-check", ...settings.flatMap((setting) => ["--config", setting]), task];
    return { program: "codex", args, env: {} };
  },

  /** Makes one call in each request, and ends with `closing`. */
  play(request, calls, closing) {
    const call = calls[outputs(request).length];
    const item = call
      ? { type: "custom_tool_call", call_id: call.tool, name: "exec", input: script(call) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: closing }] };
    const response = { id: `resp_${request.input.length}` };
    return [
      { type: "response.created", response },
      { type: "response.output_item.done", item },
      { type: "response.completed", response },
    ];
  },

  /** The text that the model has been given, apart from the agent's own tools. */
  shownText: (request) =>
    request.input
      .flatMap((item) => item.content ?? [])
      .map((part) => part.text)
      .join("\n"),

  resultOf(request, tool) {
    const parts = [outputs(request).find((output) => output.call_id === tool)?.output ?? []].flat();
    return {
      text: parts.map((part) => (typeof part === "string" ? part : (part.text ?? ""))).join("\n"),
      images: parts.filter((part) => part.type === "input_image").length,
    };
  },
};
