// Figures as Markdown. Sizes are decimal: a megabyte is a million bytes.

const LONGEST_ERROR = 200;

export const ms = (value) => `${Math.round(value).toLocaleString("en")} ms`;
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
export const times = (ratio) => `${ratio.toFixed(2)}×`;
export const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** Two cells: the figure, and whether it is within its target. */
export const against = (value, most, format) => [
  format(value),
  `${format(most)}: ${value <= most ? "met" : "**missed**"}`,
];

/** Also makes the run end with a failure. */
export function describeFailure(error) {
  process.exitCode = 1;
  return `**Failed:** ${error.message.replace(/\s+/g, " ").replaceAll("|", "\\|").slice(0, LONGEST_ERROR)}`;
}

/** The cells that `measure` gives, or its error, so that one failure does not end the part. */
export const cellsOrFailure = (measure) => measure().catch((error) => [describeFailure(error)]);

export function printTable(title, method, header, rows) {
  const line = (cells) => `| ${header.map((_, column) => cells[column] ?? "").join(" | ")} |`;
  const table = [header, header.map(() => "---"), ...rows].map(line).join("\n");
  console.log(`## ${title}\n\n${method}\n\n${table}\n`);
}
