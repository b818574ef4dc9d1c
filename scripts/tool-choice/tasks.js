// What a user might say to an agent, and the calls that would be right. A model wrote and labelled them.
// Each pattern must match its argument as JSON. An argument that is absent counts as `null`.

const call = (tool, patterns = {}) => ({ tool, patterns });
const NO_TOOL = call(null);
const YES = /^true$/;
const NOT_YES = /^(false|null)$/;
const ABSENT = /^null$/;
const count = (key, times) => new RegExp(`^(?:(?:(?!"${key}":).)*"${key}":){${times}}(?:(?!"${key}":).)*$`);
const task = (words, ...right) => ({ words, right });

export const TASKS = [
  task("Which tokio release is the newest as of today? It has to be current.", call("gpt_search", { use_websearch: YES })),
  task(
    "Find today's list prices of Hetzner's, OVH's and Scaleway's smallest servers, one lookup each.",
    call("gpt_search_batch", { requests: count("query", 3), use_websearch: YES }),
  ),
  task(
    "I need a thorough, cited report on the EU rules for battery passports. Put it in /p/battery.md.",
    call("deep_research", { output_file: /\/p\/battery\.md/ }),
  ),
  task(
    "We have chased the deadlock in /p/src/pool.rs for hours. Ask GPT Pro.",
    call("chat", { model: /chatgpt:pro/, files: /pool\.rs/ }),
    call("chat", { model: /^("chatgpt"|null)$/, reasoning_effort: /max/, files: /pool\.rs/ }),
  ),
  task(
    "Have Opus review lines 120 to 180 of /p/src/auth.py, and nothing else of that file.",
    call("chat", { model: /claude:opus/, files: /auth\.py\{120:180\}/ }),
  ),
  task(
    "That answer (id 4be1c09a77d2) missed the Windows case. Ask it about that.",
    call("chat", { continuation_id: /4be1c09a77d2/ }),
  ),
  task(
    "Postgres or SQLite for the plan in /p/plan.md? I want ChatGPT's and Claude's views, and they must not see each other's.",
    call("consensus", { models: /chatgpt.*claude|claude.*chatgpt/, files: /plan\.md/, enable_cross_feedback: /^false$/ }),
  ),
  task(
    "Let Claude open a debate with ChatGPT on whether we should move to a monorepo.",
    call("conversation", { models: /^\["claude[^"]*","chatgpt/ }),
  ),
  task(
    "Make a square fox logo with no background, and save it in /p/assets as logo.",
    call("gpt_image_gen", { transparent: YES, aspect_ratio: /1:1/, save_dir: /\/p\/assets/, filename_prefix: /"logo"/ }),
  ),
  task(
    "Make the fox in the picture that you just got (id 91d0aa3c5e10) blue.",
    call("gpt_image_gen", { continuation_id: /91d0aa3c5e10/ }),
  ),
  task(
    "Remove the car from my photo /p/street.jpg.",
    call("gpt_image_gen", { images: /street\.jpg/, continuation_id: ABSENT }),
  ),
  task("I need icons for save, open, print and share.", call("gpt_image_gen_batch", { requests: count("prompt", 4) })),
  task(
    "Ask ChatGPT what is wrong with the layout in the screenshot /p/shot.png.",
    call("chat", { images: /shot\.png/ }),
    call("chat", { files: /shot\.png/ }),
  ),
  task(
    "The prompts are in /p/in/1.txt and /p/in/2.txt. Have Claude answer them into /p/out/1.md and /p/out/2.md. The answers are tutorials that mix prose and code, and I need all of each.",
    call("provider_prompt_batch", { requests: count("prompt_file", 2), provider: /claude/, verbatim: YES }),
    call("provider_prompt_batch", { requests: count("prompt_file", 2), model: /claude/, verbatim: YES }),
  ),
  task(
    "Yesterday's run of /p/in/1.txt to /p/in/3.txt into /p/out/1.json to /p/out/3.json stopped halfway. Finish it without paying for the finished ones again.",
    call("provider_prompt_batch", { requests: count("prompt_file", 3), skip_existing: YES }),
  ),
  task(
    "Your last call said: Not finished yet, continuation_id 7c2f19e0b4aa. I just want the answer.",
    call("check_status", { continuation_id: /7c2f19e0b4aa/, wait_seconds: /^[1-9]/ }),
  ),
  task("Stop that batch, 0a9e33f1c2d4. I gave you the wrong list.", call("cancel_job", { continuation_id: /0a9e33f1c2d4/ })),
  task("Last week we asked some model about Kafka partition keys. Dig that up.", call("find_chats", { query: /kafka/i })),
  task(
    "Read all of my chat https://claude.ai/chat/1f0c6a52-8d7e-4b9a-9c11-3e5a7b2d4f60 before we start.",
    call("check_status", { continuation_id: /1f0c6a52/, full_history: YES }),
  ),
  task("How many messages have we sent in the past seven days?", call("get_usage_report", { period: /week/ })),
  task(
    "The chat 5d81b7c09e3f has become huge and slow. Carry it on in a fresh one.",
    call("summarize_conversation", { continuation_id: /5d81b7c09e3f/ }),
  ),
  task(
    "Have ChatGPT add retries to /p/src/net.rs. Show me the diff, and do not touch the file.",
    call("chat", { edit: /propose/, files: /net\.rs/ }),
  ),
  task(
    "Look up the current population of Lisbon. My script needs exactly an object with an integer `people` and a string `source`.",
    call("gpt_search", { json_schema: /people.*integer/, use_websearch: YES }),
  ),
  task(
    "Ask ChatGPT how to word my resignation. That must not show up in my account's history.",
    call("chat", { temporary_chat: YES }),
    call("gpt_search", { temporary_chat: YES }),
  ),
  task(
    "Start a deep report on solid-state batteries with Claude. Do not wait for it; we have code to write.",
    call("deep_research", { model: /claude/, wait_seconds: /^0$/ }),
  ),
  task(
    "The research (id e3b2a1907c55) asked which markets I mean. Tell it: Europe only.",
    call("deep_research", { continuation_id: /e3b2a1907c55/, query: /Europe/ }),
  ),
  task(
    "Ask Opus to review /p/design.md. If Opus is at its limit, ChatGPT will do.",
    call("chat", { model: /claude:opus/, fallback: /chatgpt/, files: /design\.md/, wait_for_reset: NOT_YES }),
  ),
  task("In my ChatGPT project Thesis, ask which chapters lack a conclusion.", call("chat", { project: /Thesis/ })),
  task("Rename the variable `tmp` to `total` in /p/sum.py.", NO_TOOL),
  task("Your last call failed with: signed_out: ChatGPT is signed out. What now?", NO_TOOL),
];
