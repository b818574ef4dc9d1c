// The four front ends, and what their pickers offer. Neither model nor effort is the account's own.

const chatgpt = (name, layout, models) => ({
  name,
  site: "chatgpt",
  layout,
  models,
  onWire: (model, effort) => ({ model: `${model.id}-thinking`, effort: { high: "extended", xhigh: "max" }[effort] }),
});

const claude = (name, layout) => ({
  name,
  site: "claude",
  layout,
  models: [
    { name: "Opus 5.5", id: "claude-opus-5-5" },
    { name: "Sonnet 4.6", id: "claude-sonnet-4-6" },
  ],
  onWire: (model, effort) => ({ model: model.id, effort }),
});

const SOL = { name: "GPT-5.6 Sol", id: "gpt-5-6" };

export const EFFORTS = ["high", "xhigh"];

export const SHELL = chatgpt("ChatGPT, shell", "shell", [{ name: "6.2", id: "gpt-6-2" }, SOL]);
export const CLASSIC = chatgpt("ChatGPT, classic", "classic", [{ name: "GPT-5.2", id: "gpt-5-2" }, SOL]);
export const MERGED = claude("Claude, merged", "merged");
const CLAUDE_CLASSIC = claude("Claude, classic", "classic");

export const FRONTS = [SHELL, CLASSIC, MERGED, CLAUDE_CLASSIC];

/** A rig has one front end of each site. */
export const PAIRS = [
  [SHELL, MERGED],
  [CLASSIC, CLAUDE_CLASSIC],
];
