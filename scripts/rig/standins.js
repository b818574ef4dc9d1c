// The stand-in sites, and the control API that tests/standin/README.md describes.

import { setTimeout as sleep } from "node:timers/promises";
import { STANDIN_SERVER } from "./built.js";
import { Child } from "./child.js";

const PATIENCE_MS = 90_000;
const POLL_MS = 25;

export async function startStandins({ chatgpt = "shell", claude = "merged" } = {}) {
  const server = await Child.start(STANDIN_SERVER, ["--chatgpt", chatgpt, "--claude", claude]);
  const urls = JSON.parse(await server.readLine());
  return { chatgpt: new Site(urls.chatgpt), claude: new Site(urls.claude), stop: () => server.closeInput() };
}

class Site {
  constructor(url) {
    this.url = url;
  }

  async script(key, reply) {
    await this.#control("script", { key, reply });
  }

  /** The next sends get these replies, whatever they say. */
  async nextReplies(replies) {
    await this.#control("next_replies", replies);
  }

  async setUp(changes) {
    await this.#control("setup", changes);
  }

  /** Adds a finished chat that was had by hand, and gives its link. Each turn has a `prompt` and a `reply`. */
  async addChat(title, turns) {
    const response = await this.#control("add_chat", {
      title,
      turns: turns.map(({ prompt, reply }) => [prompt, reply]),
    });
    return (await response.json()).url;
  }

  async release(name) {
    await this.#control("release", { name });
  }

  /** Leaves out the sends and delays from before `sinceMs`. */
  async received(sinceMs = 0) {
    return (await this.#control(`received?since_ms=${sinceMs}`)).json();
  }

  /** The bytes of the first final image of a reply with these `images`. */
  async png(images) {
    return Buffer.from(await (await this.#control("image/0", images)).arrayBuffer());
  }

  async waitForGate(name, arrivals = 1) {
    const deadline = Date.now() + PATIENCE_MS;
    while ((await this.received()).gates_reached.filter((gate) => gate === name).length < arrivals) {
      if (Date.now() > deadline) throw new Error(`Fewer than ${arrivals} replies reached the gate "${name}".`);
      await sleep(POLL_MS);
    }
  }

  async #control(path, body) {
    const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(new URL(`/_standin/${path}`, this.url), body ? post : {});
    if (!response.ok) throw new Error(`The stand-in refused ${path}: ${await response.text()}`);
    return response;
  }
}
