import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';

const DAY_MS = 86_400_000;

const uuidOf = (n: number): string => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;
const stampOf = (ms: number): string => new Date(ms).toISOString().replace(/[-:]|\.\d+/g, '');

/**
 * A Taskwarrior export, which both programs can import. One task in `completedOneIn` is completed, and
 * every fifth is blocked by the one before it.
 */
export function tasksFile(count: number, completedOneIn = Infinity): string {
  const start = Date.now() - 100 * DAY_MS;
  const tasks = Array.from({ length: count }, (_, index) => {
    const n = index + 1;
    const isCompleted = n % completedOneIn === 0;
    return JSON.stringify({
      uuid: uuidOf(n),
      description: `Write the report on order ${n}`,
      status: isCompleted ? 'completed' : 'pending',
      entry: stampOf(start + n * 60_000),
      end: isCompleted ? stampOf(start + n * 61_000) : undefined,
      due: stampOf(start + (90 + ((n * 37) % 700)) * DAY_MS),
      priority: 'LMH'[n % 3],
      tags: ['work'],
      depends: n % 5 === 0 ? [uuidOf(n - 1)] : undefined,
    });
  });
  const file = path.join(temporaryFolder(), 'tasks.json');
  fs.writeFileSync(file, `[\n${tasks.join(',\n')}\n]\n`);
  return file;
}
