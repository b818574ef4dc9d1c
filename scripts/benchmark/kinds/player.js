// Plays kinds of call on one rig, with a gap after each call, and keeps the samples.

import { setTimeout as sleep } from "node:timers/promises";
import { chat, question } from "../exchanges.js";
import { GAP_MS, isWanted } from "../options.js";
import { noteFailure } from "../report.js";
import { sum } from "../sampling.js";
import { SITES, timeExchange } from "../timing.js";

/** The bytes of each input at size 1. ChatGPT's own images have about 2 MB. */
export const USUAL = { promptBytes: 1e3, answerBytes: 3e3, fileBytes: 20e3, uploadBytes: 200e3, imageBytes: 2e6 };
export const SHORT_REPLY_MS = 100;
/** Research is first looked at after a quarter of this. */
const RESEARCH_LOOK_MS = 400;
export const VARIABLES = { GPT_TOOLS_RESEARCH_LOOK_MS: String(RESEARCH_LOOK_MS), GPT_TOOLS_ACCOUNT_HISTORY: "true" };
/** What a tab needs to get ready, beyond the time in which its page comes alive. */
const READY_MS = 300;

export const gapFor = (pageMs) => GAP_MS ?? pageMs + READY_MS;

export const wanted = (kinds) => kinds.filter(({ rows }) => rows.some(({ name }) => isWanted(name)));

const recordsOf = (rig) => Promise.all(SITES.map((site) => rig[site].received(Date.now())));

function costBetween(before, after) {
  const growth = (count) => sum(after.map((record, site) => record[count] - before[site][count]));
  return { loads: growth("page_loads"), reads: growth("stored_reads"), readsByPage: growth("stored_reads_by_page") };
}

/** A step that sends nothing counts for all the front ends of its kind. */
const frontsOf = (turns, fronts) =>
  turns.length ? fronts.filter((front) => turns.some(({ site }) => site === front.site)) : fronts;

export class Player {
  /** `row`, `front` and `round`, with `addedMs` and the call's `cost`, or else with `hasFailed`. */
  samples = [];
  /** The `prompts`, `loads`, `reads` and `readsByPage` of every call and the gap after it, timed or not. */
  costs = [];
  #opened = new Set();

  constructor(rig, fronts, gapMs) {
    Object.assign(this, { rig, fronts, gapMs });
  }

  /** A round has a `call`, a `size` and a `name`. One that fails is noted, and the next begins anew. */
  async play(kind, front, rounds) {
    const fronts = kind.usesBothSites ? this.fronts : [front];
    let earlier;
    for (const round of rounds) {
      const context = this.#contextOf(front, fronts, round);
      const before = this.samples.length;
      try {
        await this.#open(fronts, context);
        earlier = await kind.play(context, earlier ?? (await kind.begin?.(context)));
      } catch (error) {
        earlier = undefined;
        const left = kind.rows.filter((row) => !this.samples.slice(before).some((sample) => sample.row === row));
        const rows = left.length ? left : kind.rows;
        noteFailure(`${rows[0].name}; ${front.name}; ${round.name}`, error);
        this.samples.push(...rows.flatMap((row) => fronts.map((front) => ({ row, front, round, hasFailed: true }))));
      }
    }
  }

  /** A site's first call finds no tab ready, so it is not timed. */
  async #open(fronts, { time }) {
    for (const { site } of fronts.filter((front) => !this.#opened.has(front.site))) {
      await time(chat(question({ site, replyMs: SHORT_REPLY_MS })));
      this.#opened.add(site);
    }
  }

  #contextOf(front, fronts, round) {
    const { rig, gapMs } = this;
    const sizes = Object.entries(USUAL).map(([name, bytes]) => [name, bytes * round.size]);
    const shape = { ...Object.fromEntries(sizes), site: front.site, replyMs: SHORT_REPLY_MS };
    const time = (exchange, ...rows) => this.#time(exchange, rows, fronts, round);
    return { rig, front, gapMs, shape, size: round.size, time };
  }

  /** `rows` has the row of each step. A step that has none is checked, but gives no sample. */
  async #time(exchange, rows, fronts, round) {
    const before = await recordsOf(this.rig);
    let gap;
    // The checks run during the gap.
    const beginGap = () => {
      gap = sleep(this.gapMs);
    };
    const call = (tool, args) => round.call(tool, args).finally(beginGap);
    const played = await timeExchange(this.rig, call, exchange).finally(() => gap);
    const cost = { prompts: played.sends.length, ...costBetween(before, await recordsOf(this.rig)) };
    this.costs.push(cost);
    for (const [step, row] of rows.entries()) {
      if (!row) continue;
      const { addedMs } = played.steps[step];
      const used = frontsOf(exchange.steps[step], fronts);
      this.samples.push(...used.map((front) => ({ row, front, round, cost, addedMs })));
    }
    return played;
  }
}
