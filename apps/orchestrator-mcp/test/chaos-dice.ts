// CHAOS_RUNS sets the size of a trial (`npm run chaos` makes it 1,000), and CHAOS_SEED the choice of kills.
export const RUNS = Number(process.env.CHAOS_RUNS ?? 60);
export const SEED = Number(process.env.CHAOS_SEED ?? 1);

/** A seeded source of whole numbers below a limit. */
export function dice(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}
