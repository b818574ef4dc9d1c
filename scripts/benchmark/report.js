// Figures as Markdown. Sizes are decimal: a megabyte is a million bytes.

const LONGEST_ERROR = 400;

/** Those that no table has printed yet. */
const failures = new Set();

export const whole = (value) => Math.round(value).toLocaleString("en");
export const ms = (value) => `${whole(value)} ms`;
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
export const times = (ratio) => `${ratio.toFixed(2)}×`;
export const percent = (share) => `${(share * 100).toFixed(1)}%`;
export const boldIf = (isMissed, text) => (isMissed ? `**${text}**` : text);

/** Two cells: the figure, and whether it is within its target. */
export const against = (value, most, format) => [
  format(value),
  `${format(most)}: ${value <= most ? "met" : "**missed**"}`,
];

/** Gives a cell. The error is shown at once and again below the next table, and the run will end with a failure. */
export function noteFailure(what, error) {
  process.exitCode = 1;
  const line = `- ${what}: ${error.message.replace(/\s+/g, " ").slice(0, LONGEST_ERROR)}`;
  failures.add(line);
  console.error(line);
  return "**failed**";
}

/** The row's name and the cells that `measure` gives, so that one failure does not end the part. */
export async function rowOrFailure(name, measure) {
  return [name, ...(await measure().catch((error) => [noteFailure(name, error)]))];
}

export function printFailures() {
  if (failures.size) console.log(`**Failures:**\n\n${[...failures].join("\n")}\n`);
  failures.clear();
}

export function printTable(title, method, header, rows) {
  const line = (cells) => `| ${header.map((_, column) => cells[column] ?? "").join(" | ")} |`;
  const table = [header, header.map(() => "---"), ...rows].map(line).join("\n");
  console.log(`## ${title}\n\n${method}\n\n${table}\n`);
  printFailures();
}
