import { expect } from 'vitest';

/** Follows a log of numbered lines. No number may come twice, and none may be skipped without a word. */
export async function followNumbers(call, name, isEnough) {
  const seen = { numbers: [], gaps: 0 };
  let cursor;
  let isDeclared = false;
  while (!(await isEnough(seen))) {
    const { data, status } = await call('get_logs', { name, cursor });
    if (data.gap) expect(status).toBe('warning');
    if (data.gap === 'certain') seen.gaps++;
    isDeclared ||= Boolean(data.gap);
    for (const line of data.lines) {
      const number = Number(/^seq (\d+) \.+$/.exec(line)[1]);
      const last = seen.numbers.at(-1) ?? number - 1;
      if (isDeclared) expect(number).toBeGreaterThan(last);
      else expect(number).toBe(last + 1);
      isDeclared = false;
      seen.numbers.push(number);
    }
    cursor = data.cursor;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return seen;
}
