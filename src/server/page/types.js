// What the server sends, for the type checker. The browser never loads this file.

export {};

/**
 * @typedef {"working" | "researching" | "awaits_person" | "awaits_limit" | "queued" | "held_back" | "unsaved"
 *   | "unfetched" | "failed" | "cancelled" | "answered" | "skipped"} Phase
 * @typedef {{code: string, message: string, retry_at?: string, bundle?: string}} Failure
 *
 * @typedef {{site: string, title: string, signed_in: ?boolean, need: ?Failure}} Site
 * @typedef {{site: string, covers: string, until: ?string, reason: string, headline: string}} Limit
 * @typedef {{name: string, remaining: ?number, used_percent: ?number, resets_at: ?string}} Allowance
 * @typedef {{site: string, model: string, messages: number, images: number, failures: number}} UsageRow
 * @typedef {{version: string, revision: string, sites: Site[], limits: Limit[], tabs: number, working: Job[],
 *   researching: Job[], queue: Job[], queued: number,
 *   usage: {rows: UsageRow[], allowances: [string, Allowance][]}}} Snapshot
 *
 * @typedef {{id: string, site: ?string, subject: string, is_temporary: boolean, phase: Phase, state: string,
 *   step: ?string, until: ?string, code: ?string, used: ?string, label?: string}} Job
 * @typedef {{id: string, tool: string, created: string, is_collected: boolean, subject: string, is_temporary: boolean,
 *   sites: string[], tally: Partial<Record<Phase, number>>, phase: Phase, state: string, counts: ?string}} Call
 * @typedef {Call & {directory: string, is_joinable: boolean, jobs: Job[]}} OpenCall
 * @typedef {{continuation_id: string, site: string, date: ?string, title: string, snippet: string}} Match
 * @typedef {{job: string, subject: string, made: string}} Version
 *
 * @typedef {string | {tag: string, detail?: string, children: Markup[]}} Markup
 * @typedef {{path: string, is_kept_copy: boolean}} Image
 * @typedef {{text: string, markup: Markup[], model: ?string, sources: {title: string, url: string}[], images: Image[],
 *   files: string[]}} Answer
 * @typedef {{prompt: string, uploads: string[], earlier: ?string, later: ?string, chat_url: ?string, failure: ?Failure,
 *   warnings: string[], answer: ?Answer}} Reading
 */

/**
 * @template Item
 * @typedef {{items: Item[], next: ?number}} Page
 */
