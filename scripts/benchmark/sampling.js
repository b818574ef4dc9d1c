// Taking samples, and summing them up.

export async function repeat(count, sample) {
  const samples = [];
  while (samples.length < count) samples.push(await sample());
  return samples;
}

export async function stopwatch(work) {
  const start = performance.now();
  const result = await work();
  return { result, wallMs: performance.now() - start };
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Interpolates between the two nearest samples. */
export function percentile(values, share) {
  const sorted = [...values].sort((a, b) => a - b);
  const rank = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
  return below + (above - below) * (rank % 1);
}

export const median = (values) => percentile(values, 0.5);
