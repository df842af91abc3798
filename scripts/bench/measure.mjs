// What all the benchmark's rows are made with.
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const ms = (time) => `${time.toFixed(time < 10 ? 2 : 0)} ms`;

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each piece of work. They take turns, so that whatever else the machine does slows all alike. */
export async function interleaved(rounds, works) {
  const times = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) times[index].push(await timed(work));
  }
  return times.map(median);
}
