// A child process that reports in lines.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export class Child {
  #process;
  #lines;
  #exited;

  /** Reads the stream that `reportsOn` names. The other one passes through. */
  static async start(program, args, { reportsOn = "stdout", ...options } = {}) {
    const outputs = ["stdout", "stderr"].map((name) => (name === reportsOn ? "pipe" : "inherit"));
    const spawned = spawn(program, args, { ...options, stdio: ["pipe", ...outputs] });
    const child = new Child(spawned, spawned[reportsOn]);
    await once(spawned, "spawn");
    return child;
  }

  constructor(spawned, reports) {
    this.#process = spawned;
    this.#lines = createInterface({ input: reports })[Symbol.asyncIterator]();
    this.#exited = new Promise((resolve) => spawned.once("exit", resolve));
  }

  async readLine() {
    const { value, done } = await this.#lines.next();
    if (done) throw new Error(`${this.#process.spawnfile} ended early, with status ${await this.#exited}.`);
    return value;
  }

  writeLine(line) {
    this.#process.stdin.write(`${line}\n`);
  }

  /** Resolves to the exit status. */
  closeInput() {
    this.#process.stdin.end();
    return this.#exited;
  }

  terminate() {
    this.#process.kill();
    return this.#exited;
  }
}
